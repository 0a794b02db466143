"""Recognises a step that is asked for, in whatever words, and words a rule for it."""
