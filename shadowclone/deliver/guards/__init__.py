"""Proposes, stores and matches guards: data that says which commands and edits break a rule."""
