"""Helpers that the readers of transcripts share."""
