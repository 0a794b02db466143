"""Checks skills, and drafts new ones."""
