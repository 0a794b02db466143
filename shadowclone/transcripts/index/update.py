"""Brings the index up to date, without looking for signals or changing rules."""

from contextlib import closing

from shadowclone.core.processes.pool import Lookahead, Pool
from shadowclone.core.progress import Progress, no_progress
from shadowclone.core.workspace import Workspace
from shadowclone.transcripts.index.scan import scan_sources
from shadowclone.transcripts.index.settle import settle_index
from shadowclone.transcripts.index.store import store_readings
from shadowclone.transcripts.readings import read_batch


def update_index(workspace: Workspace, progress: Progress = no_progress) -> None:
    """Index what is new in the enabled sources.

    A new exclusion needs this to say what it covers. The next `learn` goes on from here.
    """
    pool = Pool(lambda: workspace.settings.options.workers)
    with workspace.lock("learn"), closing(pool):
        scan = scan_sources(workspace)
        readings = Lookahead(pool, read_batch, scan.batches())
        for number in range(len(readings.batches)):
            found = readings.result(number)
            with workspace.database.write() as session:
                store_readings(session, filter(None, found))
            progress("Reading transcripts", number + 1, len(readings.batches))
        if scan.jobs or scan.vanished:
            settle_index(workspace, scan.vanished)
