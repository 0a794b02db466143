"""Syncs rules between the user's machines, through a git remote."""
