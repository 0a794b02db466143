"""Antigravity. Files carry what they can, since nobody knows how long a hook's message lasts."""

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

NAME = "antigravity"

_FRONT_MATTER = "---\ntrigger: always_on\n---\n"
_MAX_CHARACTERS = 12_000
_EDITORS = ("write_to_file", "replace_file_content", "multi_replace_file_content")


def advice(repo: Path | None) -> str:
    return ""


def is_present(paths: Paths) -> bool:
    return any(paths.gemini.glob("antigravity*"))


def hook_file(paths: Paths, repo: Path | None, command: Command) -> HookFile | None:
    if repo:
        return None

    def handler(event: str) -> Json:
        return {"type": "command", "command": command(event), "timeout": 10}

    entries = {"PreInvocation": handler(SESSION_START), "Stop": handler(SESSION_END)}
    if paths.guards.exists():
        matcher = "|".join(("run_command", *_EDITORS))
        entries["PreToolUse"] = {"matcher": matcher, "hooks": [handler(PRE_TOOL_USE)]}
    listed: list[tuple[tuple[str, ...], Json]]
    listed = [(("shadowclone", name), entry) for name, entry in entries.items()]
    return HookFile(paths.gemini / "config/hooks.json", listed)


def copies(paths: Paths, repo: Path | None) -> list[Copy]:
    if repo is None:
        path, others = (
            paths.gemini / "GEMINI.md",
            (paths.claude / "CLAUDE.md", paths.codex / "AGENTS.md"),
        )
        # People link these together, and the other agents must not get the rules that way too.
        is_shared = path.resolve() in (other.resolve() for other in others)
        return [] if is_shared else [Copy(path, "", _MAX_CHARACTERS)]
    names = ("shadowclone.md", "shadowclone-2.md")
    return [Copy(repo / ".agents/rules" / name, _FRONT_MATTER, _MAX_CHARACTERS) for name in names]


def read_call(payload: Json) -> Call:
    # There is no start event. This one comes before every call to the model.
    session, folder = text_at(payload, "conversationId"), text_at(payload, "workspacePaths")
    return Call(session, folder, is_resumed=True)


def context_reply(event: str, text: str, news: str) -> Json:
    return {"injectSteps": [{"ephemeralMessage": with_news(text, news)}]}


def read_tool(payload: Json) -> Tool:
    call = table_at(payload, "toolCall")
    given = table_at(call, "args")
    files = [text_at(given, "TargetFile")] if call.get("name") in _EDITORS else []
    return Tool(text_at(given, "CommandLine"), files, text_at(given, "Cwd"))


def guard_reply(reason: str, denies: bool) -> Json | None:
    return {"decision": "deny", "reason": reason} if denies else None
