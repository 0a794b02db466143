"""Entries for the scheduler that the user already has."""
