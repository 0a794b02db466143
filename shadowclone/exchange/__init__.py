"""Brings rules in from instruction files, and shares them with other machines and a team."""
