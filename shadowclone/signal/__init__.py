"""Finds steering in what the human typed."""
