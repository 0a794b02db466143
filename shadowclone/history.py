"""Shows revisions, and undoes them."""

from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from shadowclone.changes.files import holds
from shadowclone.changes.plan import Change, Plan
from shadowclone.changes.writer import reversal_of
from shadowclone.errors import UserError
from shadowclone.guidance.document import marks_in
from shadowclone.models.decisions import Decider, Decision
from shadowclone.models.revisions import Revision
from shadowclone.profile.decisions import Journal, check_reversible, decisions_in, reverse
from shadowclone.profile.editing import refresh
from shadowclone.schedule.control import change_schedule
from shadowclone.workspace import Workspace


def list_revisions(workspace: Workspace, last: int, number: int | None = None) -> list[Revision]:
    """The newest first, or just the one with that number."""
    query = select(Revision).where(Revision.applied).options(selectinload(Revision.files))
    query = query if number is None else query.filter_by(id=number)
    with workspace.database.read() as session:
        found = list(session.scalars(query.order_by(Revision.id.desc()).limit(last)))
    if number is not None and not found:
        raise UserError(f"There is no revision {number}. List them with: shadowclone history")
    return found


def changes_of(revision: Revision) -> list[Change]:
    return [Change(Path(file.path), file.before, file.after, file.mode) for file in revision.files]


def decisions_of(workspace: Workspace, number: int) -> list[Decision]:
    with workspace.database.read() as session:
        return decisions_in(session, number)


def undone_ids(session: Session) -> set[int]:
    undone: set[int] = set()
    query = select(Revision.id, Revision.undoes).order_by(Revision.id.desc())
    for number, target in session.execute(query):
        if target is not None and number not in undone:
            undone.add(target)
    return undone


def undo(workspace: Workspace, number: int | None, dry_run: bool = False) -> tuple[Plan, int]:
    """Return the plan, and the number of the revision that it reverses.

    Without a number, that is the latest that is neither an undo nor a mere consequence.
    """
    with workspace.changing() as writer:
        with workspace.database.read() as session:
            undone = undone_ids(session)
            own = select(Revision.id).where(~Revision.derived, Revision.undoes.is_(None))
            if number is None:
                number = max(set(session.scalars(own)) - undone, default=None)
        if number is None:
            raise UserError("There is nothing to undo. See: shadowclone history")
        if number in undone:
            raise UserError(f"Revision {number} is undone already. To redo it, undo its undo.")
        (revision,) = list_revisions(workspace, 1, number)
        plan = _reversed(revision)
        with workspace.database.read() as session:
            check_reversible(session, number)
        if not dry_run:
            restore = partial(_restore_rules, workspace, revision)
            apply = partial(writer.apply, plan, undoes=number, alongside=restore)
            if any(change.path.parent == workspace.paths.schedule.resolve() for change in plan):
                change_schedule(workspace.paths, apply)
            else:
                apply()
            refresh(workspace)
    return plan, number


def _restore_rules(workspace: Workspace, undone: Revision, session: Session, number: int) -> None:
    journal = Journal(session, workspace.clock())
    before, after = (
        {mark for side in sides for mark in marks_in(side or b"")}
        for sides in ([f.before for f in undone.files], [f.after for f in undone.files])
    )
    reverse(session, undone.id, sorted(after - before))
    journal.record(Decider.USER, undoing=number)


def _reversed(revision: Revision) -> Plan:
    plan = Plan(f"Undo {revision.id}: {revision.summary}")
    for change in map(reversal_of, reversed(revision.files)):
        path = change.path
        if not holds(path, change.before, change.old_mode):
            raise UserError(
                f"{path} has changed since revision {revision.id}, so nothing was undone. "
                f"To do it by hand, see: shadowclone history {revision.id}"
            )
        plan.add(change)
    return plan
