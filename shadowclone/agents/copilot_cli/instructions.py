"""The instruction files that Copilot CLI loads."""

from pathlib import Path

from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.protocols.instructions import Instructions, files_below


def _own_files(folder: Path) -> list[Path]:
    by_path = files_below(folder / "instructions", ".instructions.md")
    return [folder / "copilot-instructions.md", *by_path]


INSTRUCTIONS = Instructions(
    lambda paths: _own_files(copilot_home(paths)),
    lambda folder: [
        *_own_files(folder / ".github"),
        *(folder / name for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")),
        *files_below(folder / ".claude/rules", ".md"),
    ],
)
