"""Keeps the changes that a consolidation proposes, for as long as what they rest on stands."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.learn.rules.basis import evidence_in
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.models.index import Place
from shadowclone.models.rules import Amendment, Evidence, Rule


def waiting_amendments(session: Session) -> list[Amendment]:
    """Discard the amendments that consent or the user has overtaken, and return the others."""
    amendments = session.scalars(select(Amendment).order_by(Amendment.id)).all()
    overtaken = [each for each in amendments if not _stands(session, each)]
    discard_amendments(session, overtaken)
    return [each for each in amendments if each not in overtaken]


def discard_amendments(session: Session, amendments: Iterable[Amendment]) -> None:
    """Delete them, and leave what they covered to the next consolidation."""
    for amendment in amendments:
        for evidence in evidence_in(session, amendment.basis):
            evidence.considered = False
        session.delete(amendment)


def _stands(session: Session, amendment: Amendment) -> bool:
    places = select(Place.id).where(Place.visible, Place.owner == amendment.owner)
    said = evidence_in(session, amendment.basis, Evidence.place_id.in_(places), ~Evidence.withdrawn)
    rules = [(session.get(Rule, key), decided_at) for key, decided_at in amendment.rules.items()]
    return len(said) == len(amendment.basis) and all(
        rule and not (rule.hidden or is_merged(rule)) and rule.decided_at == decided_at
        for rule, decided_at in rules
    )
