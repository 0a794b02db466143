"""Support for Copilot CLI."""
