"""Runs a coding agent on a task, confined, and accounts for what it did."""
