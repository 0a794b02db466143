"""What an adapter offers, and what it finds."""

from collections.abc import Iterable
from enum import StrEnum
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, Protocol

from shadowclone.config.paths import Paths


class Kind(StrEnum):
    PROMPT = "prompt"
    NOTE = "note"
    """Typed, but not as a prompt: a slash command's arguments, or a note on an approval."""
    ANSWER = "answer"
    DENIAL = "denial"
    PLAN = "plan"
    """A plan that was turned down."""
    INTERRUPTION = "interruption"
    COMMAND = "command"


class Span(NamedTuple):
    """Where a record lies in its transcript, once that is decompressed."""

    offset: int
    length: int
    checksum: int


PROSE = -1
"""The part that stands for what the agent said in a record."""


class TextRef(NamedTuple):
    """A pointer to text. Only `redact.gate` turns one into the text."""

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


class Moment(NamedTuple):
    """One thing that a record holds. It never leaves its adapter with the text."""

    kind: Kind
    text: str | None = None
    id: str = ""


class Line(Protocol):
    @property
    def content(self) -> bytes: ...

    @property
    def span(self) -> Span: ...


class Parser(Protocol):
    def read(self, line: Line) -> list[Sighting]:
        """Raises `msgspec.DecodeError` or `ValueError` for a corrupt record."""

    def save(self) -> bytes:
        """What a later parser needs in order to go on from here. It holds no text."""


class Source(Protocol):
    def roots(self, paths: Paths) -> list[Path]:
        """The folders that hold transcripts."""

    def name_of(self, path: str) -> str | None:
        """What identifies a transcript wherever it is moved. None for any other file."""

    def parser(self, path: Path, state: bytes, read_git: bool) -> Parser:
        """With `read_git` off, it keeps and reports no remote and no branch."""

    def prose(self, record: bytes) -> str:
        """What the agent said to the user in one record. For the gate alone."""

    def moments(self, record: bytes) -> Iterable[Moment]:
        """What one record holds, in the order that `part` counts. For the gate alone."""


def stable_hash(*parts: object) -> int:
    """A hash that fits an SQLite integer and is the same in every process."""
    joined = "\x1f".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)


def hint_of(text: str | None) -> int:
    """Enough to pair two records of one message, and too little to guess the message from."""
    return stable_hash(text) & 0xFFFF
