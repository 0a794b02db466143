"""Answers agents' hook calls. It must start in milliseconds, so uses the standard library alone."""
