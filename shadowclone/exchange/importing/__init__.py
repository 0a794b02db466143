"""Turns the instruction files and memories that a user already has into rules."""
