"""Keeps Prefect's record of runs true and small."""

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import (
    FlowRunFilter,
    FlowRunFilterState,
    FlowRunFilterStateType,
)
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Crashed

RUNS_KEPT = 200
# More than a command adds, yet few: deletes in a row can stall for seconds.
_DELETES_PER_COMMAND = 4


def mark_abandoned_runs() -> None:
    unfinished = FlowRunFilterStateType(any_=[StateType.RUNNING, StateType.PENDING])
    with get_client(sync_client=True) as client:
        wanted = FlowRunFilter(state=FlowRunFilterState(type=unfinished))
        for run in client.read_flow_runs(flow_run_filter=wanted):
            client.set_flow_run_state(
                run.id, Crashed(message="The command was killed."), force=True
            )


def prune_old_runs() -> None:
    with get_client(sync_client=True) as client:
        newest_first = FlowRunSort.EXPECTED_START_TIME_DESC
        old = client.read_flow_runs(sort=newest_first, offset=RUNS_KEPT, limit=_DELETES_PER_COMMAND)
        for run in old:
            client.delete_flow_run(run.id)
