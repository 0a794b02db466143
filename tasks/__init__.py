"""Prefect tasks. Prefect stores neither their arguments nor their results, which are counts."""
