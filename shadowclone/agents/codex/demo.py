"""Writes an invented session in Codex's format, for `demo`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shadowclone.agents.codex.locations import codex_home
from shadowclone.core.config.paths import Paths

Record = dict[str, Any]


def transcript_path(paths: Paths, session: str, folder: Path) -> Path:
    return codex_home(paths) / "sessions" / f"rollout-{session}.jsonl"


def records(session: str, folder: Path, turns: list[str]) -> Iterator[Record]:
    """Yield a session's records. A turn is a prompt, `ESC` to interrupt, or `$ ` and a command."""
    yield {"type": "session_meta", "payload": {"id": session, "cwd": str(folder), "source": "cli"}}
    for turn in turns:
        if turn == "ESC":
            yield {
                "type": "event_msg",
                "payload": {"type": "turn_aborted", "reason": "interrupted"},
            }
        elif turn.startswith("$ "):
            arguments = json.dumps({"cmd": turn[2:]})
            call = {"type": "function_call", "name": "exec_command", "arguments": arguments}
            yield {"type": "response_item", "payload": call}
        else:
            yield {"type": "event_msg", "payload": {"type": "user_message", "message": turn}}
