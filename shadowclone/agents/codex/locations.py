"""Where Codex keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def codex_home(paths: Paths) -> Path:
    return paths.moved_by("CODEX_HOME") or paths.home / ".codex"
