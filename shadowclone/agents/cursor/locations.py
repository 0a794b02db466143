"""Where Cursor keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def cursor_home(paths: Paths) -> Path:
    return paths.moved_by("CURSOR_CONFIG_DIR") or paths.home / ".cursor"


def cursor_data(paths: Paths) -> Path:
    return paths.moved_by("CURSOR_DATA_DIR") or cursor_home(paths)
