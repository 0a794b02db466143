"""Proposes tools from the commands that keep being retyped."""
