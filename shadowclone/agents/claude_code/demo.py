"""Writes an invented session in Claude Code's format, for `demo`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.core.config.paths import Paths

Record = dict[str, Any]


def transcript_path(paths: Paths, session: str, folder: Path) -> Path:
    return claude_home(paths) / "projects" / folder.name / f"{session}.jsonl"


def records(session: str, folder: Path, turns: list[str]) -> Iterator[Record]:
    """Yield a session's records. A turn is a prompt, `ESC` to interrupt, or `$ ` and a command."""
    for number, turn in enumerate(turns):
        role, content = "user", [{"type": "text", "text": turn}]
        if turn == "ESC":
            content = [{"type": "text", "text": "[Request interrupted by user]"}]
        elif turn.startswith("$ "):
            call: Record = {"type": "tool_use", "name": "Bash", "input": {"command": turn[2:]}}
            role, content = "assistant", [call]
        yield {
            "type": role,
            "uuid": f"{session}-{number}",
            "sessionId": session,
            "cwd": str(folder),
            "message": {"role": role, "content": content},
        }
