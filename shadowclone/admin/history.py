"""Lists revisions, and what each did to rules and files."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.redact.secrets import redact
from shadowclone.core.revisions.patch import decode_patch
from shadowclone.core.revisions.plan import Change
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.catching_up import HAND_EDIT, RESTORATION
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.decisions import Decision
from shadowclone.models.revisions import Revision, RevisionFile
from shadowclone.models.rules import Rule
from shadowclone.profile.decisions import decisions_in
from shadowclone.profile.first_release import bullets_by_lines
from shadowclone.profile.ids import ids_in
from shadowclone.profile.stored_bullets import BulletEraser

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


def diff_of(file: RevisionFile, name: str, aside: "SetAside") -> str:
    """Show what a revision did to a file. Of a file of the user's, that is our own lines alone."""
    if file.patch is None:
        before, after = (side and aside.hide(side) for side in file.sides)
        return masked_diff(replace(outline_of(file), before=before, after=after), name)
    old, new = ("/dev/null" if side is None else name for side in file.sides)
    patch = decode_patch(file.patch)
    patch.rewrite(aside.hide)
    body = redact("".join(f"{line}\n" for line in patch.diff_lines()))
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
    if HAND_EDIT in revision.summary or RESTORATION in revision.summary:
        return []
    before, after = (
        {
            bullet.id: bullet.text
            for file in revision.files
            if ids_in(file.sides[side] or b"")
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
        texts = {rule.text for rule in rules} - shown
        self.hide = BulletEraser(self.ids, texts, f"- {_SET_ASIDE}\n".encode())

    def text_of(self, rule_id: str, text: str) -> str:
        """Return a rule's text as it may be shown. One written by hand has not passed the gate."""
        return _SET_ASIDE if rule_id in self.ids else redact(text)


def decisions_of(database: Database, number: int) -> list[Decision]:
    with database.read() as session:
        return decisions_in(session, number)
