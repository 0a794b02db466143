"""Reads what is new in a transcript. This runs in worker processes, so it imports little."""

import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

from shadowclone.agents.parsing.chat import Reader
from shadowclone.agents.parsing.lines import (
    CORRUPT,
    READ_ERRORS,
    is_appendable,
    open_transcript,
    read_lines,
)
from shadowclone.agents.parsing.survey import FoundTranscript
from shadowclone.agents.protocols.events import Kind, Sighting, Site, Span
from shadowclone.core.config.consent import AGENT_COMMANDS, GIT_METADATA, SHELL
from shadowclone.transcripts.sources import log_adapter, store_adapter

UNATTENDED = b"unattended"
"""The parser state of a chat in which no prompt is to be expected."""

FOR_EXCLUSIONS = "remotes-for-"
"""Prefix of the slice that has recorded remotes read only to check one list of exclusions."""

_FINGERPRINT_BYTES = 4096
_NO_LEAD = (None, None, None)


class Checkpoint(NamedTuple):
    """Where the reading of a transcript stopped.

    In a log the offset counts bytes. In a store it counts events.
    """

    offset: int = 0
    fingerprint: int = 0
    parser_state: bytes = b""
    skipped_lines: int = 0


class Job(NamedTuple):
    """One transcript to read, where to go on from, and which optional parts (`slices`) to keep."""

    source: str
    name: str
    path: str
    stamp: str
    size: int
    slices: frozenset[str]
    checkpoint: Checkpoint
    found: FoundTranscript | None = None
    """The transcript as a `StoreSource` listed it. None for a log."""

    @property
    def reads_git(self) -> bool:
        return any(each == GIT_METADATA or each.startswith(FOR_EXCLUSIONS) for each in self.slices)


EventRow = tuple[int | str | None, ...]
"""Key, kind, time, span, part, lead, success and sender. Plain tuples cross processes fastest."""


class Reading(NamedTuple):
    """What was new in one transcript, ready to be stored."""

    job: Job
    events: dict[Site, list[EventRow]]
    replaced: list[int]
    checkpoint: Checkpoint
    from_start: bool
    damaged: bool
    outcomes: dict[int, bool]
    """Whether commands that an earlier reading found succeeded, by their keys."""
    subagents: list[str]
    closing: Span | None


def read_batch(jobs: list[Job]) -> list[Reading | None]:
    """Return a reading for each job.

    A transcript that cannot be opened gives None, and is tried again next time.
    """
    readings: list[Reading | None] = []
    readers: dict[str, Reader] = {}
    for job in jobs:
        try:
            if job.found is None:
                with open_transcript(Path(job.path)) as file:
                    readings.append(_read_log(job, file))
                continue
            reader = Reader(job.source, store_adapter(job.source).format_of, job.reads_git)
            readings.append(_read_store(job, job.found, readers.setdefault(job.source, reader)))
        except OSError:
            readings.append(None)
    return readings


def _read_log(job: Job, file: BinaryIO) -> Reading:
    path = Path(job.path)
    appendable = is_appendable(path)
    start = job.checkpoint
    if not appendable or _fingerprint(file, start.offset) != start.fingerprint:
        start = Checkpoint()
    if appendable:
        file.seek(start.offset)
    parser = log_adapter(job.source).parser(path, start.parser_state, job.reads_git)
    offset, skipped, damaged = start.offset, start.skipped_lines, False
    sightings: list[Sighting] = []
    try:
        for line in read_lines(file, offset, whole=path.suffix == ".json"):
            try:
                sightings += parser.read(line)
            except CORRUPT:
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
    if job.reads_git and GIT_METADATA not in job.slices:
        # Its state would keep the remote. Before the first event it is quick to read again.
        unread = log_adapter(job.source).parser(path, checkpoint.parser_state, False).save()
        has_begun = sightings or start.offset
        checkpoint = checkpoint._replace(parser_state=unread) if has_begun else Checkpoint()
    replaced = [each.replaces for each in sightings if each.replaces]
    outcomes = parser.outcomes if AGENT_COMMANDS in job.slices else {}
    rows = _rows(_allowed(job, sightings), outcomes)
    return Reading(
        job, rows, replaced, checkpoint, start.offset == 0, damaged, outcomes, [], parser.lead
    )


def _read_store(job: Job, found: FoundTranscript, reader: Reader) -> Reading:
    """Read a whole chat. If it has only grown, return only its new events."""
    chat = store_adapter(job.source).read(found, reader)
    sightings, done = _allowed(job, chat.sightings), job.checkpoint.offset
    fingerprints = [zlib.crc32(chat.address.encode())]
    for each in sightings:
        traits = (each.key, each.at, *each.site, *each.span, each.part, each.lead, each.sent_by)
        fingerprints.append(zlib.crc32(ascii(traits).encode(), fingerprints[-1]))
    if fingerprints[done : done + 1] != [job.checkpoint.fingerprint]:
        done = 0
    state = UNATTENDED if chat.unattended else b""
    checkpoint = Checkpoint(len(sightings), fingerprints[-1], state, chat.skipped_lines)
    outcomes = chat.outcomes if AGENT_COMMANDS in job.slices else {}
    rows = _rows(sightings[done:], outcomes)
    job = job._replace(path=chat.address)
    return Reading(
        job, rows, [], checkpoint, done == 0, chat.damaged, outcomes, chat.subagents, chat.lead
    )


def _allowed(job: Job, sightings: list[Sighting]) -> list[Sighting]:
    if AGENT_COMMANDS in job.slices or job.source == SHELL:
        return sightings
    return [each for each in sightings if each.kind is not Kind.COMMAND]


def _rows(sightings: list[Sighting], outcomes: dict[int, bool]) -> dict[Site, list[EventRow]]:
    """Group the sightings into rows by site, moving their commands' results out of `outcomes`."""
    rows: dict[Site, list[EventRow]] = {}
    for key, kind, at, site, span, part, _, lead, sent_by in sightings:
        row = (
            key,
            str(kind),
            at,
            *span,
            part,
            *(lead or _NO_LEAD),
            outcomes.pop(key, None),
            sent_by,
        )
        rows.setdefault(site, []).append(row)
    return rows


def _fingerprint(file: BinaryIO, offset: int) -> int:
    """Return a checksum of the first and last bytes before `offset`, to detect a rewrite."""
    size = min(offset, _FINGERPRINT_BYTES)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return zlib.crc32(head + file.read(size))
