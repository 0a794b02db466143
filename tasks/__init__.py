"""Prefect tasks. Only ids and counts go in and out, so Prefect never holds a user's text."""
