"""Keeps the user's skills in step between agents, checks them, and proposes new ones."""
