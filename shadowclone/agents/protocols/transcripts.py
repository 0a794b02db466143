"""What an adapter offers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from shadowclone.agents.parsing.chat import Chat, Reader
from shadowclone.agents.parsing.formats import Format
from shadowclone.agents.parsing.lines import RawLine
from shadowclone.agents.parsing.survey import Found, StoreSurvey
from shadowclone.agents.protocols.events import Sighting, Span
from shadowclone.core.config.settings import Settings


class Source(Protocol):
    def roots(self, settings: Settings) -> list[Path]:
        """The folders and files that hold transcripts. It opens none."""

    def format_of(self, address: str) -> Format:
        """How the transcript there is decoded."""


class Parser(Protocol):
    outcomes: dict[int, bool]
    """Whether commands succeeded, by their keys. An earlier parser may have seen the command."""

    @property
    def lead(self) -> Span | None:
        """The record of the agent's latest prose."""

    def read(self, line: RawLine) -> list[Sighting]:
        """Raises one of `CORRUPT` for a corrupt record."""

    def save(self) -> bytes:
        """What a later parser needs in order to go on from here. It holds no text."""


class LogSource(Source, Protocol):
    """Large files that grow at the end, so that reading goes on where it stopped."""

    def name_of(self, path: str) -> str | None:
        """What identifies a transcript wherever it is moved. None for any other file."""

    def parser(self, path: Path, state: bytes, read_git: bool) -> Parser:
        """With `read_git` off, it keeps and reports no remote and no branch."""


class StoreSource(Source, Protocol):
    """Files and databases that may change anywhere, so that a changed chat is read whole."""

    def find(self, settings: Settings, survey: StoreSurvey) -> Iterable[Found]: ...

    def read(self, found: Found, reader: Reader) -> Chat:
        """Raises `OSError` if it should be tried again later."""
