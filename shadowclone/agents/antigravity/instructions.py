"""The instruction files that Antigravity loads."""

from shadowclone.agents.antigravity.locations import antigravity_home
from shadowclone.agents.protocols.instructions import Instructions, files_below

INSTRUCTIONS = Instructions(
    lambda paths: [antigravity_home(paths) / "GEMINI.md"],
    lambda folder: [
        folder / "GEMINI.md",
        folder / "AGENTS.md",
        *files_below(folder / ".agents/rules", ".md"),
    ],
)
