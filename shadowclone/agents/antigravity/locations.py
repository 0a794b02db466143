"""Where Antigravity keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def has_own_files(folder: Path) -> bool:
    """Return whether a folder is Antigravity's, and not only Gemini CLI's, which has the same."""
    return any(folder.glob("antigravity*")) or (folder / "config").is_dir()


def antigravity_home(paths: Paths) -> Path:
    """Return the folder above its conversations, rules, hooks and skills."""
    return paths.moved_by("GEMINI_HOME") or paths.home / ".gemini"
