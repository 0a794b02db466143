"""Builds the effect report: what the profile has changed, as far as the history shows."""
