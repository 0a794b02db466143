"""Decodes OpenCode's messages and their parts, from its database or its older files."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.javascript.hooks import NOT_TYPED
from shadowclone.agents.parsing.fields import command_in, instant
from shadowclone.agents.parsing.lines import CORRUPT, decode_record
from shadowclone.agents.protocols.events import HEADLESS, Entry, Happening, Kind, Origin

# Only the fixed opening is compared. A tool could forge the feedback that follows it.
_REFUSED = re.compile(rb'"(?:Error: )?The user rejected permission to use this specific tool call')
_MARK = msgspec.json.encode(NOT_TYPED)
_USERS_COMMAND = b'"The following tool was executed by the user'


class Stored(NamedTuple):
    """One message and its parts, not yet decoded."""

    message: bytes
    parts: list[bytes]
    at: int | None


class _Time(Struct):
    created: float | None = None


class _Error(Struct):
    name: str = ""


class _OpenCodeMessage(Struct):
    role: str = ""
    time: _Time | None = None
    error: _Error | None = None
    summary: Raw = Raw()


class _Metadata(Struct):
    exit: Raw = Raw()


class _ToolState(Struct):
    status: str = ""
    input: Raw = Raw()
    error: Raw = Raw()
    metadata: _Metadata | None = None


class _OpenCodePart(Struct):
    type: str = ""
    text: Raw = Raw()
    """Undecoded, since thinking and attached files have this field too."""
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str = ""
    state: _ToolState | None = None


class _Rule(Struct):
    permission: str = ""
    pattern: str = ""
    action: str = ""


_RULES = msgspec.json.Decoder(list[_Rule] | None)
_MESSAGE = msgspec.json.Decoder(_OpenCodeMessage)
_PART = msgspec.json.Decoder(_OpenCodePart)
_TEXT = msgspec.json.Decoder(str)


def entries_of(
    session: str, folder: str, parent: str, permission: bytes, messages: Iterable[Stored]
) -> Iterator[Entry | None]:
    yield Entry(origin=Origin(session, folder, parent or None, is_subagent=bool(parent)))
    run_by_user, sender = False, HEADLESS if _is_headless(permission) else None
    for stored in messages:
        try:
            message = decode_record(_MESSAGE, stored.message)
            parts = []
            for part in stored.parts:
                try:
                    parts.append(decode_record(_PART, part))
                except CORRUPT:
                    yield None
            text = _text(parts)
        except CORRUPT:
            yield None
            continue
        at = instant(message.time and message.time.created) or stored.at
        # A fork copies messages under new ids, and keeps their times.
        entry = Entry(at=at, identity=str(at or ""))
        if message.role == "user":
            run_by_user = any(bytes(part.text).startswith(_USERS_COMMAND) for part in parts)
            prompts = [Happening(Kind.PROMPT, text)] if text else []
            is_marked = any(part.ignored and bytes(part.text) == _MARK for part in parts)
            yield entry._replace(happenings=prompts, sent_by=HEADLESS if is_marked else sender)
        elif message.role == "assistant" and not run_by_user and bytes(message.summary) != b"true":
            yield _reply(entry._replace(prose=text), message, parts)


def _is_headless(permission: bytes) -> bool:
    """Return whether a session was made by `opencode run`, which forbids it to ask anything."""
    try:
        return _Rule("question", "*", "deny") in (_RULES.decode(permission or b"null") or ())
    except msgspec.DecodeError:
        return False


def _text(parts: list[_OpenCodePart]) -> str:
    said = (p.text for p in parts if p.type == "text" and not (p.synthetic or p.ignored))
    return "\n".join(decode_record(_TEXT, bytes(text)) for text in said if text).strip()


def _reply(entry: Entry, message: _OpenCodeMessage, parts: list[_OpenCodePart]) -> Entry:
    calls = [(part.tool, part.state) for part in parts if part.type == "tool" and part.state]
    happenings, outcomes = [], []
    for number, (tool, state) in enumerate(calls):
        if tool == "bash":
            happenings.append(Happening(Kind.COMMAND, command_in(state.input), str(number)))
            if state.status in ("completed", "error"):
                code = bytes(state.metadata.exit) if state.metadata else b""
                outcomes.append((str(number), state.status == "completed" and code in (b"", b"0")))
    if any(_REFUSED.match(state.error) for _, state in calls):
        happenings.append(Happening(Kind.DENIAL))
    if message.error and message.error.name == "MessageAbortedError":
        happenings.append(Happening(Kind.INTERRUPTION))
    return entry._replace(happenings=happenings, outcomes=outcomes)
