"""Decodes a Gemini CLI session, stored as one JSON object or as a log of edits."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from shadowclone.agents.gemini_cli.marks import AFTER_SUMMARY, FILES, HEADLESS_MARK
from shadowclone.agents.parsing.fields import command_in, instant, reports_failure
from shadowclone.agents.parsing.lines import CORRUPT, decode_lines, decode_record, decode_whole
from shadowclone.agents.parsing.markup import Elements
from shadowclone.agents.parsing.pairing import is_for_the_client
from shadowclone.agents.protocols.events import HEADLESS, NOTICE, Entry, Happening, Kind, Origin
from shadowclone.agents.protocols.hooks import HELD

_INJECTED = Elements(["session_context", "hook_context", "state_snapshot"])
_NOT_TYPED = (
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up",
    "System: Please continue",
)
_BLOCKED = "Agent execution blocked: "
_EXIT_CODE = re.compile(rb"\\n(?:Exit Code|Signal): (-?\d{1,10})")


class _GeminiPart(Struct, rename="camel"):
    text: str = ""
    thought: bool | None = None
    function_response: Raw = Raw()


class _GeminiCall(Struct):
    name: str = ""
    args: Raw = Raw()
    status: str = ""
    result: Raw = Raw()


class _Patch(Struct, rename="camel"):
    remove_ids: list[str] = []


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
    patch: _Patch | None = msgspec.field(name="$patch", default=None)


_RECORD = msgspec.json.Decoder(_GeminiRecord)
_CONTENT = msgspec.json.Decoder(str | _GeminiPart | list[str | _GeminiPart] | None)


def entries(address: str) -> Iterator[Entry | None]:
    path = Path(address)
    is_log = path.suffix == ".jsonl"
    chat = _Messages(path.stem)
    for record in decode_lines(path, _RECORD) if is_log else [decode_whole(path, _RECORD)]:
        if record and record.session_id and not chat.is_named:
            chat.session, chat.is_named = record.session_id, True
            yield Entry(origin=Origin(chat.session, is_subagent=record.kind == "subagent"))
        for each in map(_message, record.messages) if record and record.messages else [record]:
            chat.add(each)
    yield from chat.entries.values()


def typed_words(text: str) -> str:
    """Return what is left of a prompt without what the client has put in."""
    typed = _INJECTED.remove(text.partition(FILES)[0]).strip()
    return "" if typed.startswith(_NOT_TYPED) or is_for_the_client(typed) else typed


def sent_text(line: bytes) -> str:
    message = decode_record(_RECORD, line)
    return _text_of(message.content).partition(FILES)[0] if message.type == "user" else ""


def is_after_hold(line: bytes) -> bool | None:
    """Return whether a line says that a hook has held the agent. None if it says neither."""
    message = decode_record(_RECORD, line)
    if message.type == "warning":
        return _text_of(message.content).startswith(_BLOCKED)
    return False if message.type in ("user", "gemini") else None


class _Messages:
    """Collects a session's messages, and leaves out what the client wrote in the user's name."""

    def __init__(self, session: str) -> None:
        self.session, self.is_named = session, False
        self.entries: dict[str | int, Entry | None] = {}
        self._burst: list[str | int] = []
        """The messages since the last edit of the session, which follows each real one."""
        self._is_compacting = False
        self._held: str | None = None
        """The reason for which a hook has just held the agent."""

    def add(self, record: _GeminiRecord | None) -> None:
        if record is None:
            self.entries[len(self.entries)] = None
        elif record.type:
            self._add_message(record)
        else:
            # A compaction saves its summary, and what it keeps, as new messages.
            if self._is_compacting and record.patch and record.patch.remove_ids:
                self.entries.update(dict.fromkeys(self._burst, Entry()))
            self._burst, self._is_compacting = [], False

    def _add_message(self, message: _GeminiRecord) -> None:
        # A repeated id replaces its message. What was rewound stays, since it was still typed.
        if (key := message.id or len(self.entries)) not in self.entries:
            self._burst.append(key)
        try:
            entry = _entry(message, self.session)
            # Most `user` messages are tools' results, which need no second reading.
            is_read = message.type == "warning" or (message.type == "user" and entry.happenings)
            sent = _text_of(message.content) if is_read else ""
        except msgspec.DecodeError:
            self.entries[key] = None
            return
        if message.type == "warning" and sent.startswith(_BLOCKED):
            self._held = sent.removeprefix(_BLOCKED)
        elif message.type == "user":
            entry, self._held = self._with_sender(entry, sent), None
        elif entry.prose == AFTER_SUMMARY and len(self._burst) > 1:
            self._burst = self._burst[-2:]
            self._is_compacting, self.entries[self._burst[0]], entry = True, Entry(), Entry()
        self.entries[key] = entry

    def _with_sender(self, entry: Entry, sent: str) -> Entry:
        shown = next((each.text for each in entry.happenings), None)
        # A stop hook's reason is saved as a prompt, which at a terminal shows the one before.
        is_other = shown and shown not in sent
        if sent.startswith(HELD) or (self._held is not None and is_other):
            return entry._replace(happenings=[])
        if self._held and sent.startswith(self._held):
            return entry._replace(sent_by=NOTICE)
        # Only a headless run has a start hook's text in front of the prompt.
        is_marked = HEADLESS_MARK in sent.rpartition("<hook_context>")[2]
        return entry._replace(
            sent_by=HEADLESS if is_marked or sent.startswith("<hook_context>") else None
        )


def _message(record: Raw) -> _GeminiRecord | None:
    try:
        return decode_record(_RECORD, bytes(record))
    except CORRUPT:
        return None


def _entry(message: _GeminiRecord, session: str) -> Entry:
    at = instant(message.timestamp)
    entry = Entry(at=at, identity=f"{session} {at}")
    parts = _parts(message.display_content) or _parts(message.content)
    text = _joined(parts)
    if message.type == "user" and not any(part.function_response for part in parts):
        if typed := typed_words(text):
            return entry._replace(happenings=[Happening(Kind.PROMPT, typed)])
    elif message.type == "info" and text == "Request cancelled.":
        return entry._replace(happenings=[Happening(Kind.INTERRUPTION)])
    elif message.type == "gemini":
        return _with_calls(entry._replace(prose=text), message.tool_calls or [])
    return entry


def _text_of(content: Raw) -> str:
    return _joined(_parts(content))


def _joined(parts: list[_GeminiPart]) -> str:
    return "\n".join(part.text for part in parts if not part.thought).strip()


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
