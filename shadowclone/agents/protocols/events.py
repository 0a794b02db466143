"""Defines the values in which an adapter reports what it finds in a transcript."""

from collections.abc import Sequence
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple


class Kind(StrEnum):
    """What happened at an event."""

    PROMPT = "prompt"
    NOTE = "note"
    """Typed, but not as a prompt: a slash command's arguments, or a note on an approval."""
    ANSWER = "answer"
    DENIAL = "denial"
    PLAN = "plan"
    """A plan that was turned down."""
    INTERRUPTION = "interruption"
    COMMAND = "command"


SCHEDULED, HEADLESS, NOTICE = "scheduled", "headless", "notice"


class Span(NamedTuple):
    """Where a record lies in its transcript, once that is decompressed.

    In a `parsing.formats.Positions`, the offset counts entries and not bytes.
    """

    offset: int
    length: int
    checksum: int


PROSE = -1
"""The part that stands for what the agent said in a record."""


class TextRef(NamedTuple):
    """A pointer to text. Only `transcripts.gate` turns one into the text."""

    source: str
    path: str
    span: Span
    part: int
    is_command: bool = False


class Site(NamedTuple):
    """The session and folder in which something happened."""

    session: str
    parent: str | None
    folder: str
    start: str
    branch: str | None
    remote: str | None


class Sighting(NamedTuple):
    """An event as one transcript holds it."""

    key: int
    kind: Kind
    at: int
    site: Site
    span: Span
    part: int | None
    replaces: int | None = None
    """The key of an earlier, provisional sighting of the same message."""
    lead: Span | None = None
    sent_by: str | None = None
    """`SCHEDULED`, `HEADLESS` or `NOTICE`, for a prompt that nobody typed."""


class Happening(NamedTuple):
    """One thing in a record, such as a prompt or a command.

    It never leaves its adapter with the text.
    """

    kind: Kind
    text: str | None = None
    id: str = ""


class Origin(NamedTuple):
    """What a transcript says about its session. With no `session`, only the folder changes."""

    session: str = ""
    folder: str = ""
    parent: str | None = None
    branch: str | None = None
    remote: str | None = None
    is_subagent: bool = False


class Foretold(NamedTuple):
    """What a record says of the next prompt: that nobody will have typed it."""

    sent_by: str
    text: str = ""
    """It holds only if the prompt has this in it."""


class Entry(NamedTuple):
    """One decoded record. Its text goes to `transcripts.gate` alone."""

    happenings: Sequence[Happening] = ()
    """What happened in the record. A pointer's `part` is an index into this."""
    prose: str = ""
    """What the agent said to the user."""
    at: int | None = None
    identity: str = ""
    """What a fork or another store keeps of the record. If empty, only its session is known."""
    origin: Origin | None = None
    outcomes: Sequence[tuple[str, bool]] = ()
    """Whether commands succeeded, by the ids of their happenings."""
    subagents: Sequence[str] = ()
    """The sessions that it started."""
    is_verbatim: bool = True
    """False where another store has more of the prompt, such as a paste."""
    sent_by: str | None = None
    """As in a `Sighting`, where that is certain. The record's prompt is then left out."""
    foretold: Foretold | None = None
    is_headless: bool | None = None
    """How the client is run, where that is recorded after the first prompt that it holds for."""


def stable_hash(*parts: object) -> int:
    """Return a hash that fits an SQLite integer and is the same in every process."""
    joined = "\x1f".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)


def hint_of(text: str | None) -> int:
    """Return a 16-bit hash of a text.

    It is enough to pair two records of one message, and too little to guess the message from.
    """
    return stable_hash(text) & 0xFFFF
