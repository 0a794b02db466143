"""Runs other programs under a deadline, and our own work on several cores."""
