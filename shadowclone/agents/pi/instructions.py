"""The instruction files that Pi loads."""

from pathlib import Path

from shadowclone.agents.pi.locations import pi_home
from shadowclone.agents.protocols.instructions import Instructions, first_present


def context_file(folder: Path) -> Path:
    """Return the one file that it loads of a folder, or the usual one if there is none."""
    names = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "AGENTS.md")
    return first_present(*(folder / name for name in names))[0]


INSTRUCTIONS = Instructions(
    lambda paths: [context_file(pi_home(paths)), pi_home(paths) / "APPEND_SYSTEM.md"],
    lambda folder: [context_file(folder)],
)
