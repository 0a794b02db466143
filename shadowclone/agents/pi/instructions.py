"""The instruction files that Pi loads."""

from shadowclone.agents.pi.locations import pi_home
from shadowclone.agents.protocols.instructions import Instructions, first_present

INSTRUCTIONS = Instructions(
    lambda paths: [pi_home(paths) / name for name in ("AGENTS.md", "APPEND_SYSTEM.md")],
    lambda folder: first_present(folder / "AGENTS.md", folder / "CLAUDE.md"),
)
