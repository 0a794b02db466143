"""Turns other programs' files into an index of events, and its pointers into redacted text."""
