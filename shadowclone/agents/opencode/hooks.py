"""Delivers guidance and guards to OpenCode, through a plugin.

A global AGENTS.md is never made, since it would hide the user's CLAUDE.md.
"""

from pathlib import Path

from shadowclone.agents.javascript.hooks import JavaScriptHooks, script_file
from shadowclone.agents.opencode.locations import is_in_use, opencode_config
from shadowclone.agents.protocols.hooks import (
    Command,
    GuidanceCopy,
    HookFile,
    Json,
    Setting,
    ToolUse,
    files_in_patch,
    table_at,
    text_at,
)
from shadowclone.agents.protocols.instructions import first_present
from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import Dialect

_EDITORS, _PATCHERS = ("write", "edit", "multiedit"), ("patch", "apply_patch")


def _folder(paths: Paths, repo: Path | None) -> Path:
    return repo / ".opencode" if repo else opencode_config(paths)


def _setting(paths: Paths, repo: Path | None, table: str, value: Json | str) -> Setting:
    (path,) = first_present(*(_folder(paths, repo) / f"opencode.{s}" for s in ("jsonc", "json")))
    return Setting(path, table, value, Dialect.TRAILING_COMMAS)


class OpenCodeHooks(JavaScriptHooks):
    def is_present(self, paths: Paths) -> bool:
        return is_in_use(paths)

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        path = _folder(paths, repo) / "plugins/shadowclone.js"
        return script_file(path, Path(__file__).with_name("plugin.js"), command)

    def fallback_copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        return [GuidanceCopy(_folder(paths, repo) / "shadowclone.md")]

    def fallback_settings(self, paths: Paths, repo: Path | None) -> list[Setting]:
        (copy,) = self.fallback_copies(paths, repo)
        name = str(copy.path.relative_to(repo)) if repo else paths.shorten(copy.path)
        return [_setting(paths, repo, "instructions", name)]

    def server_setting(self, paths: Paths, repo: Path | None, server: list[str]) -> Setting:
        return _setting(paths, repo, "mcp", {"type": "local", "command": server})

    def read_tool(self, payload: Json) -> ToolUse:
        name, given = payload.get("tool_name"), table_at(payload, "tool_input")
        call, file = text_at(payload, "tool_use_id"), [text_at(given, "filePath")]
        if name == "bash":
            return ToolUse(text_at(given, "command"), [], text_at(given, "workdir"), id=call)
        if name in _PATCHERS:
            return ToolUse("", files_in_patch(text_at(given, "patchText")), id=call)
        return ToolUse("", file * (name in _EDITORS), reads=file * (name == "read"), id=call)


HOOKS = OpenCodeHooks
