"""Where Gemini CLI keeps its files."""

from pathlib import Path

from shadowclone.agents.antigravity.locations import has_own_files
from shadowclone.core.config.paths import Paths


def gemini_home(paths: Paths) -> Path:
    return (paths.moved_by("GEMINI_CLI_HOME") or paths.home) / ".gemini"


def is_in_use(paths: Paths) -> bool:
    """Return whether its folder is there for its own sake. Antigravity has the same one."""
    home = gemini_home(paths)
    has_own = any((home / name).exists() for name in ("settings.json", "tmp"))
    return has_own or (home.is_dir() and not has_own_files(home))
