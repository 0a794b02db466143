"""Shows revisions, and undoes them."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from shadowclone.admin.schedule.control import change_schedule
from shadowclone.core.clock import Clock
from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.patch import decode_patch
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.revisions.writer import reversal_of
from shadowclone.core.text import as_plain_text
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.rules.evidence import count_evidence
from shadowclone.models.decisions import Decider, Decision
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.profile.decisions import Journal, check_reversible, decisions_in, reverse
from shadowclone.profile.markdown import marks_in
from shadowclone.profile.standings import Standings

_SET_ASIDE = "[set aside]"


def list_revisions(database: Database, last: int, number: int | None = None) -> list[Revision]:
    """Return the last revisions, newest first, or just the one with that number."""
    query = select(Revision).where(Revision.applied).options(selectinload(Revision.files))
    query = query if number is None else query.filter_by(id=number)
    with database.read() as session:
        found = list(session.scalars(query.order_by(Revision.id.desc()).limit(last)))
    if number is not None and not found:
        raise UserError(f"There is no revision {number}. List them with: shadowclone history")
    return found


def outline_of(file: RevisionFile) -> Change:
    """Return the change as it is stored, which for a file of the user's is without content."""
    is_guest = file.patch is not None
    return Change(Path(file.path), file.before, file.after, file.mode, 0, file.old_mode, is_guest)


def diff_of(file: RevisionFile, name: str) -> str:
    """Show what a revision did to a file. Of a file of the user's, that is our own lines alone."""
    if file.patch is None:
        return masked_diff(outline_of(file), name)
    old, new = ("/dev/null" if side is None else name for side in (file.before, file.after))
    body = redact("".join(f"{line}\n" for line in decode_patch(file.patch).diff_lines()))
    return f"--- {old}\n+++ {new}\n{body}" if body else f"Changed: {name}\n"


class SetAside:
    """The rules that an exclusion or withdrawn consent hides, which history must not show."""

    def __init__(self, workspace: Workspace) -> None:
        with suppress(UserError):  # History is needed most when a file is broken.
            if Standings(workspace.paths.standing, workspace.consent).unapplied:
                refresh(workspace)
        with workspace.database.read() as session:
            rules = session.execute(select(Rule.id, Rule.text, Rule.hidden)).all()
        self.ids = {rule.id for rule in rules if rule.hidden}
        shown = {rule.text for rule in rules if not rule.hidden}
        self._lines = {as_plain_text(rule.text) for rule in rules if rule.text not in shown}

    def text_of(self, rule_id: str, text: str) -> str:
        """Return a rule's text as it may be shown. One written by hand has not passed the gate."""
        return _SET_ASIDE if rule_id in self.ids else redact(text)

    def hide_in(self, diff: str) -> str:
        return "\n".join(
            f"{line[0]}- {_SET_ASIDE}"
            if marks_in(line.encode()) & self.ids or line[3:].strip() in self._lines
            else line
            for line in diff.split("\n")
        )


def decisions_of(database: Database, number: int) -> list[Decision]:
    with database.read() as session:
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
        (revision,) = list_revisions(workspace.database, 1, number)
        plan = _reversed(revision)
        with workspace.database.read() as session:
            check_reversible(session, number)
        if not dry_run:
            restore = partial(_restore_rules, workspace.clock, revision)
            apply = partial(writer.apply, plan, undoes=number, alongside=restore)
            if any(change.path.parent == workspace.paths.schedule.resolve() for change in plan):
                change_schedule(workspace.paths, apply)
            else:
                apply()
            refresh(workspace)
    return plan, number


def _restore_rules(clock: Clock, undone: Revision, session: Session, number: int) -> None:
    journal = Journal(session, clock())
    before, after = (
        {mark for side in sides for mark in marks_in(side or b"")}
        for sides in ([f.before for f in undone.files], [f.after for f in undone.files])
    )
    reverse(session, undone.id, sorted(after - before), count_evidence)
    journal.record(Decider.USER, undoing=number)


def _reversed(revision: Revision) -> Plan:
    plan = Plan(f"Undo {revision.id}: {revision.summary}")
    for file in reversed(revision.files):
        plan.add(reversal_of(file))
    return plan
