"""The two ways to point into a transcript: at the bytes of a record, or at its position."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from shadowclone.agents.parsing.lines import (
    CORRUPT,
    RawLine,
    open_transcript,
    read_lines,
    read_span,
)
from shadowclone.agents.protocols.events import Entry, Span, hint_of


class Lines(NamedTuple):
    """The format of a file whose records can each be decoded alone, and are found by offset."""

    decode: Callable[[bytes], Entry]
    split: Callable[[BinaryIO], Iterable[RawLine]] = partial(read_lines, offset=0, whole=False)

    def read(self, address: str) -> Iterator[tuple[Span, Entry] | None]:
        """Yield each record's span and entry, or None for a corrupt record."""
        with open_transcript(Path(address)) as file:
            for line in self.split(file):
                try:
                    entry = self.decode(line.content)
                except CORRUPT:
                    if line.is_lost:
                        yield None
                else:
                    yield line.span, entry

    def fetch(self, address: str, spans: Sequence[Span]) -> Iterator[tuple[Span, Entry]]:
        """Yield the entry at each span that still holds what it did. Spans must ascend."""
        # A small buffer, since the records lie far apart.
        with open_transcript(Path(address), io.DEFAULT_BUFFER_SIZE) as file:
            position = 0
            for span in spans:
                if record := read_span(file, position, span):
                    yield span, self.decode(record)
                position = span.offset + span.length


class Positions(NamedTuple):
    """The format whose entries are found by position: rows, or records that depend on others."""

    entries: Callable[[str], Iterable[Entry | None]]

    def read(self, address: str) -> Iterator[tuple[Span, Entry] | None]:
        for position, entry in enumerate(self.entries(address)):
            yield None if entry is None else (_span_of(position, entry), entry)

    def fetch(self, address: str, spans: Sequence[Span]) -> Iterator[tuple[Span, Entry]]:
        wanted = set(spans)
        return (each for each in self.read(address) if each and each[0] in wanted)


Format = Lines | Positions


def _span_of(position: int, entry: Entry) -> Span:
    # The checksum covers the words alone: an agent goes on editing the other fields of a row.
    words = "\0".join([entry.prose, *(f"{m.kind}:{m.text}" for m in entry.happenings)])
    return Span(position, len(words), hint_of(words))
