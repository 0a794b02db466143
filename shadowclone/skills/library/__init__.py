"""Keeps one library of skills in step with every agent's folders."""
