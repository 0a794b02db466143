"""Decodes a Gemini CLI session, stored as one JSON object or as a log of edits."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.parsing.fields import command_in, instant, reports_failure
from shadowclone.agents.parsing.lines import CORRUPT, decode_lines, decode_record, decode_whole
from shadowclone.agents.parsing.markup import Elements
from shadowclone.agents.parsing.pairing import is_for_the_client
from shadowclone.agents.protocols.events import Entry, Happening, Kind, Origin

_INJECTED = Elements(["session_context", "hook_context", "state_snapshot"])
_NOT_TYPED = (
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up",
    "System: Please continue",
)
_FILES = "--- Content from referenced files ---"
_EXIT_CODE = re.compile(rb"\\nExit Code: (-?\d{1,10})")


class _GeminiPart(Struct, rename="camel"):
    text: str = ""
    thought: bool | None = None
    function_response: Raw = Raw()


class _GeminiCall(Struct):
    name: str = ""
    args: Raw = Raw()
    status: str = ""
    result: Raw = Raw()


class _GeminiRecord(Struct, rename="camel"):
    """A message or a header. `$set` is left out: compaction repeats messages there."""

    session_id: str = ""
    kind: str | None = None
    messages: list[Raw] = []
    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: Raw = Raw()
    display_content: Raw = Raw()
    tool_calls: list[_GeminiCall] | None = None


_RECORD = msgspec.json.Decoder(_GeminiRecord)
_CONTENT = msgspec.json.Decoder(str | _GeminiPart | list[str | _GeminiPart] | None)


def entries(address: str) -> Iterator[Entry | None]:
    path, session = Path(address), ""
    is_log = path.suffix == ".jsonl"
    messages: dict[str | int, Entry | None] = {}
    for record in decode_lines(path, _RECORD) if is_log else [decode_whole(path, _RECORD)]:
        if record is None:
            messages[len(messages)] = None
            continue
        if record.session_id and not session:
            session = record.session_id
            yield Entry(origin=Origin(session, is_subagent=record.kind == "subagent"))
        # A repeated id replaces its message. What was rewound stays, since it was still typed.
        for message in map(_message, record.messages) if record.messages else [record]:
            if message is None:
                messages[len(messages)] = None
            elif message.type:
                messages[message.id or len(messages)] = _entry(message, session or path.stem)
    yield from messages.values()


def _message(record: Raw) -> _GeminiRecord | None:
    try:
        return decode_record(_RECORD, bytes(record))
    except CORRUPT:
        return None


def _entry(message: _GeminiRecord, session: str) -> Entry | None:
    at = instant(message.timestamp)
    entry = Entry(at=at, identity=f"{session} {at}")
    try:
        parts = _parts(message.display_content) or _parts(message.content)
    except msgspec.DecodeError:
        return None
    text = "\n".join(part.text for part in parts if not part.thought).strip()
    if message.type == "user" and not any(part.function_response for part in parts):
        typed = _INJECTED.remove(text.partition(_FILES)[0]).strip()
        if typed and not typed.startswith(_NOT_TYPED) and not is_for_the_client(typed):
            return entry._replace(happenings=[Happening(Kind.PROMPT, typed)])
    elif message.type == "info" and text == "Request cancelled.":
        return entry._replace(happenings=[Happening(Kind.INTERRUPTION)])
    elif message.type == "gemini":
        return _with_calls(entry._replace(prose=text), message.tool_calls or [])
    return entry


def _parts(content: Raw) -> list[_GeminiPart]:
    decoded = decode_record(_CONTENT, bytes(content) or b"null") or []
    parts = decoded if isinstance(decoded, list) else [decoded]
    return [_GeminiPart(part) if isinstance(part, str) else part for part in parts]


def _with_calls(entry: Entry, calls: list[_GeminiCall]) -> Entry:
    happenings, outcomes = [], []
    for number, call in enumerate(calls):
        if call.name == "run_shell_command":
            happenings.append(Happening(Kind.COMMAND, command_in(call.args), str(number)))
            if call.status in ("success", "error", "cancelled"):
                # `success` says that the tool ran, whatever the command returned.
                failed = call.status != "success" or reports_failure(call.result, _EXIT_CODE)
                outcomes.append((str(number), not failed))
    if any(call.status == "cancelled" for call in calls):
        happenings.append(Happening(Kind.DENIAL))
    return entry._replace(happenings=happenings, outcomes=outcomes)
