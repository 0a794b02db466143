"""Delivers guidance and guards to Gemini CLI.

Global rules go in GEMINI.md, which outlasts a compaction and reaches subagents. The rest goes with
the first prompt: text from the start hook makes a resumed headless run lose that prompt.
"""

import codecs
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from shadowclone.agents.gemini_cli.locations import gemini_home, is_in_use
from shadowclone.agents.gemini_cli.marks import AFTER_SUMMARY, FILES, HEADLESS_MARK
from shadowclone.agents.protocols.hook_events import (
    COMPACT,
    POST_TOOL_USE,
    PRE_TOOL_USE,
    SESSION_END,
    SESSION_START,
    STOP,
    TURN_START,
)
from shadowclone.agents.protocols.hooks import (
    OUR_NAME,
    TOP_ONLY,
    Command,
    Finish,
    GuidanceCopy,
    Handlers,
    HookCall,
    HookFile,
    Hooks,
    Json,
    Obstacle,
    Setting,
    ToolUse,
    table_at,
    text_at,
)
from shadowclone.agents.protocols.outcomes import BACKGROUND, FAILED, SUCCEEDED, Outcome
from shadowclone.core.config.paths import Paths
from shadowclone.core.json_syntax import Dialect

_SHELL, _READER, _EDITORS = "run_shell_command", "read_file", ("write_file", "replace")
# It searches 50 folders, and passes over those that git ignores.
_SEARCHED_FOLDERS, _NOT_SEARCHED = 1000, (".git", "node_modules")
_MAX_CHARACTERS = 12_000  # Antigravity's limit, since it reads the same file.
# The lines that follow the output of a command that has ended.
_ENDING = re.compile(
    r"(\nExit Code: (?!0\n).*)?(\nSignal: (?!\(none\)).*)?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\s*\Z"
)


def _settings_file(paths: Paths, repo: Path | None) -> Path:
    return (repo / ".gemini" if repo else gemini_home(paths)) / "settings.json"


class GeminiHooks(Hooks):
    tells_user = True
    expands_variables = True
    has_turn_hook = True
    opens_with_prompt = True
    marks_headless = HEADLESS_MARK
    rereads_copies = False
    warns_afterwards = True
    reads_by_tool = True
    sees_exit_codes = True
    holds_stop = True

    def caveat(self, repo: Path | None) -> str:
        if repo:
            return f"Gemini CLI {TOP_ONLY}"
        return "Gemini CLI runs hooks only in a folder that you have trusted."

    def is_present(self, paths: Paths) -> bool:
        return is_in_use(paths)

    def hook_file(self, paths: Paths, repo: Path | None, command: Command) -> HookFile:
        def entry(name: str, event: str, *matches: str) -> tuple[tuple[str, ...], Json]:
            # Without a name, it would show the user the whole line as it runs.
            handler = {"name": OUR_NAME, "type": "command", "command": command(event)}
            matcher = {"matcher": "|".join(matches)} if matches else {}
            return ("hooks", name), {**matcher, "hooks": [{**handler, "timeout": 10_000}]}

        entries = [
            entry("SessionStart", SESSION_START),
            entry("BeforeAgent", TURN_START),
            entry("BeforeTool", PRE_TOOL_USE, _SHELL, *_EDITORS),
            entry("AfterTool", POST_TOOL_USE, _SHELL, _READER, *_EDITORS),
            entry("AfterAgent", STOP),
            # For `auto` it fires before every request, whether or not a compaction follows.
            entry("PreCompress", COMPACT, "manual"),
            entry("SessionEnd", SESSION_END),
        ]
        return HookFile(_settings_file(paths, repo), entries, dialect=Dialect.COMMENTS)

    def copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        return [] if repo else [GuidanceCopy(gemini_home(paths) / "GEMINI.md", "", _MAX_CHARACTERS)]

    def fallback_copies(self, paths: Paths, repo: Path | None) -> list[GuidanceCopy]:
        return [GuidanceCopy(repo / "GEMINI.md")] if repo else self.copies(paths, None)

    def server_setting(self, paths: Paths, repo: Path | None, server: list[str]) -> Setting:
        entry = {"command": server[0], "args": server[1:]}
        return Setting(_settings_file(paths, repo), "mcpServers", entry, Dialect.COMMENTS)

    def read_call(self, payload: Json) -> HookCall:
        return HookCall(text_at(payload, "session_id"), text_at(payload, "cwd"))

    def context_reply(self, event: str, text: str, news: str) -> Json:
        name = "AfterTool" if event == POST_TOOL_USE else "BeforeAgent"
        context = {"hookEventName": name, "additionalContext": text}
        reply = {"hookSpecificOutput": context if text else None, "systemMessage": news}
        return {key: value for key, value in reply.items() if value}

    def read_prompt(self, payload: Json) -> str:
        return text_at(payload, "prompt").partition(FILES)[0]

    def read_tool(self, payload: Json) -> ToolUse:
        name, given = payload.get("tool_name"), table_at(payload, "tool_input")
        if name == _SHELL:
            folder = text_at(given, "dir_path") or text_at(given, "directory")
            return ToolUse(text_at(given, "command"), [], folder)
        file = [text_at(given, "file_path")]
        if file[0].startswith("@"):  # It may take this for a mention of the file.
            file.append(file[0][1:].lstrip("/"))
        if name == "replace" and given.get("old_string"):
            file = [each for one in file for each in _files_meant(text_at(payload, "cwd"), one)]
        return ToolUse("", file * (name in _EDITORS), reads=file * (name == _READER))

    def guard_reply(self, reason: str, denies: bool) -> Json:
        # Any other `decision` would approve the call.
        return {"decision": "deny", "reason": reason} if denies else {"suppressOutput": True}

    def read_outcome(self, payload: Json) -> Outcome:
        response = table_at(payload, "tool_response")
        said = text_at(response, "llmContent")
        if not (ending := _ENDING.search(said[-2000:])):
            return Outcome(BACKGROUND if "moved to background" in said[:100] else FAILED)
        return Outcome(FAILED if any(ending.groups()) or response.get("error") else SUCCEEDED)

    def read_finish(self, payload: Json) -> Finish:
        return Finish("", not payload.get("stop_hook_active"))

    def finish_reply(self, text: str, holds: bool) -> Json:
        return {"decision": "block", "reason": text} if holds else {"systemMessage": text}

    def call_id(self, payload: Json) -> str:
        return text_at(payload, "timestamp")

    def reply_of(self, payload: Json, call: str) -> str:
        from shadowclone.agents.gemini_cli.open_session import latest_reply

        return latest_reply(text_at(payload, "transcript_path"))

    def compactions(self, payload: Json) -> int:
        from shadowclone.agents.gemini_cli.open_session import count_of

        return count_of(text_at(payload, "transcript_path"), AFTER_SUMMARY)

    def is_headless(self, environ: Mapping[str, str]) -> bool:
        from shadowclone.agents.callers import is_called_headless

        return is_called_headless(r"(?:^|/)gemini(?:\.js)?$|/gemini-cli/", ("-p", "--prompt"))

    def obstacle(
        self, paths: Paths, repo: Path | None, file: Path, settings: Json, ours: Handlers
    ) -> Obstacle | None:
        config = table_at(settings, "hooksConfig")
        if file.read_bytes().startswith(codecs.BOM_UTF8):
            return Obstacle.in_file(file, "has a byte order mark, so Gemini CLI will not start.")
        if config.get("enabled") is False:
            return Obstacle.in_file(file, "sets hooksConfig.enabled to false.")
        if OUR_NAME in str(config.get("disabled")):
            return Obstacle.in_file(file, f"lists {OUR_NAME} under hooksConfig.disabled.")
        return None


def _files_meant(folder: str, name: str) -> list[str]:
    """Return the files that `replace` may edit. It searches for a path that leads nowhere."""
    if os.path.isabs(name) or os.path.exists(os.path.join(folder, name)):
        return [name]
    waiting, found = [folder], [name]
    for above in islice(waiting, _SEARCHED_FOLDERS):
        found += filter(os.path.isfile, [os.path.join(above, name)])
        with suppress(OSError), os.scandir(above) as entries:
            waiting += (e.path for e in entries if e.is_dir() and e.name not in _NOT_SEARCHED)
    return found


HOOKS = GeminiHooks
