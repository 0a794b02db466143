"""Writes the invented history into a home folder, in each agent's own format."""

import json
import secrets
import tomllib
import uuid
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from shadowclone.clock import DAY, format_instant

_MINUTE = 60_000

Record = dict[str, Any]


def write_history(home: Path, now: int) -> None:
    script = tomllib.loads((files(__package__) / "history.toml").read_text("utf-8"))["sessions"]
    for number, (day, agent, repository, turns) in enumerate(script):
        folder = home / "code" / repository
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        remote = f"git@github.com:{repository}.git"
        (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
        session, start = str(uuid.UUID(int=number + 1)), now - (script[-1][0] + 1 - day) * DAY
        turns = [turn.replace("{secret}", secrets.token_urlsafe(12)) for turn in turns]
        if agent == "codex":
            path = home / ".codex/sessions" / f"rollout-{session}.jsonl"
            records = _codex_records(session, folder, turns)
        else:
            path = home / ".claude/projects" / folder.name / f"{session}.jsonl"
            records = _claude_records(session, folder, turns)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for step, record in enumerate(records):
                stamped = {**record, "timestamp": format_instant(start + step * _MINUTE)}
                file.write(json.dumps(stamped) + "\n")


def _claude_records(session: str, folder: Path, turns: list[str]) -> Iterator[Record]:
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


def _codex_records(session: str, folder: Path, turns: list[str]) -> Iterator[Record]:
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
