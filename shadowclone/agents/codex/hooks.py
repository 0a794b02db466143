"""Delivers guidance and guards to Codex, by hook alone.

Its global AGENTS.md would reach distillation and evaluation too.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from shadowclone.agents.claude_code.hooks import (
    ClaudeCodeHooks,
    entry,
    guard_entry,
    prompt_entry,
    step_entries,
)
from shadowclone.agents.codex.locations import codex_home
from shadowclone.agents.protocols.hook_events import SESSION_END, SESSION_START
from shadowclone.agents.protocols.hooks import (
    Command,
    Finish,
    Handlers,
    HookCall,
    HookFile,
    Json,
    Obstacle,
    ToolUse,
    files_in_patch,
    table_at,
    text_at,
)
from shadowclone.core.config.paths import Paths

if TYPE_CHECKING:
    from shadowclone.agents.protocols.outcomes import Outcome


class CodexHooks(ClaudeCodeHooks):
    subagents_inherit_context = True
    needs_trust = True
    reads_by_tool = False
    heeds_errexit = True

    def advice(self, repo: Path | None) -> str:
        return (
            f"Codex skips a hook until you trust it. Start codex{f' in {repo}' if repo else ''}, "
            "and trust the shadowclone hooks when it asks, or under /hooks."
        )

    def is_present(self, paths: Paths) -> bool:
        return codex_home(paths).is_dir()

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        # The limit is in tokens. Without it, Codex cuts the middle out of text over 10,000 bytes.
        start = entry("SessionStart", command(SESSION_START), additionalContextLimit=8000)
        end = entry("SessionEnd", command(SESSION_END), timeout=3)
        path = (repo / ".codex" if repo else codex_home(paths)) / "hooks.json"
        entries = [start, end, guard_entry(command), *step_entries(command)]
        return HookFile(path, entries, live_entries=[prompt_entry(command)])

    def read_call(self, payload: Json) -> HookCall | None:
        call = super().read_call(payload)
        if call and payload.get("source") == "fork":
            return call._replace(
                is_resumed=True, fork_transcript=text_at(payload, "transcript_path")
            )
        return call

    def read_tool(self, payload: Json) -> ToolUse:
        tool, given = super().read_tool(payload), table_at(payload, "tool_input")
        text = text_at(given, "command")
        is_patch = payload.get("tool_name") == "apply_patch" or text.startswith("apply_patch")
        named = files_in_patch(text) if is_patch else []
        return tool._replace(files=tool.files + named)

    def read_outcome(self, payload: Json) -> "Outcome | None":
        if payload.get("hook_event_name") == "PostToolUseFailure":
            return super().read_outcome(payload)
        return self.find_outcome(payload, text_at(payload, "tool_use_id"))

    def find_outcome(self, payload: Json, call: str) -> "Outcome | None":
        from shadowclone.agents.codex.exit_codes import recorded_outcome

        return recorded_outcome(text_at(payload, "transcript_path"), call)

    def will_report(self, payload: Json) -> bool:
        return os.path.isfile(text_at(payload, "transcript_path"))

    def read_finish(self, payload: Json) -> Finish:
        finish = super().read_finish(payload)
        # The agent that writes Codex's memories has hooks too, and no transcript.
        in_memories = os.path.basename(text_at(payload, "cwd")) == "memories"
        is_own = in_memories and not payload.get("transcript_path")
        return finish._replace(may_hold=finish.may_hold and not is_own)

    def subagent_file(self, paths: Paths, repo: Path | None) -> None:
        return None

    def obstacle(
        self, paths: Paths, repo: Path | None, file: Path, settings: Json, ours: Handlers
    ) -> Obstacle | None:
        from shadowclone.agents.codex.trust import is_trusted  # Late, since only `doctor` asks.

        return (
            None
            if is_trusted(paths, file, settings, ours)
            else Obstacle(self.advice(repo), "codex")
        )

    def parent_of(self, call: HookCall) -> str:
        # Only the transcript's header names it.
        if not os.path.isfile(call.fork_transcript):
            return ""
        with open(call.fork_transcript, encoding="utf-8", errors="replace") as file:
            named = re.search(r'"forked_from_id": ?"([\w-]+)"', file.readline(4096))
        return named[1] if named else ""

    def reply_of(self, payload: Json, call: str) -> str:
        from shadowclone.agents.codex.replies import latest_reply  # Late, since few calls ask.

        return latest_reply(payload) if call == payload.get("tool_use_id") else ""

    def spawned_at(self, call: HookCall) -> float:
        # Its id is a UUID of version 7, which starts with the time in milliseconds.
        stamp = re.match(r"([0-9a-f]{8})-([0-9a-f]{4})-7", call.subagent)
        return int(stamp[1] + stamp[2], 16) / 1000 if stamp else 0

    def runs_plugin_hook(self, environ: Mapping[str, str]) -> bool:
        return not super().runs_plugin_hook(environ)

    def runs_plugin_server(self, environ: Mapping[str, str]) -> bool:
        # It tells a server nothing of the plugin that it came with, so the plugin sets this.
        is_marked = "SHADOWCLONE_PLUGIN" in environ and "CLAUDE_PLUGIN_ROOT" not in environ
        return is_marked or self.runs_plugin_hook(environ)


HOOKS = CodexHooks
