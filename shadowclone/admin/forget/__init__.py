"""Deletes what we have kept: all of it, or what came from one place."""
