"""Where Gemini CLI keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def gemini_home(paths: Paths) -> Path:
    return (paths.moved_by("GEMINI_CLI_HOME") or paths.home) / ".gemini"
