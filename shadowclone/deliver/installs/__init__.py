"""Puts hooks and copies into the files of agents, and takes them out again."""
