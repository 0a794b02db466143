"""Finds the transcripts of enabled sources, and which of them have changed. Opens none."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import select

from shadowclone.config.consent import AGENT_COMMANDS, GIT_METADATA
from shadowclone.models.index import Transcript
from shadowclone.observe.reading import Checkpoint, Job
from shadowclone.observe.registry import ADAPTERS
from shadowclone.workspace import Workspace

_BATCH_BYTES = 96 * 1024 * 1024
_BATCH_FILES = 500


@dataclass
class Scan:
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
    scan = Scan()
    slices = workspace.consent.sources & {AGENT_COMMANDS, GIT_METADATA}
    for source in sorted(workspace.consent.sources & ADAPTERS.keys()):
        with workspace.database.read() as session:
            rows = session.execute(select(Transcript.__table__).filter_by(source=source))
            known = {row.name: row for row in rows}
        for name, (path, status) in sorted(_find(workspace, source, scan).items()):
            stamp = f"{status.st_size}:{status.st_mtime_ns}"
            checkpoint = Checkpoint()
            row = known.pop(name, None)
            if row and not rebuild and slices <= set(row.slices.split()) and row.path == path:
                if row.stamp == stamp and row.present:
                    continue
                # Only growth can be an append. Any other change is a rewrite.
                if status.st_size > int(row.stamp.partition(":")[0]):
                    checkpoint = Checkpoint(
                        row.offset, row.fingerprint, row.parser_state, row.skipped_lines
                    )
            if os.access(path, os.R_OK):
                scan.jobs.append(Job(source, name, path, stamp, status.st_size, slices, checkpoint))
            else:
                scan.unreadable += 1
        scan.vanished += [row.id for row in known.values() if row.present]
    return scan


def _find(workspace: Workspace, source: str, scan: Scan) -> dict[str, tuple[str, os.stat_result]]:
    adapter = ADAPTERS[source]
    found: dict[str, tuple[str, os.stat_result]] = {}
    visited: set[str] = set()
    for root in adapter.roots(workspace.paths):
        for path in _walk(str(root), visited, scan):
            name = adapter.name_of(path)
            # While a file is being compressed both forms exist, and the plain one is whole.
            if name is None or (name in found and path.endswith(".zst")):
                continue
            try:
                path.encode()
                status = os.stat(path)
            except (OSError, UnicodeEncodeError):
                status = None
            if status and stat.S_ISREG(status.st_mode):
                found[name] = (path, status)
            else:
                scan.unreadable += 1
    return found


def _walk(root: str, visited: set[str], scan: Scan) -> Iterator[str]:
    def note(error: OSError) -> None:
        scan.unreadable += not isinstance(error, FileNotFoundError)

    # People link a project's folder to another disk, so links are followed, but only once.
    for folder, folders, files in os.walk(root, onerror=note, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders.sort()
        yield from (os.path.join(folder, file) for file in sorted(files))


def _unread(job: Job) -> int:
    return job.size - job.checkpoint.offset
