"""Shows revisions, and undoes them."""

from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from shadowclone.admin.schedule.control import change_schedule
from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.files import holds
from shadowclone.core.revisions.patch import decode_patch
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.revisions.writer import reversal_of
from shadowclone.core.storage import read_only
from shadowclone.core.text import escape_prose
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.catching_up import HAND_EDIT, UPGRADE
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.rules.evidence import count_evidence
from shadowclone.models.decisions import Decider, Decision
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.profile.decisions import Journal, check_reversible, decisions_in, reverse
from shadowclone.profile.files import note_files_as_seen, real_paths
from shadowclone.profile.first_release import bullets_by_lines
from shadowclone.profile.ids import ids_in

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


def take_in_what_is_readable(workspace: Workspace) -> UserError | None:
    """Record any edit by hand. Return what prevents it, since history must work even then."""
    try:
        refresh(workspace)
    except UserError as error:
        return error
    return None


def rules_changed_in(revision: Revision) -> list[tuple[str, str, str]]:
    """Return the action, id and text for each bullet that a revision wrote or took out.

    The first release recorded no decisions, so this is all that is known of its revisions.
    """
    before, after = (
        {
            bullet.id: bullet.text
            for file in revision.files
            for bullet in bullets_by_lines((file.sides[side] or b"").decode(errors="replace"))
            if bullet.id
        }
        for side in (0, 1)
    )
    written = [("write", key, text) for key, text in after.items() if before.get(key) != text]
    return written + [("remove", key, text) for key, text in before.items() if key not in after]


class SetAside:
    """The rules that an exclusion or withdrawn consent hides, which history must not show."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace.database.read() as session:
            rules = session.execute(select(Rule.id, Rule.text, Rule.hidden)).all()
        self.ids = {rule.id for rule in rules if rule.hidden}
        shown = {rule.text for rule in rules if not rule.hidden}
        self._lines = {escape_prose(rule.text) for rule in rules if rule.text not in shown}

    def text_of(self, rule_id: str, text: str) -> str:
        """Return a rule's text as it may be shown. One written by hand has not passed the gate."""
        return _SET_ASIDE if rule_id in self.ids else redact(text)

    def hide_in(self, diff: str) -> str:
        return "\n".join(
            f"{line[0]}- {_SET_ASIDE}"
            if ids_in(line.encode()) & self.ids or line[3:].strip() in self._lines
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
        last_known = _latest(workspace.database)
        fault = take_in_what_is_readable(workspace)
        if number is None and (number := _latest(workspace.database)) != last_known:
            _refuse_to_guess(workspace, number or 0, last_known)
        if number is None:
            raise UserError("There is nothing to undo. See: shadowclone history")
        (revision,) = list_revisions(workspace.database, 1, number)
        if revision.summary == UPGRADE:
            raise UserError("The upgrade cannot be undone. Edit the profile to change a rule.")
        with workspace.database.read() as session:
            if number in undone_ids(session):
                raise UserError(f"Revision {number} is undone already. To redo it, undo its undo.")
            has_decisions = bool(decisions_in(session, number))
            if fault and has_decisions:
                raise fault
            own = real_paths(session, workspace.paths.profile) if has_decisions else None
            plan, restored = _reversed(revision, own)
            check_reversible(session, number)
        if not dry_run:
            restore = partial(_restore_rules, workspace, revision.id, restored)
            apply = partial(writer.apply, plan, undoes=number, alongside=restore)
            if any(change.path.parent == workspace.paths.schedule.resolve() for change in plan):
                change_schedule(workspace.paths, apply)
            else:
                apply()
            refresh(workspace, "Write the profile after an undo")
    return plan, number


def _latest(database: Database) -> int | None:
    """Return the latest revision that is neither undone, nor an undo, nor a mere consequence."""
    own = select(Revision.id).where(~Revision.derived, Revision.undoes.is_(None))
    with database.read() as session:
        return max(set(session.scalars(own)) - undone_ids(session), default=None)


def _refuse_to_guess(workspace: Workspace, number: int, earlier: int | None) -> None:
    """Raise if `undo` would take back words that the user typed, and may not have meant it to."""
    (revision,) = list_revisions(workspace.database, 1, number)
    sides = (((side or b"").splitlines() for side in file.sides) for file in revision.files)
    is_deletion = all(set(before) >= set(after) for before, after in sides)
    if earlier and revision.summary.startswith(HAND_EDIT) and not is_deletion:
        raise UserError(
            "You have edited the profile since the last command, so nothing was undone. To undo "
            f"your edit: shadowclone undo {number}. For the command: shadowclone undo {earlier}"
        )


def _restore_rules(
    workspace: Workspace, undone: int, files: list[RevisionFile], session: Session, number: int
) -> None:
    journal = Journal(session, workspace.clock())
    before, after = ({key for f in files for key in ids_in(f.sides[n] or b"")} for n in (0, 1))
    reverse(session, undone, sorted(after - before), count_evidence)
    journal.record(Decider.USER, undoing=number)
    note_files_as_seen(session, workspace.paths.profile, {Path(file.path) for file in files})


def _reversed(revision: Revision, own: list[Path] | None) -> tuple[Plan, list[RevisionFile]]:
    """Return the plan that undoes a revision, and the files that it puts back.

    Profile files, which lie at or below `own`, may have changed since. They are then left out, and
    follow the rules as those are restored, so that every later edit stays.
    """
    plan, files = Plan(f"Undo {revision.id}: {revision.summary}"), revision.files
    profile = [f for f in files if any(map(Path(f.path).is_relative_to, own or ()))]
    if not all(holds(Path(file.path), file.after, None) for file in profile):
        files = [file for file in files if file not in profile]
        if problem := next(filter(None, (read_only(Path(f.path)) for f in profile)), None):
            raise problem
    for file in reversed(files):
        plan.add(reversal_of(file))
    return plan, files
