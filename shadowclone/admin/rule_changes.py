"""Gathers the changes to rules that the user has not been told of."""

from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from shadowclone.core import notes
from shadowclone.core.user_files import is_blank
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.catching_up import HAND_EDIT
from shadowclone.models.decisions import Action, Decision
from shadowclone.models.revisions import Revision
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.omissions import Omitted, new_omissions


class RuleChange(NamedTuple):
    """What one revision did to one rule. The states are those of `Decision`."""

    id: str
    before: dict[str, Any] | None
    after: dict[str, Any]
    is_hidden: bool

    @property
    def was_active(self) -> bool:
        return self.before is not None and self.before["status"] == Status.ACTIVE

    @property
    def is_active(self) -> bool:
        return bool(self.after["status"] == Status.ACTIVE)

    @property
    def may_conflict(self) -> bool:
        """Whether agents now get something that they did not."""
        was = self.before or {}
        return self.is_active and any(
            was.get(k) != self.after[k] for k in ("status", "text", "scope")
        )

    @property
    def has_new_guard(self) -> bool:
        guard = self.after.get("guard")
        return bool(self.is_active and guard and guard != (self.before or {}).get("guard"))

    @property
    def is_rejection(self) -> bool:
        earlier = self.before and self.before["status"]
        return bool(self.after["status"] == Status.REJECTED != earlier)


class Untold(NamedTuple):
    """One revision, as far as it concerns rules."""

    id: int
    summary: str
    changes: list[RuleChange]
    files: list[Path]
    refilled: list[Path]
    """Those of the files that were empty or missing, and no longer are."""
    omitted: list[Omitted]
    """What an edit by hand added to them that is not delivered, and may be meant to be."""


def take_untold(workspace: Workspace) -> list[Untold]:
    """Return the revisions that wait to be told of, oldest first, and mark them as told."""
    query = select(Revision).where(Revision.untold, Revision.applied).order_by(Revision.id)
    with workspace.database.read() as session:
        found = [_untold(session, revision) for revision in session.scalars(query).all()]
    if found:
        with workspace.database.write() as session:
            told = Revision.id.in_([each.id for each in found])
            session.execute(update(Revision).where(told).values(untold=False))
        notes.remove(workspace.paths, notes.NEWS, notes.EDIT)
    return found


def leave_news_of_rejections(workspace: Workspace) -> None:
    """Have the next session say that an edit has rejected rules, since nobody is here to read."""
    untold = select(Revision.id).where(Revision.untold, Revision.applied)
    query = select(Decision.revision_id).filter_by(action=Action.REJECT)
    with workspace.database.read() as session:
        revisions = [*filter(None, session.scalars(query.where(Decision.revision_id.in_(untold))))]
    if revisions:
        facts = {"rules": [], "revisions": [], "rejected": len(revisions), "edit": max(revisions)}
        notes.leave(workspace.paths, notes.NEWS, notes.EDIT, **facts)


def _untold(session: Session, revision: Revision) -> Untold:
    changes: dict[str, RuleChange] = {}
    query = select(Decision, Rule.hidden).outerjoin(Rule, Rule.id == Decision.rule_id)
    query = query.where(Decision.revision_id == revision.id).order_by(Decision.id)
    for each, hidden in session.execute(query):
        first = RuleChange(each.rule_id, each.before, each.after, hidden is not False)
        changes[each.rule_id] = changes.get(each.rule_id, first)._replace(after=each.after)
    files = [Path(file.path) for file in revision.files]
    refilled = [
        Path(f.path) for f in revision.files if is_blank(f.before) and not is_blank(f.after)
    ]
    is_edit = revision.summary.startswith(HAND_EDIT)
    omitted = [e for f in revision.files if is_edit for e in new_omissions(Path(f.path), *f.sides)]
    return Untold(revision.id, revision.summary, list(changes.values()), files, refilled, omitted)
