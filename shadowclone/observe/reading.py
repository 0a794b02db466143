"""Reads what is new in a transcript. This runs in worker processes, so it imports little."""

import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from shadowclone.config.consent import AGENT_COMMANDS, GIT_METADATA
from shadowclone.observe.lines import READ_ERRORS, is_appendable, open_transcript, read_lines
from shadowclone.observe.registry import ADAPTERS
from shadowclone.observe.source import Kind, Sighting, Site

_FINGERPRINT_BYTES = 4096
_NO_LEAD = (None, None, None)


class Checkpoint(NamedTuple):
    offset: int = 0
    fingerprint: int = 0
    parser_state: bytes = b""
    skipped_lines: int = 0


class Job(NamedTuple):
    source: str
    name: str
    path: str
    stamp: str
    size: int
    slices: frozenset[str]
    checkpoint: Checkpoint


EventRow = tuple[int | str | None, ...]
"""Key, kind, time, span, part and the lead's span. Plain tuples cross processes fastest."""


class Reading(NamedTuple):
    job: Job
    events: dict[Site, list[EventRow]]
    replaced: list[int]
    checkpoint: Checkpoint
    from_start: bool
    damaged: bool


def read_batch(jobs: list[Job]) -> list[Reading | None]:
    """None for a transcript that cannot be opened, which is then tried again next time."""
    readings: list[Reading | None] = []
    for job in jobs:
        try:
            with open_transcript(Path(job.path)) as file:
                readings.append(_read(job, file))
        except OSError:
            readings.append(None)
    return readings


def _read(job: Job, file: BinaryIO) -> Reading:
    path = Path(job.path)
    appendable = is_appendable(path)
    start = job.checkpoint
    if not appendable or _fingerprint(file, start.offset) != start.fingerprint:
        start = Checkpoint()
    if appendable:
        file.seek(start.offset)
    parser = ADAPTERS[job.source].parser(path, start.parser_state, GIT_METADATA in job.slices)
    offset, skipped, damaged = start.offset, start.skipped_lines, False
    sightings: list[Sighting] = []
    try:
        for line in read_lines(file, offset, whole=path.suffix == ".json"):
            try:
                sightings += parser.read(line)
            except (msgspec.DecodeError, ValueError, RecursionError):
                if appendable and not line.finished:
                    break  # The agent may still be writing it.
                skipped += not line.content.isspace()
            offset = line.end
    except READ_ERRORS:
        if appendable:
            raise
        damaged = True
    damaged = damaged or (not appendable and job.size > 0 and offset == 0)
    fingerprint = _fingerprint(file, offset) if appendable else 0
    checkpoint = Checkpoint(offset, fingerprint, parser.save(), skipped)
    replaced = [each.replaces for each in sightings if each.replaces]
    return Reading(job, _rows(job, sightings), replaced, checkpoint, start.offset == 0, damaged)


def _rows(job: Job, sightings: list[Sighting]) -> dict[Site, list[EventRow]]:
    rows: dict[Site, list[EventRow]] = {}
    for key, kind, at, site, span, part, _, lead in sightings:
        if kind is not Kind.COMMAND or AGENT_COMMANDS in job.slices:
            rows.setdefault(site, []).append((key, str(kind), at, *span, part, *(lead or _NO_LEAD)))
    return rows


def _fingerprint(file: BinaryIO, offset: int) -> int:
    """A checksum of the first and last bytes before `offset`, which a rewrite would change."""
    size = min(offset, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return zlib.crc32(head + file.read(size))
