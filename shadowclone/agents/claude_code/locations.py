"""Where Claude Code keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def claude_home(paths: Paths) -> Path:
    return paths.moved_by("CLAUDE_CONFIG_DIR") or paths.home / ".claude"


def claude_config(paths: Paths) -> Path:
    return (paths.moved_by("CLAUDE_CONFIG_DIR") or paths.home) / ".claude.json"


def claude_folders(paths: Paths) -> list[Path]:
    """Return the folders that may hold its history. Some versions used the second."""
    is_moved = paths.environ.get("CLAUDE_CONFIG_DIR")
    return [claude_home(paths), *([] if is_moved else [paths.home / ".config/claude"])]


def claude_files(paths: Paths) -> list[Path]:
    """Return all the places in which it keeps its settings, login and history."""
    config = claude_config(paths)
    backups = config.parent.glob(f"{config.name}.backup*")
    return [*claude_folders(paths), paths.user_config / "anthropic", config, *backups]
