"""Codex, by hook alone: its global AGENTS.md would reach distillation and evaluation too."""

import re
from pathlib import Path

from shadowclone.agents import claude_code
from shadowclone.agents.claude_code import entry
from shadowclone.agents.shapes import (
    SESSION_END,
    SESSION_START,
    Call,
    Command,
    HookFile,
    Json,
    Tool,
    table_at,
    text_at,
)
from shadowclone.config.paths import Paths

NAME = "codex"

copies = claude_code.copies
context_reply = claude_code.context_reply
guard_reply = claude_code.guard_reply


def advice(repo: Path | None) -> str:
    return (
        f"Codex skips a hook until you trust it. Start codex{f' in {repo}' if repo else ''}, "
        "and trust the shadowclone hooks when it asks, or under /hooks."
    )


def is_present(paths: Paths) -> bool:
    return paths.codex.is_dir()


def hook_file(paths: Paths, repo: Path | None, command: Command) -> HookFile:
    # The limit is in tokens. Without it, Codex cuts the middle out of anything over 10,000 bytes.
    start = entry("SessionStart", command(SESSION_START), additionalContextLimit=8000)
    end = entry("SessionEnd", command(SESSION_END), timeout=3)
    path = (repo / ".codex" if repo else paths.codex) / "hooks.json"
    return HookFile(path, [start, end, claude_code.guard_entry(command)])


def read_call(payload: Json) -> Call | None:
    call = claude_code.read_call(payload)
    if call and payload.get("source") == "fork":
        return call._replace(is_resumed=True, fork_transcript=text_at(payload, "transcript_path"))
    return call


def read_tool(payload: Json) -> Tool:
    tool, given = claude_code.read_tool(payload), table_at(payload, "tool_input")
    text = text_at(given, "command")
    is_patch = payload.get("tool_name") == "apply_patch" or text.startswith("apply_patch")
    named = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)", text) if is_patch else []
    return tool._replace(files=tool.files + named)
