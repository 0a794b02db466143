"""Where OpenCode keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def opencode_config(paths: Paths) -> Path:
    """Return its global folder. It reads the one in `OPENCODE_CONFIG_DIR` as well, not instead."""
    return paths.user_config / "opencode"


def opencode_data(paths: Paths) -> Path:
    return paths.user_data / "opencode"


def opencode_database(paths: Paths) -> Path:
    name = paths.environ.get("OPENCODE_DB") or "opencode.db"
    return paths.expand(name) if name.startswith("~") else opencode_data(paths) / name


def is_in_use(paths: Paths) -> bool:
    return opencode_config(paths).is_dir() or opencode_data(paths).is_dir()
