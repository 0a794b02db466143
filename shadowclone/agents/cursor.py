"""Cursor. It has no global file for rules, and its editor may drop what a hook says."""

from pathlib import Path

from shadowclone.agents.shapes import (
    PRE_TOOL_USE,
    SESSION_END,
    SESSION_START,
    Call,
    Command,
    Copy,
    HookFile,
    Json,
    Tool,
    table_at,
    text_at,
    with_news,
)
from shadowclone.config.paths import Paths

NAME = "cursor"

_FRONT_MATTER = "---\ndescription: How this user wants you to work\nalwaysApply: true\n---\n"


def advice(repo: Path | None) -> str:
    command = "shadowclone install --agent cursor --repo DIR"
    return "" if repo else f"Cursor's editor can drop a hook's text. A file is surer: {command}"


def is_present(paths: Paths) -> bool:
    return paths.cursor.is_dir()


def hook_file(paths: Paths, repo: Path | None, command: Command) -> HookFile | None:
    if repo:
        return None
    events = {"sessionStart": SESSION_START, "sessionEnd": SESSION_END}
    if paths.guards.exists():
        events["beforeShellExecution"] = PRE_TOOL_USE
    return HookFile(
        paths.cursor / "hooks.json",
        [(("hooks", name), {"command": command(event)}) for name, event in events.items()],
        version=1,
    )


def copies(paths: Paths, repo: Path | None) -> list[Copy]:
    return [Copy(repo / ".cursor/rules/shadowclone.mdc", _FRONT_MATTER)] if repo else []


def read_call(payload: Json) -> Call:
    return Call(text_at(payload, "conversation_id"), text_at(payload, "workspace_roots"))


def context_reply(event: str, text: str, news: str) -> Json:
    return {"additional_context": with_news(text, news)}


def read_tool(payload: Json) -> Tool:
    command = text_at(payload, "command") or text_at(table_at(payload, "tool_input"), "command")
    return Tool(command, [], text_at(payload, "cwd"))


def guard_reply(reason: str, denies: bool) -> Json | None:
    return (
        {"permission": "deny", "agent_message": reason, "user_message": reason} if denies else None
    )
