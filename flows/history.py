"""Keeps Prefect's record of runs true and small."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import PrefectHTTPStatusError
from prefect.states import Crashed

from shadowclone.flows.schema import DATABASE

RUNS_KEPT = 200

_UNFINISHED = "SELECT id FROM flow_run WHERE state_type IN ('RUNNING', 'PENDING', 'CANCELLING')"
# Not through the API, which leaves artifacts behind and can stall for seconds on each run.
_PRUNE = """
PRAGMA foreign_keys = ON;
BEGIN IMMEDIATE;
CREATE TEMP TABLE old AS SELECT id FROM flow_run WHERE state_type != 'SCHEDULED'
    ORDER BY created DESC LIMIT -1 OFFSET {kept};
DELETE FROM log WHERE flow_run_id IN old;
DELETE FROM artifact WHERE flow_run_id IN old;
DELETE FROM artifact_collection WHERE flow_run_id IN old;
DELETE FROM flow_run WHERE id IN old;
COMMIT;"""


@contextmanager
def tidying_afterwards(home: Path) -> Iterator[None]:
    """Show other commands that this one lives, and tidy once its own work is on the screen."""
    with open(home / "running.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)
            tidy(home)


def tidy(home: Path) -> None:
    """Unless a command lives, mark killed commands' runs as crashed, and delete the oldest."""
    # A busy or full database is left for the next command, and must not fail this one.
    with (
        open(home / "running.lock", "w") as lock,
        suppress(OSError, sqlite3.Error, PrefectHTTPStatusError),
    ):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with closing(sqlite3.connect(home / DATABASE)) as database:
            for (run_id,) in database.execute(_UNFINISHED).fetchall():
                with get_client(sync_client=True) as client:
                    killed: State = Crashed(message="The command was killed.")
                    client.set_flow_run_state(UUID(run_id), killed, force=True)
            database.executescript(_PRUNE.format(kept=RUNS_KEPT))
