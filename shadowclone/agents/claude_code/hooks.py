"""Delivers guidance and guards to Claude Code. Codex and the plugin use its hook protocol too."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.agents.protocols.hook_events import (
    POST_TOOL_USE,
    PRE_TOOL_USE,
    PROMPT_SUBMIT,
    SESSION_END,
    SESSION_START,
    STOP,
    SUBAGENT_START,
)
from shadowclone.agents.protocols.hooks import (
    Command,
    Finish,
    GuidanceCopy,
    HookCall,
    HookFile,
    Hooks,
    Json,
    ToolUse,
    table_at,
    text_at,
)
from shadowclone.core.config.paths import Paths

if TYPE_CHECKING:
    from shadowclone.agents.protocols.outcomes import Outcome

EVENTS = {
    SESSION_START: "SessionStart",
    SUBAGENT_START: "SubagentStart",
    PROMPT_SUBMIT: "UserPromptSubmit",
    PRE_TOOL_USE: "PreToolUse",
    POST_TOOL_USE: "PostToolUse",
}

_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SUBAGENT_FRONT_MATTER = """---
name: shadowclone
description: "Does delegated coding or review the way that this user wants it done."
---
"""


def guard_entry(command: Command) -> tuple[tuple[str, ...], Json]:
    """Return the settings entry for the hook that checks guards before a command or an edit."""
    keys, group = entry("PreToolUse", command(PRE_TOOL_USE))
    return keys, {"matcher": "|".join(("Bash", *_EDITORS, "apply_patch")), **group}


def step_entries(command: Command) -> list[tuple[tuple[str, ...], Json]]:
    """Return the entries for the hooks that see a command succeed, a file read, and a turn end."""
    keys, group = entry("PostToolUse", command(POST_TOOL_USE))
    return [(keys, {"matcher": "Bash|Read", **group}), entry("Stop", command(STOP))]


def prompt_entry(command: Command) -> tuple[tuple[str, ...], Json]:
    return entry("UserPromptSubmit", command(PROMPT_SUBMIT))


def entry(event: str, command: str, **options: int) -> tuple[tuple[str, ...], Json]:
    """Return a settings entry that runs `command` on `event`, with the keys that lead to it."""
    handler = {"type": "command", "command": command, "timeout": 10, **options}
    return ("hooks", event), {"hooks": [handler]}


class ClaudeCodeHooks(Hooks):
    hosts_plugin = True
    tells_user = True
    reads_by_tool = True
    sees_exit_codes = True
    heeds_errexit = False  # It runs each command on the left of an `&&`.
    holds_stop = True

    def is_present(self, paths: Paths) -> bool:
        return claude_home(paths).is_dir()

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        path = (
            repo / ".claude/settings.local.json" if repo else claude_home(paths) / "settings.json"
        )
        # The limit of 10,000 characters is for each hook, and a subagent gets no start context.
        entries = [
            entry(EVENTS[event], command(event, "--part", part))
            for event in (SESSION_START, SUBAGENT_START)
            for part in "12"
        ]
        end = entry("SessionEnd", command(SESSION_END), timeout=3)
        # A command that fails has an event of its own, in place of PostToolUse.
        keys, failure = entry("PostToolUseFailure", command(POST_TOOL_USE))
        entries += [end, guard_entry(command), *step_entries(command)]
        entries.append((keys, {"matcher": "Bash", **failure}))
        return HookFile(path, entries, live_entries=[prompt_entry(command)])

    def subagent_file(self, paths: Paths, repo: Path | None) -> GuidanceCopy | None:
        folder = repo / ".claude" if repo else claude_home(paths)
        return GuidanceCopy(folder / "agents/shadowclone.md", SUBAGENT_FRONT_MATTER)

    def read_call(self, payload: Json) -> HookCall | None:
        # Copilot CLI runs a repository's too. It dates each call, and names no permission mode.
        is_copilot = "timestamp" in payload and "permission_mode" not in payload
        is_copilot = is_copilot and "COPILOT_CLI" in os.environ
        if is_copilot or "cursor_version" in payload or "workspace_roots" in payload:
            return None
        is_resumed = payload.get("source") == "resume"
        session, subagent = text_at(payload, "session_id"), text_at(payload, "agent_id")
        return HookCall(session, text_at(payload, "cwd"), is_resumed, subagent)

    def context_reply(self, event: str, text: str, news: str) -> Json:
        context = {
            "hookSpecificOutput": {"hookEventName": EVENTS[event], "additionalContext": text}
        }
        return {**context, "systemMessage": news} if news else context

    def read_tool(self, payload: Json) -> ToolUse:
        name, given = payload.get("tool_name"), table_at(payload, "tool_input")
        call = text_at(payload, "tool_use_id")
        if name in _EDITORS:
            file = text_at(given, "file_path") or text_at(given, "notebook_path")
            return ToolUse("", [file], id=call)
        if name == "Read":
            return ToolUse("", [], reads=[text_at(given, "file_path")])
        command = text_at(given, "command") if name == "Bash" else ""
        return ToolUse(command, [], text_at(given, "workdir"), id=call)

    def read_outcome(self, payload: Json) -> "Outcome | None":
        from shadowclone.agents.claude_code.exit_codes import told_outcome

        return told_outcome(payload)

    def find_outcome(self, payload: Json, call: str) -> "Outcome | None":
        from shadowclone.agents.claude_code.exit_codes import recorded_outcome

        return recorded_outcome(payload, call)

    def read_finish(self, payload: Json) -> Finish:
        turn = text_at(payload, "prompt_id") or text_at(payload, "turn_id")
        return Finish(turn, not payload.get("stop_hook_active") and not payload.get("agent_id"))

    def finish_reply(self, text: str, holds: bool) -> Json:
        # Context for the model would continue the turn, as a hold does.
        return {"decision": "block", "reason": text} if holds else {"systemMessage": text}

    def read_prompt(self, payload: Json) -> str:
        return text_at(payload, "prompt")

    def guard_reply(self, reason: str, denies: bool) -> Json:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        said = denial if denies else {"additionalContext": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}

    def is_headless(self, environ: Mapping[str, str]) -> bool:
        return environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"

    def reply_of(self, payload: Json, call: str) -> str:
        from shadowclone.agents.claude_code.replies import reply_of  # Late, since few calls ask.

        return reply_of(payload, call)

    def runs_plugin_hook(self, environ: Mapping[str, str]) -> bool:
        # Codex sets CLAUDE_PLUGIN_ROOT too, and PLUGIN_ROOT to the same.
        return environ.get("PLUGIN_ROOT", "") != environ.get("CLAUDE_PLUGIN_ROOT")

    def runs_plugin_server(self, environ: Mapping[str, str]) -> bool:
        return "CLAUDE_PLUGIN_ROOT" in environ and self.runs_plugin_hook(environ)


HOOKS = ClaudeCodeHooks
