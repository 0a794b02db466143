"""Finds what contradicts or repeats a rule: another rule, a guard, an instruction or a skill."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import select

from shadowclone.admin.conflicts.comparison import Comparison
from shadowclone.admin.conflicts.conflict import Conflict, Kind, Side
from shadowclone.admin.conflicts.documents import Documents
from shadowclone.admin.conflicts.guards import guard_conflicts
from shadowclone.admin.reach.folders import KnownFolders
from shadowclone.core.workspace import Workspace
from shadowclone.models.rules import Rule, Status

__all__ = ["Conflict", "Kind", "conflicts_of"]


def conflicts_of(
    workspace: Workspace, rule_ids: Collection[str] | None, folder: Path | None
) -> list[Conflict]:
    """Return the conflicts in which these active rules take part, or all if `rule_ids` is None.

    `folder` is the user's current one, whose instruction files count too. Nothing is changed.
    """
    query = select(Rule.text, Rule.scope, Rule.id).where(~Rule.hidden, Rule.status == Status.ACTIVE)
    with workspace.database.read() as session:
        rules = [Side(*row) for row in session.execute(query.order_by(Rule.created_at, Rule.id))]
    wanted = None if rule_ids is None else set(rule_ids)
    chosen = [rule for rule in rules if wanted is None or rule.rule_id in wanted]
    if not chosen:
        return []
    known = KnownFolders(workspace, folder)
    documents = Documents(workspace, known, None if wanted is None else {r.scope for r in chosen})
    found = [
        *Comparison(workspace.paths, known).conflicts(chosen, [*rules, *documents.lines]),
        *guard_conflicts(workspace, known, chosen, [*rules, *documents.lines]),
        *(documents.unread if wanted is None else ()),
    ]
    # A line that asks for what a guard forbids also goes against that guard's rule.
    guarded = {each.sides for each in found if each.kind == Kind.GUARD}
    return [each for each in found if each.kind == Kind.GUARD or each.sides not in guarded]
