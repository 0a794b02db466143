"""Support for Claude Code."""
