"""Drives the shipped learners from a trace or from the past, with no model."""
