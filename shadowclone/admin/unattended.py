"""What runs with nobody watching: only what has standing consent, and within a daily budget."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlalchemy import func, select

from shadowclone.core import notes
from shadowclone.core.errors import UserError, describe_fault
from shadowclone.core.storage import hidden_cause
from shadowclone.core.workspace import Workspace
from shadowclone.learn.mirror import active_ids
from shadowclone.models.revisions import Revision

if TYPE_CHECKING:
    from shadowclone.engine.budget import Budget
    from shadowclone.learn.distill.distillation import Distillation
    from shadowclone.skills.maintenance.run import Maintenance

LONGEST_SECONDS = 30 * 60


@contextmanager
def bounded() -> Iterator[None]:
    """The alarm kills the process, which every step survives and no child outlives."""
    signal.alarm(LONGEST_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


@contextmanager
def reporting(workspace: Workspace, job: str) -> Iterator[None]:
    """Nobody sees this run, so a fault goes to `doctor` and new rules to the next session."""
    fault = ""
    try:
        with making_news(workspace):
            yield
    except Exception as error:
        known = (
            error if isinstance(error, UserError) else hidden_cause(error, workspace.paths.state)
        )
        fault = str(known or describe_fault(error))
    notes.set_fault(workspace.paths, notes.UNATTENDED, job, fault)


@contextmanager
def making_news(workspace: Workspace) -> Iterator[None]:
    workspace.consent.policy.require("unattended")
    before, revision = active_ids(workspace), _latest_revision(workspace)
    try:
        yield
    finally:
        _leave_news(workspace, before, revision)


def daily_budget(workspace: Workspace, purpose: str) -> "Budget":
    from shadowclone.engine.budget import Budget, BudgetLimits

    options = workspace.settings.options.distill
    limits = BudgetLimits(options.daily_calls, options.daily_minutes, options.daily_usd)
    return Budget(workspace, limits, purpose, unattended=True)


def distill_unattended(workspace: Workspace, send: Callable[["Distillation"], int]) -> int:
    engine = workspace.consent.standing.distill
    if not engine:
        raise UserError("This needs standing consent. Run: shadowclone unattended enable --deep")
    from shadowclone.engine.standing_consent import standing_engine
    from shadowclone.learn.distill.distillation import start_distillation
    from shadowclone.learn.distill.lessons import take_lessons

    ended = dict(notes.read(workspace.paths, notes.ENDED))
    first = {note["session"] for note in ended.values()}
    chosen, budget = standing_engine(workspace, engine), daily_budget(workspace, "distill")
    with start_distillation(workspace, chosen, budget, first) as distillation:
        if not distillation.batches:
            return 0
        found = send(distillation)
        # What the user has declined in a run of their own goes on waiting for them.
        sent = {moment.key for batch in distillation.batches for moment in batch.moments.values()}
        take_lessons(workspace, sent)
    if distillation.trouble:
        raise UserError(distillation.trouble)
    return found


def maintain_unattended(workspace: Workspace, run: Callable[["Maintenance"], int]) -> int:
    standing = workspace.consent.standing
    if not standing.skills:
        raise UserError("This needs standing consent. Run: shadowclone unattended enable --skills")
    from shadowclone.engine.caller import Caller
    from shadowclone.engine.standing_consent import standing_engine
    from shadowclone.skills.library.actions import syncing
    from shadowclone.skills.maintenance.run import Maintenance

    with syncing(workspace, "Sync skills") as sync:
        sync.add_all()
    caller, withheld = None, set[str]()
    if standing.maintain:
        chosen = standing_engine(workspace, standing.maintain)
        caller = Caller(workspace, chosen, daily_budget(workspace, "skills"))
        withheld = chosen.withheld_rules(workspace)
    with workspace.lock("calls"):
        maintenance = Maintenance(workspace, caller, withheld)
        findings = run(maintenance) if maintenance.has_work else 0
    if caller and (trouble := caller.trouble(maintenance.outcomes)):
        raise UserError(trouble)
    if sync.conflicts or sync.problems:
        raise UserError("Some skills could not be synced. See why with: shadowclone skills sync")
    return findings


def _latest_revision(workspace: Workspace) -> int:
    with workspace.database.read() as session:
        return session.scalar(select(func.max(Revision.id))) or 0


def _leave_news(workspace: Workspace, before: set[str], revision: int) -> None:
    with workspace.database.read() as session:
        made = select(Revision.id).where(
            Revision.id > revision,
            Revision.summary.startswith("Learn") | (Revision.summary == "Distil"),
        )
        revisions = list(session.scalars(made))
    if revisions:
        learned = sorted(active_ids(workspace) - before)
        notes.leave(workspace.paths, notes.NEWS, rules=learned, revisions=revisions)
