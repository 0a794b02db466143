"""Learns what you keep telling your coding agents."""
