"""Tells that a call has nothing to do, from one small file and without loading the profile.

It runs for each prompt and each tool, so it imports neither `pathlib` nor `typing`. In any doubt a
call is not idle.
"""

import json
import os
import time

from shadowclone.agents.protocols.hook_events import (
    POST_TOOL_USE,
    PRE_TOOL_USE,
    PROMPT_SUBMIT,
    STOP,
    Payload,
    shared_prompt,
    shared_session,
    shared_tool,
)

WATCH_LIST = "hooks/cache/watch.json"
CAPTURED = "captured"
"""The notes of the rules that live capture has lately made."""
CAPTURED_SECONDS = 86_400


class Watch:
    """Checks calls against the watch list: what the profile's guards and triggers look out for."""

    def __init__(self, state: str) -> None:
        self._state = state
        self.is_outdated = False
        """Whether a check has found the list missing, or older than a file behind it."""

    def version(self) -> str:
        """Return a text that changes whenever a command changes the rules or the consent."""
        return str(
            [stamp_of(f"{self._state}/{name}") for name in ("compiled.jsonl", "config.toml")]
        )

    def is_idle(self, event: str, payload: Payload) -> bool:
        if event not in (PRE_TOOL_USE, POST_TOOL_USE, PROMPT_SUBMIT, STOP):
            return False
        try:
            with open(f"{self._state}/{WATCH_LIST}", "rb") as file:
                watched = json.load(file)
            self.is_outdated = any(stamp_of(path) != was for path, was in watched["stamps"].items())
            self.is_outdated |= watched["state"] != self._state
        except (OSError, ValueError, LookupError, TypeError):
            self.is_outdated = True
        if self.is_outdated or self._has_fault(event):
            return False
        if event == STOP:
            return not watched["stops"]
        if event == PROMPT_SUBMIT:
            return self._is_plain_prompt(payload, watched["live"])
        if event == POST_TOOL_USE and stamp_of(due_file(self._state, shared_session(payload))):
            return False
        from shadowclone.deliver.guards.clues import may_match

        if not (tool := shared_tool(payload)):
            return not (watched["clues"] or watched["edits"])
        text, may_edit = tool
        return not ((may_edit and watched["edits"]) or may_match(watched["clues"], text))

    def _has_fault(self, event: str) -> bool:
        """Return whether the event has a fault on record, which only a full answer clears."""
        folder = f"{self._state}/hooks/faults"
        return os.path.isdir(folder) and any(event in name for name in os.listdir(folder))

    def _is_plain_prompt(self, payload: Payload, is_live: bool) -> bool:
        """Return whether a prompt can make no rule, and its session has heard of every change."""
        if not (shared := shared_prompt(payload)):
            return False
        session, prompt = shared
        try:
            with open(given_file(self._state, session), "rb") as file:
                is_current = bool(json.load(file)["version"] == self.version())
        except FileNotFoundError:
            captured = stamp_of(f"{self._state}/hooks/{CAPTURED}")
            is_current = not captured or time.time() - captured[-1] / 1e9 > CAPTURED_SECONDS
        except (OSError, ValueError, LookupError, TypeError):
            return False
        if not (is_current and is_live):
            return is_current
        from shadowclone.deliver.hooks.cues import has_cue

        return not has_cue(prompt)


def given_file(state: object, session: str) -> str:
    """Return the file that says which rules a session has, and of which version of the profile."""
    return session_file(state, "given", session)


def due_file(state: object, session: str) -> str:
    """Return the file that is there while a session waits to be given its opening guidance."""
    return session_file(state, "due", session)


def session_file(state: object, kind: str, session: str) -> str:
    return f"{state}/hooks/sessions/{kind}-{session.encode(errors='replace').hex()[:200]}"


def stamp_of(path: str) -> list[int]:
    """Return numbers that change with a file or with a folder's entries. Empty if it is missing."""
    try:
        found = os.stat(path)
    except OSError:
        return []
    return [found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime_ns]
