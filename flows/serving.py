"""Does the runs that the user starts in the Prefect UI, each in a command of its own."""

import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.flows.deployments import attach_ended_runs, deploy, flows_allowed
from shadowclone.flows.history import tidy

_POLL_SECONDS = 1
_SECONDS_TO_END = 10


def serve_flows(workspace: Workspace, stop: threading.Event) -> None:
    """Serve until `stop` is set. Of several open UIs, one serves for all."""
    lock = FileLock(workspace.paths.prefect / "serving.lock")
    tidy(workspace.paths.prefect)
    while not stop.is_set():
        with suppress(Timeout), lock.acquire(_POLL_SECONDS), get_client(sync_client=True) as client:
            _serve(workspace, client, stop)


def _serve(workspace: Workspace, client: SyncPrefectClient, stop: threading.Event) -> None:
    allowed: set[str] | None = None
    deployments: dict[UUID, UUID | None] = {}
    while not stop.is_set():
        if allowed != (allowed := _allowed_now(workspace)):
            deployments = deploy(client, allowed)
        attach_ended_runs(workspace.paths.prefect, deployments)
        ids = [each for each in deployments.values() if each]
        # One at a time, since they would only wait for each other's locks.
        now = datetime.now(UTC)
        if ids and (due := client.get_scheduled_flow_runs_for_deployments(ids, now, limit=1)):
            with suppress(ObjectNotFound):  # The user has deleted the run meanwhile.
                _do_run(workspace.paths, client, due[0].id, stop)
        stop.wait(_POLL_SECONDS)


def _allowed_now(workspace: Workspace) -> set[str]:
    try:
        return flows_allowed(workspace.read_settings().consent)
    except UserError:
        return set()  # Nothing runs while the config cannot be read.


def _do_run(paths: Paths, client: SyncPrefectClient, run_id: UUID, stop: threading.Event) -> None:
    """Run it with the user's own environment, which Prefect's runner would not pass on."""
    is_cancelled = False
    command = [sys.executable, "-P", "-m", "shadowclone", "flow", "scheduled", str(run_id)]
    process = subprocess.Popen(
        command, cwd=paths.expand("."), env=paths.environ, stdin=subprocess.DEVNULL
    )
    try:
        while process.poll() is None and not is_cancelled and not stop.wait(_POLL_SECONDS / 2):
            state = client.read_flow_run(run_id).state
            is_cancelled = state is not None and (state.is_cancelling() or state.is_cancelled())
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_END)
        process.kill()
        process.wait()
    state = client.read_flow_run(run_id).state
    if is_cancelled:
        client.set_flow_run_state(run_id, Cancelled(), force=True)
    elif state is None or not state.is_final():
        ended: State = Crashed(
            message="Its command ended early. See the terminal of shadowclone ui."
        )
        client.set_flow_run_state(run_id, ended, force=True)
