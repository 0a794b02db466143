"""The instruction files that OpenCode loads."""

from pathlib import Path

from shadowclone.agents.opencode.locations import opencode_config
from shadowclone.agents.protocols.instructions import Instructions, first_present
from shadowclone.core.config.paths import Paths


def _everywhere(paths: Paths) -> list[Path]:
    folder = paths.moved_by("OPENCODE_CONFIG_DIR") or opencode_config(paths)
    return first_present(folder / "AGENTS.md", paths.home / ".claude/CLAUDE.md")


INSTRUCTIONS = Instructions(
    _everywhere, lambda folder: first_present(folder / "AGENTS.md", folder / "CLAUDE.md")
)
