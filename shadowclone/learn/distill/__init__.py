"""Finds implied preferences with a model. The model proposes, and code decides."""
