"""Delivers guidance and guards to Copilot CLI.

It denies a tool whose hook fails, so it matters that our lines exit with 0 whatever happens.
"""

import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.protocols.hook_events import (
    COMPACT,
    POST_TOOL_USE,
    PRE_TOOL_USE,
    SESSION_END,
    SESSION_START,
    STOP,
    SUBAGENT_START,
    TURN_START,
)
from shadowclone.agents.protocols.hooks import (
    Command,
    Finish,
    GuidanceCopy,
    HookCall,
    HookFile,
    Hooks,
    Json,
    Setting,
    ToolUse,
    files_in_patch,
    table_at,
    text_at,
)
from shadowclone.agents.protocols.outcomes import BACKGROUND, Outcome, outcome_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import Dialect

_SHELL, _READER, _PATCHER, _EITHER = "bash", "view", "apply_patch", "str_replace_editor"
_EDITORS = ("create", "edit", "str_replace", _EITHER)
_FRONT_MATTER = '---\napplyTo: "**"\n---\n'
_FOR_USER = "progress"


class CopilotHooks(Hooks):
    tells_user = True
    has_turn_hook = True
    rereads_copies = False
    reads_by_tool = True
    sees_exit_codes = True
    holds_stop = True

    def caveat(self, repo: Path | None) -> str:
        return "Copilot CLI runs a repository's hooks once you trust its folder." if repo else ""

    def is_present(self, paths: Paths) -> bool:
        return copilot_home(paths).is_dir()

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        def entry(name: str, event: str, *tools: str) -> tuple[tuple[str, ...], Json]:
            matcher = {"matcher": "|".join(tools)} if tools else {}
            handler = {"type": "command", **matcher, "bash": command(event), "timeoutSec": 10}
            return ("hooks", name), handler

        entries = [
            entry("sessionStart", SESSION_START),
            entry("subagentStart", SUBAGENT_START),
            entry("userPromptSubmitted", TURN_START),
            entry("preToolUse", PRE_TOOL_USE, _SHELL, _PATCHER, *_EDITORS),
            entry("postToolUse", POST_TOOL_USE, _SHELL, _READER, _EITHER),
            entry("agentStop", STOP),
            entry("preCompact", COMPACT),
            entry("sessionEnd", SESSION_END),
        ]
        folder = repo / ".github" if repo else copilot_home(paths)
        path = folder / "hooks/shadowclone.json"
        return HookFile(path, entries, version=1, dialect=Dialect.COMMENTS)

    def copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        # It loads this in a folder that is not trusted too, where it skips the hooks.
        name = ".github/instructions/shadowclone.instructions.md"
        return [GuidanceCopy(repo / name, _FRONT_MATTER)] if repo else []

    def fallback_copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        return self.copies(paths, repo) or [
            GuidanceCopy(copilot_home(paths) / "copilot-instructions.md")
        ]

    def server_setting(self, paths: Paths, repo: Path | None, server: list[str]) -> Setting:
        # Claude Code would read a repository's `.mcp.json` as well.
        path = repo / ".github/mcp.json" if repo else copilot_home(paths) / "mcp-config.json"
        entry = {"type": "local", "command": server[0], "args": server[1:], "tools": ["*"]}
        return Setting(path, "mcpServers", entry, Dialect.COMMENTS)

    def read_call(self, payload: Json) -> HookCall | None:
        if "hook_event_name" in payload:
            return None  # VS Code reads the same files, and has other tools.
        session = text_at(payload, "parentAgentId") or text_at(payload, "sessionId")
        # A resumed session has dropped what the start hook gave it, so it counts as a new one.
        return HookCall(session, text_at(payload, "cwd"), subagent=text_at(payload, "agentId"))

    def context_reply(self, event: str, text: str, news: str) -> Json:
        return {"additionalContext": text, _FOR_USER: news}

    def render(self, reply: Json) -> str:
        # A line of this type is shown to the user, and is not taken for the reply.
        shown = [{"type": _FOR_USER, "message": reply[_FOR_USER]}] if reply.get(_FOR_USER) else []
        rest = {key: value for key, value in reply.items() if value and key != _FOR_USER}
        return "".join(f"{json.dumps(each)}\n" for each in (*shown, rest))

    def read_prompt(self, payload: Json) -> str:
        return text_at(payload, "prompt")

    def read_tool(self, payload: Json) -> ToolUse:
        name, given = payload.get("toolName"), _arguments(payload)
        if name == _PATCHER:
            return ToolUse("", files_in_patch("\n".join(map(str, given.values()))))
        if name == _READER or (name == _EITHER and given.get("command") == "view"):
            return ToolUse("", [], reads=[text_at(given, "path")])
        if name in _EDITORS:
            return ToolUse("", [text_at(given, "path")])
        return ToolUse(text_at(given, "command") if name == _SHELL else "", [])

    def guard_reply(self, reason: str, denies: bool) -> Json:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return denial if denies else {"additionalContext": reason}

    def read_outcome(self, payload: Json) -> Outcome:
        # `resultType` says `success` for a command that failed, or is still running.
        said = text_at(table_at(payload, "toolResult"), "textResultForLlm")
        ending = re.search(r"with exit code (-?\d{1,10})>\s*\Z", said[-200:])
        return outcome_of(int(ending[1])) if ending else Outcome(BACKGROUND)

    def read_finish(self, payload: Json) -> Finish:
        return Finish("", not payload.get("stop_hook_active") and not payload.get("agentId"))

    def finish_reply(self, text: str, holds: bool) -> Json:
        return {"decision": "block", "reason": text} if holds else {_FOR_USER: text}

    def call_id(self, payload: Json) -> str:
        arguments = zlib.crc32(ascii(payload.get("toolArgs")).encode())
        return f"{payload.get('timestamp')}-{arguments:08x}"

    def reply_of(self, payload: Json, call: str) -> str:
        # It gives the calls of one reply the same time. Its transcript lags too far to ask.
        return str(payload.get("timestamp", ""))

    def is_headless(self, environ: Mapping[str, str]) -> bool:
        from shadowclone.agents.callers import is_called_headless

        return is_called_headless(r"(?:^|/)copilot$|/@github/copilot", ("-p", "--prompt"))


def _arguments(payload: Json) -> Json:
    """Return a tool's arguments. Older versions send them as JSON text, and a patch is text."""
    if not (text := text_at(payload, "toolArgs")):
        return table_at(payload, "toolArgs")
    with suppress(ValueError, RecursionError):
        given = json.loads(text)
        return given if isinstance(given, dict) else {"input": given}
    return {"input": text}


HOOKS = CopilotHooks
