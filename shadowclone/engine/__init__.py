"""Calls a model through the user's own agent or a local server, within a budget."""
