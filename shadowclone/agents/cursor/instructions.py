"""The instruction files that Cursor loads. It keeps the user's global rules in its account."""

from shadowclone.agents.protocols.instructions import Instructions, files_below

INSTRUCTIONS = Instructions(
    within=lambda folder: [
        folder / "AGENTS.md",
        folder / ".cursorrules",
        *files_below(folder / ".cursor/rules", ".mdc"),
    ],
)
