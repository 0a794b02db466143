"""Learns with a model, which reads and then consolidates. Code checks its quotes, and counts."""
