"""Where Copilot CLI keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def copilot_home(paths: Paths) -> Path:
    return paths.moved_by("COPILOT_HOME") or paths.home / ".copilot"
