"""Lists rules for the user: all of them, those that wait, and those shared between owners."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.learn.language.likeness import restates
from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.models.rules import Rule, Status
from shadowclone.scope import names


def list_rules(session: Session, status: Status | None = None) -> list[Rule]:
    """By status, and within one the most repeated first."""
    query = select(Rule).where(~Rule.hidden)
    rules = session.scalars(query.filter_by(status=status) if status else query)
    order = list(Status)
    return sorted(rules, key=lambda r: (order.index(Status(r.status)), -r.strength, r.id))


def shared_between_owners(session: Session) -> list[list[Rule]]:
    """Sets of like rules under several owners. They are only shown: the user decides."""
    catalogue = Catalogue()
    sets: dict[str, list[Rule]] = {}
    for rule in list_rules(session, Status.ACTIVE):
        if rule.scope == names.GLOBAL:
            continue
        meaning = meaning_of(rule.text)
        near = catalogue.near([names.GLOBAL], meaning)
        first = next((other for other, wording in near if restates(meaning, wording)), None)
        if first is None:
            catalogue.add(names.GLOBAL, rule, rule.text)
        sets.setdefault((first or rule).id, []).append(rule)
    return [
        like for like in sets.values() if len({names.owner_of(rule.scope) for rule in like}) > 1
    ]
