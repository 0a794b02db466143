"""Finds what contradicts or repeats a rule: another rule, a guard, an instruction or a skill."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import select

from shadowclone.admin.conflicts.comparison import Comparison
from shadowclone.admin.conflicts.conflict import Conflict, Kind, Side
from shadowclone.admin.conflicts.documents import Documents
from shadowclone.admin.conflicts.guards import guard_conflicts, guards_on, may_break
from shadowclone.admin.reach.folders import KnownFolders
from shadowclone.core.workspace import Workspace
from shadowclone.models.exchange import Import
from shadowclone.models.rules import Rule
from shadowclone.profile.language.relations import may_bear_on
from shadowclone.profile.rules import IN_PROFILE
from shadowclone.profile.trigger_lines import patterns_in

__all__ = ["Conflict", "Kind", "conflicts_of"]


def conflicts_of(
    workspace: Workspace, rule_ids: Collection[str] | None, folder: Path | None
) -> list[Conflict]:
    """Return the conflicts in which these active rules take part, or all if `rule_ids` is None.

    `folder` is the user's current one, whose instruction files count too. Nothing is changed.
    """
    query = select(Rule.text, Rule.scope, Rule.id, Rule.trigger).where(IN_PROFILE)
    with workspace.database.read() as session:
        rows = session.execute(query.order_by(Rule.created_at, Rule.id))
        rules = [Side(*row[:3], moments=patterns_in(row.trigger)) for row in rows]
        imported = set(session.scalars(select(Import.rule_id)))
    wanted = None if rule_ids is None else set(rule_ids)
    chosen = [rule for rule in rules if wanted is None or rule.rule_id in wanted]
    if not chosen:
        return []
    known, guards = KnownFolders(workspace, folder), guards_on(workspace)

    def is_worth_parsing(text: str) -> bool:
        return wanted is None or any(
            may_bear_on(rule.text, [text])[0]
            or (rule.rule_id in guards and may_break(guards[rule.rule_id], text))
            for rule in chosen
        )

    scopes = None if wanted is None else {rule.scope for rule in chosen}
    documents = Documents(workspace, known, scopes, is_worth_parsing)
    found = [
        *Comparison(workspace.paths, known, guards).conflicts(chosen, [*rules, *documents.lines]),
        *guard_conflicts(workspace, known, guards, chosen, [*rules, *documents.lines]),
        *(documents.unread if wanted is None else ()),
    ]
    # The file that a rule came from is meant to say the same, and no agent gets it twice.
    found = [
        each
        for each in found
        if each.kind != Kind.REPEATED_INSTRUCTION or imported.isdisjoint(each.rule_ids)
    ]
    # A line that asks for what a guard forbids also goes against that guard's rule.
    guarded = {each.sides for each in found if each.kind == Kind.GUARD}
    return [each for each in found if each.kind == Kind.GUARD or each.sides not in guarded]
