"""Keeps each flow's health: its last success, and the failures since.

It is kept in files, so that it can be written while the database is what fails, and read by a hook.
"""

from typing import NamedTuple

from shadowclone.core import notes
from shadowclone.core.clock import HOUR
from shadowclone.core.config.paths import Paths

OBSERVE, DISTILL, SKILLS, SYNC = "observe", "distill", "maintain-skills", "sync"
UNATTENDED_FLOWS = (OBSERVE, DISTILL, SKILLS, SYNC)
FLOWS = (*UNATTENDED_FLOWS, "dispatch", "evaluate")

RUNS_BEFORE_PAUSE = 3
PAUSE = 8 * HOUR

# A scheduler starts a run some seconds early or late, which must not cost a further interval.
_SLACK = HOUR // 6
_IN_FIRST_RELEASE = {OBSERVE: "learn", DISTILL: "distill", SKILLS: "skills"}


class Health(NamedTuple):
    succeeded_at: int | None = None
    failures: int = 0
    """How many runs have failed since."""
    failing_since: int | None = None
    reason: str = ""
    is_unattended: bool = False
    """Whether any of those runs had nobody watching."""
    needs_model: bool = False
    """Whether a model has failed, so that only an answer from one ends the streak."""
    paid_runs: int = 0
    """The unattended ones that spent calls."""
    paid_at: int = 0
    config_stamp: int = 0
    """The config as it was then."""
    is_told: bool = False
    started_at: int | None = None
    """Set while a worker is at it. If no worker lives, it was killed."""

    def paused_until(self, paths: Paths, now: int) -> int | None:
        """Return when an unattended run may call the model again, or None if it may now."""
        until = self.paid_at + PAUSE - _SLACK
        is_paused = self.paid_runs >= RUNS_BEFORE_PAUSE and self.paid_at <= now < until
        # The user may have mended it.
        return until if is_paused and self.config_stamp == config_stamp(paths) else None


def read_health(paths: Paths, flow: str) -> Health:
    if stored := notes.find(paths, notes.HEALTH, flow):
        return Health(**{key: stored[key] for key in Health._fields if key in stored})
    if fault := notes.find(paths, notes.FAULT, _fault_name(flow)):
        is_models = flow == DISTILL
        return Health(None, 1, fault["at"], fault["fault"], True, is_models)
    return Health()


def write_health(paths: Paths, flow: str, health: Health) -> None:
    notes.leave(paths, notes.HEALTH, flow, **health._asdict())
    notes.remove(paths, notes.FAULT, _fault_name(flow))
    if not health.failures:
        notes.remove(paths, notes.NEWS, flow)


def record_success(paths: Paths, flow: str, now: int) -> None:
    write_health(paths, flow, Health(now, started_at=read_health(paths, flow).started_at))


def end_streak(paths: Paths, flow: str) -> None:
    """Forget the failures of work that is no longer there to be done. That is no success."""
    if (health := read_health(paths, flow)).failures:
        write_health(paths, flow, Health(health.succeeded_at, started_at=health.started_at))


def forget_reasons(paths: Paths) -> None:
    """Delete every stored reason for a failure, since one may name a place. The counts stay."""
    for flow in FLOWS:
        if (health := read_health(paths, flow)).failures:
            write_health(paths, flow, health._replace(reason="", is_told=False))
            notes.remove(paths, notes.NEWS, flow)
    for log in (paths.worker_log, paths.older_worker_log):
        log.unlink(missing_ok=True)


def config_stamp(paths: Paths) -> int:
    return paths.config.stat().st_mtime_ns if paths.config.exists() else 0


def _fault_name(flow: str) -> str:
    """Return the name under which the first release noted the flow's latest failure."""
    return notes.file_name(notes.UNATTENDED, _IN_FIRST_RELEASE.get(flow, flow))
