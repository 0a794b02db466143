"""Claude Code. Codex and the plugin speak its hook protocol too."""

from pathlib import Path

from shadowclone.agents.shapes import (
    PRE_TOOL_USE,
    SESSION_END,
    SESSION_START,
    SUBAGENT_START,
    Call,
    Command,
    Copy,
    HookFile,
    Json,
    Tool,
    table_at,
    text_at,
)
from shadowclone.config.paths import Paths

NAME = "claude-code"

EVENTS = {SESSION_START: "SessionStart", SUBAGENT_START: "SubagentStart"}

_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SUBAGENT_FRONT_MATTER = """---
name: shadowclone
description: "Does delegated coding or review the way that this user wants it done."
---
"""
SUBAGENT_BRIEF = """You stand in for the user. Their standing preferences are in your context, under
"How this user wants you to work". Do the task by them, check your work against each one before
you finish, and name any that you could not follow.
"""


def advice(repo: Path | None) -> str:
    return ""


def is_present(paths: Paths) -> bool:
    return paths.claude.is_dir()


def hook_file(paths: Paths, repo: Path | None, command: Command) -> HookFile:
    path = repo / ".claude/settings.local.json" if repo else paths.claude / "settings.json"
    # The limit of 10,000 characters is for each hook, and a subagent gets no start context.
    entries = [
        entry(EVENTS[event], command(event, "--part", part))
        for event in (SESSION_START, SUBAGENT_START)
        for part in "12"
    ]
    end = entry("SessionEnd", command(SESSION_END), timeout=3)
    return HookFile(path, [*entries, end, guard_entry(command)])


def guard_entry(command: Command) -> tuple[tuple[str, ...], Json]:
    keys, group = entry("PreToolUse", command(PRE_TOOL_USE))
    return keys, {"matcher": "|".join(("Bash", *_EDITORS, "apply_patch")), **group}


def entry(event: str, command: str, **options: int) -> tuple[tuple[str, ...], Json]:
    handler = {"type": "command", "command": command, "timeout": 10, **options}
    return ("hooks", event), {"hooks": [handler]}


def copies(paths: Paths, repo: Path | None) -> list[Copy]:
    return []


def subagent_file(paths: Paths, repo: Path | None) -> Copy:
    folder = repo / ".claude" if repo else paths.claude
    return Copy(folder / "agents/shadowclone.md", SUBAGENT_FRONT_MATTER)


def read_call(payload: Json) -> Call | None:
    if "cursor_version" in payload or "workspace_roots" in payload:
        return None
    is_resumed = payload.get("source") == "resume"
    session, subagent = text_at(payload, "session_id"), text_at(payload, "agent_id")
    return Call(session, text_at(payload, "cwd"), is_resumed, subagent)


def context_reply(event: str, text: str, news: str) -> Json:
    context = {"hookSpecificOutput": {"hookEventName": EVENTS[event], "additionalContext": text}}
    return {**context, "systemMessage": news} if news else context


def read_tool(payload: Json) -> Tool:
    name, given = payload.get("tool_name"), table_at(payload, "tool_input")
    if name in _EDITORS:
        return Tool("", [text_at(given, "file_path") or text_at(given, "notebook_path")])
    return Tool(text_at(given, "command") if name == "Bash" else "", [])


def guard_reply(reason: str, denies: bool) -> Json:
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    said = denial if denies else {"additionalContext": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}
