"""Forgets the rules that have no evidence here: those from a file, or from another machine."""

from collections.abc import Callable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.models.exchange import Import
from shadowclone.models.rules import Evidence, Provenance, Rule, Status
from shadowclone.profile.ids import id_for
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
            discard(rule)
        session.delete(row)
    for _, rule in doomed:
        rule.imported_from = rule.imported_from and kept.get(rule.id)
    session.execute(delete(Import).where(Import.rule_id.not_in(select(Rule.id))))
    return gone


def forget_received(session: Session, covers: Callable[[str], bool]) -> dict[str, str]:
    """Let go of what other machines have learned or imported for those scopes, likewise."""
    gone = {}
    for rule in session.scalars(select(Rule).where(Rule.received, ~Rule.hidden)).all():
        is_as_imported = rule.imported_elsewhere and rule.id == id_for(rule.scope, rule.text)
        is_users = rule.provenance == Provenance.DECLARED and not is_as_imported
        evidence = select(Evidence.id).filter_by(rule_id=rule.id).limit(1)
        if covers(rule.scope) and not is_users and session.scalar(evidence) is None:
            gone[rule.id] = rule.text
            discard(rule)
    return gone


def discard(rule: Rule) -> None:
    """Hide it. With no evidence, it is deleted once its bullet is out of the profile."""
    rule.status, rule.decided_at, rule.hidden = Status.CANDIDATE, None, True
    rule.proposed = rule.received = False
