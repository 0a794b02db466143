"""Defines what an adapter, the module that reads one source's transcripts, offers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.formats import Format
from shadowclone.agents.parsing.lines import RawLine
from shadowclone.agents.parsing.survey import FoundTranscript, StoreSurvey
from shadowclone.agents.protocols.events import Sighting, Span
from shadowclone.core.config.settings import Settings


class Source(Protocol):
    """What every adapter offers: where its transcripts are, and how to decode them."""

    def roots(self, settings: Settings) -> list[Path]:
        """Return the folders and files that hold transcripts, without opening any."""

    def format_of(self, address: str) -> Format:
        """Return the format that decodes the transcript at `address`."""


class Parser(Protocol):
    """Turns the lines of one log into sightings, and can go on from a saved state."""

    outcomes: dict[int, bool]
    """Whether commands succeeded, by their keys. An earlier parser may have seen the command."""

    @property
    def lead(self) -> Span | None:
        """Return the span of the record with the agent's latest prose."""

    def read(self, line: RawLine) -> list[Sighting]:
        """Return the sightings in one line. Raise one of `CORRUPT` for a corrupt record."""

    def save(self) -> bytes:
        """Return what a later parser needs in order to go on from here. It holds no text."""


class LogSource(Source, Protocol):
    """An adapter for large files that grow at the end, so reading goes on where it stopped."""

    def name_of(self, path: str) -> str | None:
        """Return what identifies a transcript wherever it is moved, or None for another file."""

    def parser(self, path: Path, state: bytes, read_git: bool) -> Parser:
        """Return a parser that goes on from `state`.

        With `read_git` off, it keeps and reports no remote and no branch.
        """


class StoreSource(Source, Protocol):
    """An adapter for files and databases that may change anywhere.

    A chat that has changed is read whole.
    """

    def find(self, settings: Settings, survey: StoreSurvey) -> Iterable[FoundTranscript]: ...

    def read(self, found: FoundTranscript, reader: Reader) -> Chat:
        """Read one transcript. Raise `OSError` if it should be tried again later."""
