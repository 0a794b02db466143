"""Prefect flows, one for each goal."""
