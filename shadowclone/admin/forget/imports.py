"""Forgets what was imported from a source, or for a place."""

from collections.abc import Callable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.models.exchange import Import
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.passages import wording_of

IsForgotten = Callable[[Import, Rule], bool]


def forget_imports(session: Session, is_forgotten: IsForgotten) -> dict[str, str]:
    """Let go of each rule that only those passages gave, and return its text by its id.

    One that the user has reworded since is their own, and stays.
    """
    rows = session.execute(select(Import, Rule).join(Rule, Rule.id == Import.rule_id)).all()
    doomed = [(row, rule) for row, rule in rows if is_forgotten(row, rule)]
    kept = {rule.id: row.file for row, rule in rows if not is_forgotten(row, rule)}
    gone = {}
    for row, rule in doomed:
        triggers = (rule.trigger, None)
        is_unchanged = any(wording_of(rule.text, each) == row.wording for each in triggers)
        if rule.imported_from and is_unchanged and rule.id not in kept:
            gone[rule.id] = rule.text
            rule.status, rule.decided_at, rule.hidden = Status.CANDIDATE, None, True
            rule.proposed = rule.received = False
        session.delete(row)
    for _, rule in doomed:
        rule.imported_from = rule.imported_from and kept.get(rule.id)
    session.execute(delete(Import).where(Import.rule_id.not_in(select(Rule.id))))
    return gone
