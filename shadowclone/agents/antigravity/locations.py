"""Where Antigravity keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def antigravity_config(paths: Paths) -> Path:
    """Return the folder of its rules, hooks and skills."""
    return paths.home / ".gemini"


def antigravity_data(paths: Paths) -> Path:
    """Return the folder above its conversations."""
    return paths.moved_by("GEMINI_HOME") or antigravity_config(paths)
