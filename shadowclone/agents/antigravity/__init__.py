"""Support for Antigravity."""
