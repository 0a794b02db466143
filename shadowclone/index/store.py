"""Stores a batch of readings. Events and checkpoints share one transaction."""

from collections.abc import Iterable

from sqlalchemy import Connection
from sqlalchemy.orm import Session

from shadowclone.index.settle import mark_unsettled
from shadowclone.observe.reading import Reading
from shadowclone.observe.source import Site

# Plain SQL: building a statement for each of thousands of files cost more than reading them.
_SAVE_TRANSCRIPT = """
INSERT INTO transcripts (source, name, path, stamp, slices, "offset", fingerprint, parser_state,
    skipped_lines, damaged, present) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)
ON CONFLICT (source, name) DO UPDATE SET path = excluded.path, stamp = excluded.stamp,
    slices = excluded.slices, "offset" = excluded."offset", fingerprint = excluded.fingerprint,
    parser_state = excluded.parser_state, skipped_lines = excluded.skipped_lines,
    damaged = excluded.damaged, present = 1
RETURNING id"""
_SAVE_SESSION = """
INSERT INTO sessions (source, name, parent) VALUES (?, ?, ?)
ON CONFLICT (source, name) DO UPDATE SET parent = coalesce(parent, excluded.parent)
RETURNING id"""
_SAVE_PLACE = """
INSERT INTO places (session_id, folder, start, branch, remote, scope, visible)
VALUES (?, ?, ?, ?, ?, '', 0)
ON CONFLICT (session_id, folder) DO UPDATE SET remote = coalesce(excluded.remote, remote),
    branch = coalesce(branch, excluded.branch)
RETURNING id"""
# An event without words has nothing to assess, and so gets its signal at once.
_SAVE_EVENT = """
INSERT OR IGNORE INTO events (transcript_id, place_id, "key", kind, at, "offset", length, checksum,
    part, lead_offset, lead_length, lead_checksum, signal)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, CASE
    WHEN ?4 = 'command' OR (?4 = 'prompt' AND ?9 IS NULL) THEN 'other'
    WHEN ?9 IS NULL THEN ?4 END)"""


def store_readings(session: Session, readings: Iterable[Reading]) -> int:
    """Return the number of events seen. Storing a batch twice changes nothing."""
    mark_unsettled(session)
    return sum(_store(session.connection(), reading) for reading in readings)


def _store(connection: Connection, reading: Reading) -> int:
    job, execute = reading.job, connection.exec_driver_sql
    slices = " ".join(sorted(job.slices))
    transcript = execute(
        _SAVE_TRANSCRIPT,
        (job.source, job.name, job.path, job.stamp, slices, *reading.checkpoint, reading.damaged),
    ).scalar_one()
    if reading.from_start:
        # Evidence is kept elsewhere and stays.
        execute("DELETE FROM events WHERE transcript_id = ?", (transcript,))
    for site, rows in reading.events.items():
        place = _place(connection, job.source, site)
        execute(_SAVE_EVENT, [(transcript, place, *row) for row in rows])
    if reading.replaced:
        replaced = [(key, transcript) for key in reading.replaced]
        execute('DELETE FROM events WHERE "key" = ? AND transcript_id = ?', replaced)
    return sum(map(len, reading.events.values()))


def _place(connection: Connection, source: str, site: Site) -> int:
    execute = connection.exec_driver_sql
    session = execute(_SAVE_SESSION, (source, site.session, site.parent)).scalar_one()
    row = (session, site.folder, site.start, site.branch, site.remote)
    return int(execute(_SAVE_PLACE, row).scalar_one())
