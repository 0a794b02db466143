"""Finds what one `learn` has to read and to judge, and has worker processes start on it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.processes.pool import Lookahead, Pool
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.mirror import active_ids
from shadowclone.learn.signals.batches import judge_batch
from shadowclone.learn.signals.store import unjudged_batches
from shadowclone.learn.upgrade import begin_judging, begin_upgrade, is_outdated
from shadowclone.transcripts.index.scan import scan_sources
from shadowclone.transcripts.index.settle import is_unsettled
from shadowclone.transcripts.readings import read_batch
from shadowclone.transcripts.sources import ADAPTERS


class Backlog:
    """The transcripts that have changed. Losing it loses nothing, since a scan finds them again."""

    def __init__(self, workspace: Workspace, pool: Pool, rebuild: bool) -> None:
        self.pool = pool
        refresh(workspace)
        self.active_before = active_ids(workspace.database)
        with workspace.database.write() as session:
            self.is_upgrade = is_outdated(session)
            begin_upgrade(session)
            is_unfinished = is_unsettled(session)
        scan = scan_sources(workspace, rebuild)
        self.has_work = bool(scan.jobs or scan.vanished) or is_unfinished
        self.vanished, self.unreadable = scan.vanished, scan.unreadable
        self.inventory = scan.inventory
        # Reading begins now, on the cores that would idle while Prefect starts.
        self.readings = Lookahead(pool, read_batch, scan.batches())


class MessageQueue:
    """The indexed messages that are still to be judged, in batches."""

    def __init__(self, database: Database, pool: Pool, now: int) -> None:
        with database.write() as session:
            begin_judging(session)
            batches = unjudged_batches(session, now)
        self.batches = [[message for message, _ in each] for each in batches]
        pointers = [[pointer for _, pointer in each] for each in batches]
        self.judgements = Lookahead(pool, judge_batch, pointers)


@contextmanager
def open_backlog(workspace: Workspace, rebuild: bool = False) -> Iterator[Backlog]:
    """Take the lock on learning, and scan. A second caller waits, and then finds little to do."""
    if workspace.consent.sources.isdisjoint(ADAPTERS):
        raise UserError("No source of transcripts is enabled. Choose one with: shadowclone init")
    pool = Pool(lambda: workspace.settings.options.workers)
    with workspace.lock("learn"), closing(pool):
        yield Backlog(workspace, pool, rebuild)
