"""One unattended round of every flow that has consent."""

from contextlib import suppress

from filelock import FileLock, Timeout

from shadowclone.admin.schedule.times import note_run
from shadowclone.admin.unattended import (
    bounded,
    standing_checkup,
    standing_distillation,
    take_turn,
)
from shadowclone.core import notes
from shadowclone.core.config.consent import StandingConsent
from shadowclone.core.errors import UserError
from shadowclone.core.health import DISTILL, OBSERVE, SKILLS, SYNC, end_streak, read_health
from shadowclone.core.workspace import Workspace
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher, Starter
from shadowclone.transcripts.sources import ADAPTERS

_ROUNDS = 3


def catch_up(workspace: Workspace, is_tick: bool) -> bool:
    """Run what has standing consent, unless a worker is at it. Return whether all is well.

    `is_tick` says that the scheduler has started it, and neither a hook nor a person.
    """
    paths, flows = workspace.paths, list[str]()
    if not paths.state.is_dir():
        return True
    workspace.make_state_folder()
    if is_tick:
        note_run(paths, workspace.clock())
    with suppress(Timeout), FileLock(paths.locks / "worker", timeout=0.5), bounded():
        for _ in range(_ROUNDS):
            ended = dict(notes.read(paths, notes.ENDED))
            flows = _round(workspace, Starter.SESSION_END if ended else Starter.SCHEDULE)
            for path, note in notes.read(paths, notes.ENDED):
                if ended.get(path) == note:
                    path.unlink()
            if not any(notes.read(paths, notes.ENDED)):
                break
    return not any(read_health(paths, flow).failures for flow in flows)


def _round(workspace: Workspace, starter: Starter) -> list[str]:
    """Return the flows that were due."""
    launcher, standing, observes = Launcher(workspace, starter=starter), StandingConsent(), True
    with suppress(UserError):  # A config that cannot be read fails observe.
        standing = workspace.consent.standing
        is_for_more = standing.skills or standing.sync
        observes = not (is_for_more and workspace.consent.sources.isdisjoint(ADAPTERS))

    def distill(may_call: bool) -> None:
        if may_call:
            with standing_distillation(workspace, ModelOptions()) as distillation:
                # With nothing to send, a failure may still have left amendments to adopt.
                has_failed = read_health(workspace.paths, DISTILL).failures
                if distillation.has_work or (has_failed and distillation.is_idle):
                    launcher.distill(ModelOptions(), distillation)

    def maintain_skills(may_call: bool) -> None:
        options = ModelOptions() if standing.maintain and may_call else None
        with standing_checkup(workspace, options) as checkup:
            if checkup.has_work:
                launcher.maintain_skills(options, checkup)
            checkup.require_success()
            checkup.record_if_done()

    def sync(_may_call: bool) -> None:
        from shadowclone.exchange.sync.approval import standing_exchange

        with standing_exchange(workspace) as exchange:
            launcher.sync(exchange)

    turns = (
        (OBSERVE, observes, lambda _: launcher.observe()),
        (DISTILL, standing.distill, distill),
        (SYNC, standing.sync, sync),
        (SKILLS, standing.skills, maintain_skills),
    )
    due = {flow: work for flow, is_due, work in turns if is_due}
    if not observes:
        end_streak(workspace.paths, OBSERVE)
    for flow, work in due.items():
        take_turn(workspace, flow, starter, work)
    return list(due)
