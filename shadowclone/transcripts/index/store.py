"""Stores a batch of readings. Events and checkpoints share one transaction."""

from collections import defaultdict, deque
from collections.abc import Iterable

from sqlalchemy import Connection
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.pairing import HISTORY, hint_in
from shadowclone.core.config.consent import GIT_METADATA
from shadowclone.transcripts.index.evidence import rekey
from shadowclone.transcripts.index.settle import mark_unsettled
from shadowclone.transcripts.index.sites import note_recorded, save_place, save_session
from shadowclone.transcripts.readings import Reading

# Plain SQL: building a statement for each of thousands of files cost more than reading them.
_SAVE_TRANSCRIPT = """
INSERT INTO transcripts (source, name, path, stamp, slices, "offset", fingerprint, parser_state,
    skipped_lines, damaged, closing_offset, closing_length, closing_checksum, present)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)
ON CONFLICT (source, name) DO UPDATE SET path = excluded.path, stamp = excluded.stamp,
    slices = excluded.slices, "offset" = excluded."offset", fingerprint = excluded.fingerprint,
    parser_state = excluded.parser_state, skipped_lines = excluded.skipped_lines,
    damaged = excluded.damaged, closing_offset = excluded.closing_offset,
    closing_length = excluded.closing_length, closing_checksum = excluded.closing_checksum,
    present = 1
RETURNING id"""
# An event without words has nothing to assess, and so gets its signal at once.
_SAVE_EVENT = """
INSERT OR IGNORE INTO events (transcript_id, place_id, "key", kind, at, "offset", length, checksum,
    part, lead_offset, lead_length, lead_checksum, succeeded, sent_by, signal)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, CASE
    WHEN ?4 = 'command' OR (?4 = 'prompt' AND ?9 IS NULL) THEN 'other'
    WHEN ?9 IS NULL THEN ?4 END)"""


def store_readings(session: Session, readings: Iterable[Reading]) -> int:
    """Store the readings and return the number of events seen.

    Storing a batch twice changes nothing.
    """
    mark_unsettled(session)
    return sum(_store(session.connection(), reading) for reading in readings)


def _store(connection: Connection, reading: Reading) -> int:
    job, execute = reading.job, connection.exec_driver_sql
    slices = " ".join(sorted(job.slices))
    facts = (job.source, job.name, job.path, job.stamp, slices, *reading.checkpoint)
    closing = reading.closing or (None, None, None)
    transcript = execute(_SAVE_TRANSCRIPT, (*facts, reading.damaged, *closing)).scalar_one()
    before = _prompt_keys(connection, transcript) if reading.from_start and job.found else []
    if reading.from_start:
        # Evidence is kept elsewhere and stays.
        execute("DELETE FROM events WHERE transcript_id = ?", (transcript,))
    for site, rows in reading.events.items():
        kept = site if GIT_METADATA in job.slices else site._replace(branch=None, remote=None)
        place = save_place(connection, job.source, kept)
        if site.remote and not kept.remote:
            note_recorded(connection, place, site.remote)
        execute(_SAVE_EVENT, [(transcript, place, *row) for row in rows])
    if reading.replaced:
        replaced = [(key, transcript) for key in reading.replaced]
        execute('DELETE FROM events WHERE "key" = ? AND transcript_id = ?', replaced)
    if reading.outcomes:
        outcomes = [(succeeded, key, transcript) for key, succeeded in reading.outcomes.items()]
        execute('UPDATE events SET succeeded = ? WHERE "key" = ? AND transcript_id = ?', outcomes)
    for subagent in reading.subagents:
        save_session(connection, job.source, subagent, job.name)
    if before and not job.name.startswith(HISTORY):
        rekey(connection, _renamed(before, _prompt_keys(connection, transcript)))
    return sum(map(len, reading.events.values()))


def _prompt_keys(connection: Connection, transcript: int) -> list[int]:
    query = """SELECT "key" FROM events WHERE transcript_id = ? AND kind = 'prompt' ORDER BY id"""
    return list(connection.exec_driver_sql(query, (transcript,)).scalars())


def _renamed(before: list[int], after: list[int]) -> dict[int, int]:
    """Map old keys to new for the prompts that another store, with other ids, now supplies."""
    old, new = set(before), set(after)
    gone: dict[int, deque[int]] = defaultdict(deque)
    for key in before:
        if key not in new:
            gone[hint_in(key)].append(key)
    fresh = (key for key in after if key not in old)
    return {gone[hint_in(key)].popleft(): key for key in fresh if gone[hint_in(key)]}
