"""Where Pi keeps its files."""

from pathlib import Path

from shadowclone.core.config.paths import Paths


def pi_home(paths: Paths) -> Path:
    return paths.moved_by("PI_CODING_AGENT_DIR") or paths.home / ".pi/agent"
