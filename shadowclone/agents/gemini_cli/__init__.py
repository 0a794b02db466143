"""Support for Gemini CLI."""
