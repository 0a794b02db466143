"""Records a flow's failure, and has the next agent session say when learning has stopped."""

import fcntl
from contextlib import suppress
from typing import TYPE_CHECKING

from shadowclone.core import notes
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import (
    CONSENT_CHANGED,
    NoStandingConsentError,
    StepError,
    UnsuccessfulError,
    UserError,
    describe_fault,
)
from shadowclone.core.health import (
    DISTILL,
    FLOWS,
    OBSERVE,
    SKILLS,
    SYNC,
    Health,
    config_stamp,
    read_health,
    write_health,
)
from shadowclone.core.storage import hidden_cause
from shadowclone.core.workspace import Workspace

if TYPE_CHECKING:  # An idle worker loads no engine.
    from shadowclone.engine.caller import Caller

_KILLED = "Its worker was killed, or did not finish within 30 minutes."
# One failure may be a laptop that woke without its network.
_RUNS_BEFORE_TELLING = 2
_WORK = {
    OBSERVE: "learning",
    DISTILL: "learning with a model",
    SKILLS: "maintaining skills",
    SYNC: "syncing your rules",
}


def record_failure(
    workspace: Workspace,
    flow: str,
    error: Exception,
    is_unattended: bool,
    caller: "Caller | None" = None,
) -> None:
    """Add to the flow's streak. `caller` is given if the run may have asked a model."""
    paths, now = workspace.paths, workspace.clock()
    known = error if isinstance(error, UserError) else hidden_cause(error, paths.state)
    fault = known.reason if known else str(error) if isinstance(error, StepError) else ""
    if isinstance(error, NoStandingConsentError) or fault == CONSENT_CHANGED:
        return  # The user has stopped it.
    health = read_health(paths, flow)
    health = _with_failure(health, now, fault or describe_fault(error), is_unattended)
    needs_user = known is not None and not isinstance(known, UnsuccessfulError)
    if caller and (caller.trouble or caller.has_failed_calls):
        health = health._replace(needs_model=True)
        if caller.budget.unattended and caller.answers:
            health = _as_paid(paths, health, now)
        _store(paths, flow, health, is_unattended, bool(caller.stop), detail=health.reason)
    else:
        _store(paths, flow, health, is_unattended, needs_user)


def record_kill(workspace: Workspace, flow: str) -> None:
    """Add to the streak a run whose worker was killed. It may have been waiting for a model."""
    paths, health = workspace.paths, read_health(workspace.paths, flow)
    began, health = health.started_at or 0, _with_kill(health)
    if flow == DISTILL or (flow == SKILLS and workspace.consent.standing.maintain):
        health = _as_paid(paths, health._replace(needs_model=True), began)
    _store(paths, flow, health, is_unattended=True, needs_user=False)


def by_hand(flow: str, with_model: bool = False) -> str:
    """Return the command that does a flow's work at a terminal."""
    command = "shadowclone " + {SKILLS: "skills maintain", SYNC: "sync"}.get(flow, "learn")
    return command + " --deep" * (with_model or flow == DISTILL)


def _as_paid(paths: Paths, health: Health, at: int) -> Health:
    paid = health.paid_runs + 1
    return health._replace(paid_runs=paid, paid_at=at, config_stamp=config_stamp(paths))


def _store(
    paths: Paths, flow: str, health: Health, is_unattended: bool, needs_user: bool, detail: str = ""
) -> None:
    """Write the health, and leave the news if this is when the work counts as stopped."""
    has_stopped = needs_user or health.failures >= _RUNS_BEFORE_TELLING
    if is_unattended and flow in _WORK and has_stopped and not health.is_told:
        warning = f"shadowclone has stopped {_WORK[flow]}. See: shadowclone status"
        notes.leave_warning(paths, flow, warning, detail=detail)
        health = health._replace(is_told=True)
    write_health(paths, flow, health)


def health_of_flows(paths: Paths) -> dict[str, Health]:
    """Return each flow's health, with the run of a worker that was killed among its failures."""
    with suppress(OSError), open(paths.locks / "worker") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return {flow: _with_kill(read_health(paths, flow)) for flow in FLOWS}
    return {flow: read_health(paths, flow) for flow in FLOWS}


def was_killed(health: Health) -> bool:
    """Return whether a worker began the flow and never ended. Ask only while no other lives."""
    return (health.started_at or 0) > (health.succeeded_at or 0)


def _with_kill(health: Health) -> Health:
    if not (health.started_at and was_killed(health)):
        return health
    return _with_failure(health, health.started_at, _KILLED, is_unattended=True)


def _with_failure(health: Health, at: int, reason: str, is_unattended: bool) -> Health:
    return health._replace(
        failures=health.failures + 1,
        failing_since=health.failing_since or at,
        reason=reason,
        is_unattended=health.is_unattended or is_unattended,
    )
