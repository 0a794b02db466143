"""Support for Codex."""
