"""Measurements of speed and accuracy. See docs/benchmarks.md."""
