"""How a long job tells whoever is watching how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the stage, and how many of its batches are done out of how many."""


def no_progress(stage: str, done: int, total: int) -> None:
    return
