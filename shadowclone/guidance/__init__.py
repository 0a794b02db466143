"""Reads the profile files and compiles them. Standard library only: hooks use it."""
