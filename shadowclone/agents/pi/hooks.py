"""Delivers guidance and guards to Pi, through an extension."""

import os
from pathlib import Path

from shadowclone.agents.javascript.hooks import JavaScriptHooks, script_file
from shadowclone.agents.pi.instructions import context_file
from shadowclone.agents.pi.locations import pi_home
from shadowclone.agents.protocols.hooks import (
    TOP_ONLY,
    Command,
    GuidanceCopy,
    HookFile,
    Json,
    Setting,
    ToolUse,
    table_at,
    text_at,
)
from shadowclone.core.config.paths import Paths


def _folder(paths: Paths, repo: Path | None) -> Path:
    return repo / ".pi" if repo else pi_home(paths)


class PiHooks(JavaScriptHooks):
    def caveat(self, repo: Path | None) -> str:
        return f"Pi {TOP_ONLY}" if repo else ""

    def is_present(self, paths: Paths) -> bool:
        return pi_home(paths).is_dir()

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        path = _folder(paths, repo) / "extensions/shadowclone.js"
        return script_file(path, Path(__file__).with_name("extension.js"), command)

    def fallback_copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        # A new AGENTS.md would hide a CLAUDE.md, so the block goes in the one that it loads.
        return [GuidanceCopy(context_file(repo or pi_home(paths)))]

    def server_setting(self, paths: Paths, repo: Path | None, server: list[str]) -> Setting:
        entry = {"command": server[0], "args": server[1:], "exposure": "direct"}
        return Setting(_folder(paths, repo) / "mcp.json", "mcpServers", entry)

    def read_tool(self, payload: Json) -> ToolUse:
        name, given = payload.get("tool_name"), table_at(payload, "tool_input")
        call = text_at(payload, "tool_use_id")
        if name == "bash":
            return ToolUse(text_at(given, "command"), [], id=call)
        # It takes each of these spellings for the plain path.
        path = text_at(given, "path").removeprefix("@").removeprefix("file://")
        file = [os.path.expanduser(path)]
        return ToolUse(
            "", file * (name in ("write", "edit")), reads=file * (name == "read"), id=call
        )


HOOKS = PiHooks
