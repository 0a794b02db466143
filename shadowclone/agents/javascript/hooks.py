"""Speaks with a small script of ours, which a client loads and which calls `shadowclone hook`.

The script sends the fields that Claude Code would, and gets `context`, `news`, `deny` or `hold`.
"""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path

from shadowclone.agents.protocols.hooks import (
    Command,
    Finish,
    HookCall,
    HookFile,
    Hooks,
    Json,
    text_at,
)
from shadowclone.agents.protocols.outcomes import Outcome, outcome_of

NOT_TYPED = "shadowclone-not-typed"
"""The mark that a script leaves in the transcript beside a prompt that a program has sent."""


def script_file(path: Path, handlers: Path, command: Command) -> HookFile:
    """Return the script for `path`: the call of our hook, and then an agent's own handlers."""
    line = json.dumps(shlex.split(command("EVENT")))
    call = Path(__file__).with_name("hook.js").read_text("utf-8")
    call = call.replace("__NOT_TYPED__", json.dumps(NOT_TYPED)).replace("__LINE__", line)
    return HookFile(path, [], script=f"{call}\n{handlers.read_text('utf-8')}")


class JavaScriptHooks(Hooks):
    """The guidance goes in the system prompt, and is asked for anew with each of the user's."""

    tells_user = True
    forgets_context = True
    has_turn_hook = True
    reads_by_tool = True
    sees_exit_codes = True
    holds_stop = True

    def read_call(self, payload: Json) -> HookCall:
        session, subagent = text_at(payload, "session_id"), text_at(payload, "agent_id")
        return HookCall(session, text_at(payload, "cwd"), True, subagent)

    def context_reply(self, event: str, text: str, news: str) -> Json:
        return {"context": text, "news": news}

    def read_prompt(self, payload: Json) -> str:
        return text_at(payload, "prompt")

    def guard_reply(self, reason: str, denies: bool) -> Json:
        return {"deny" if denies else "context": reason}

    def read_outcome(self, payload: Json) -> Outcome:
        return outcome_of(payload.get("exit_code"))

    def read_finish(self, payload: Json) -> Finish:
        return Finish("", not payload.get("stop_hook_active"))

    def finish_reply(self, text: str, holds: bool) -> Json:
        return {"hold" if holds else "news": text}

    def reply_of(self, payload: Json, call: str) -> str:
        return text_at(payload, "reply_id")

    def is_headless(self, environ: Mapping[str, str]) -> bool:
        return bool(environ.get("SHADOWCLONE_HEADLESS"))
