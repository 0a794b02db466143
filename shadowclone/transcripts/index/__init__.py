"""Skeletons of events: kinds, times and pointers, never text."""
