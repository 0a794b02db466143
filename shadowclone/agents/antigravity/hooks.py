"""Delivers guidance and guards to Antigravity.

Files carry what they can, since a hook's message lasts for one call to the model.
"""

from pathlib import Path

from shadowclone.agents.antigravity.locations import antigravity_home
from shadowclone.agents.protocols.hook_events import PRE_TOOL_USE, SESSION_END, SESSION_START
from shadowclone.agents.protocols.hooks import (
    Command,
    GuidanceCopy,
    HookCall,
    HookFile,
    Hooks,
    Json,
    ToolUse,
    table_at,
    text_at,
    with_news,
)
from shadowclone.core.config.paths import Paths

_FRONT_MATTER = "---\ntrigger: always_on\n---\n"
_MAX_CHARACTERS = 12_000
_EDITORS = ("write_to_file", "replace_file_content", "multi_replace_file_content")


class AntigravityHooks(Hooks):
    forgets_context = True
    guards_in_repository = False

    def is_present(self, paths: Paths) -> bool:
        return any(antigravity_home(paths).glob("antigravity*"))

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        def handler(event: str) -> Json:
            return {"type": "command", "command": command(event), "timeout": 10}

        start = (("shadowclone", "PreInvocation"), handler(SESSION_START))
        if repo:
            return HookFile(repo / ".agents/hooks.json", [start], serves_copy=True)
        guard = {"matcher": "|".join(("run_command", *_EDITORS)), "hooks": [handler(PRE_TOOL_USE)]}
        return HookFile(
            antigravity_home(paths) / "config/hooks.json",
            [start, (("shadowclone", "Stop"), handler(SESSION_END))],
            guard_entries=[(("shadowclone", "PreToolUse"), guard)],
        )

    def copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        if repo is None:
            return [GuidanceCopy(antigravity_home(paths) / "GEMINI.md", "", _MAX_CHARACTERS)]
        names = ("shadowclone.md", "shadowclone-2.md")
        return [
            GuidanceCopy(repo / ".agents/rules" / name, _FRONT_MATTER, _MAX_CHARACTERS)
            for name in names
        ]

    def path_copy(self, repo: Path, name: str, glob: str) -> GuidanceCopy:
        # Unquoted, YAML would take the leading star for an alias.
        header = f'---\ntrigger: glob\nglobs: "{glob}"\n---\n'
        return GuidanceCopy(repo / f".agents/rules/{name}.md", header, _MAX_CHARACTERS)

    def read_call(self, payload: Json) -> HookCall:
        # There is no start event. This one comes before every call to the model.
        session, folder = text_at(payload, "conversationId"), text_at(payload, "workspacePaths")
        return HookCall(session, folder, is_resumed=True)

    def context_reply(self, event: str, text: str, news: str) -> Json:
        return {"injectSteps": [{"ephemeralMessage": with_news(text, news)}]}

    def read_tool(self, payload: Json) -> ToolUse:
        call = table_at(payload, "toolCall")
        given = table_at(call, "args")
        files = [text_at(given, "TargetFile")] if call.get("name") in _EDITORS else []
        return ToolUse(text_at(given, "CommandLine"), files, text_at(given, "Cwd"))

    def guard_reply(self, reason: str, denies: bool) -> Json | None:
        return {"decision": "deny", "reason": reason} if denies else None


HOOKS = AntigravityHooks
