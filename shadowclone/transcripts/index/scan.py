"""Compares the transcripts on disk with the index, to find which have changed."""

import os
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row, select

from shadowclone.core.config.consent import AGENT_COMMANDS, GIT_METADATA, Consent
from shadowclone.core.ids import short_id
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import Transcript
from shadowclone.transcripts.index.inventory import Inventory
from shadowclone.transcripts.readings import FOR_EXCLUSIONS, Checkpoint, Job
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS

_BATCH_BYTES = 160 * 1024 * 1024
_BATCH_FILES = 500

_Known = dict[str, Row[*tuple[Any, ...]]]


@dataclass
class Scan:
    """The result of a scan: the transcripts to read, and the ids of those that have gone."""

    inventory: Inventory
    jobs: list[Job] = field(default_factory=list)
    vanished: list[int] = field(default_factory=list)
    unreadable: int = 0
    """Files and folders that could not be opened. They are tried again on every run."""

    @property
    def size(self) -> int:
        return sum(_unread(job) for job in self.jobs)

    def batches(self) -> list[list[Job]]:
        batches: list[list[Job]] = []
        size = 0
        for job in self.jobs:
            if not batches or size >= _BATCH_BYTES or len(batches[-1]) >= _BATCH_FILES:
                batches.append([])
                size = 0
            batches[-1].append(job)
            size += _unread(job)
        return batches


def scan_sources(workspace: Workspace, rebuild: bool = False) -> Scan:
    inventory = Inventory(workspace.settings)
    scan = Scan(inventory, unreadable=inventory.unreadable)
    for source in sorted(workspace.consent.sources & ADAPTERS):
        with workspace.database.read() as session:
            rows = session.execute(select(Transcript.__table__).filter_by(source=source))
            known = {row.name: row for row in rows}
        compare = _scan_logs if source in inventory.logs else _scan_stores
        compare(scan, source, _slices(workspace.consent, source), known, rebuild)
        scan.vanished += [row.id for row in known.values() if row.present]
    return scan


def _slices(consent: Consent, source: str) -> frozenset[str]:
    """Return the optional parts of a transcript that may be read, such as commands and remotes."""
    slices = consent.sources & {AGENT_COMMANDS, GIT_METADATA}
    if (
        SOURCE_FACTS[source].records_remotes
        and GIT_METADATA not in slices
        and consent.excludes_remotes
    ):
        return slices | {FOR_EXCLUSIONS + short_id(*sorted(consent.excluded))}
    return slices


def _scan_logs(
    scan: Scan, source: str, slices: frozenset[str], known: _Known, rebuild: bool
) -> None:
    """Add a job for each new or changed log.

    Each log that is found is removed from `known`, so what is left there has gone.
    """
    for name, (path, size, changed_ns) in sorted(scan.inventory.logs[source].items()):
        stamp = f"{size}:{changed_ns}"
        checkpoint = Checkpoint()
        row = known.pop(name, None)
        if row and not rebuild and slices <= set(row.slices.split()) and row.path == path:
            if row.stamp == stamp and row.present:
                continue
            # Only growth can be an append. Any other change is a rewrite.
            if size > int(row.stamp.partition(":")[0]):
                checkpoint = Checkpoint(
                    row.offset, row.fingerprint, row.parser_state, row.skipped_lines
                )
        if os.access(path, os.R_OK):
            scan.jobs.append(Job(source, name, path, stamp, size, slices, checkpoint))
        else:
            scan.unreadable += 1


def _scan_stores(
    scan: Scan, source: str, slices: frozenset[str], known: _Known, rebuild: bool
) -> None:
    listed = dict(scan.inventory.stores[source])
    # A busy store has not gone, and another store's copy must not take its place meanwhile.
    held = tuple(path + end for path in scan.inventory.busy[source] for end in "#/")
    for name in [name for name, row in known.items() if f"{row.path}#".startswith(held)]:
        del known[name]
        listed.pop(name, None)
    for name, found in sorted(listed.items()):
        stamp, checkpoint = found.stamp, Checkpoint()
        row = known.pop(name, None)
        if row and not rebuild and slices <= set(row.slices.split()):
            if row.stamp == stamp and row.present:
                continue
            checkpoint = Checkpoint(row.offset, row.fingerprint)
        path = found.copies[0].address
        scan.jobs.append(Job(source, name, path, stamp, found.size, slices, checkpoint, found))


def _unread(job: Job) -> int:
    return job.size if job.found else job.size - job.checkpoint.offset
