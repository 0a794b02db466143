"""Evidence together with where and when it was said."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.learn.habits.asks import UNNAMED
from shadowclone.learn.habits.commands import topic_run_by
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.rules import Evidence

IS_VISIBLE = Evidence.place_id.in_(select(Place.id).where(Place.visible))
IS_GONE = ~IS_VISIBLE | Evidence.withdrawn

_SHARED = 0.6


class Witness(NamedTuple):
    """One piece of evidence, with the place and session in which it was said."""

    evidence: Evidence
    place: Place
    source: str
    session: str
    family: int

    @property
    def owner(self) -> str:
        return self.place.owner

    @property
    def scopes(self) -> list[str]:
        """Every name for where it was said: a rule may know the place only as a folder."""
        folders = filter(None, (self.place.root, self.place.start, self.place.folder))
        return list(dict.fromkeys([self.place.scope, *map(names.local, folders)]))

    @property
    def turn(self) -> tuple[int, int]:
        """Its place in the order in which things were said, which a wrong date cannot advance."""
        at, likely_at = self.evidence.at, self.evidence.likely_at
        return (at if likely_at is None else likely_at), at

    @property
    def topic(self) -> str | None:
        topic, command = self.evidence.topic, self.evidence.seen_command
        return topic_run_by(command) if topic == UNNAMED and command else topic


def witnesses(
    session: Session,
    *conditions: ColumnElement[bool],
    pending: bool = False,
    withdrawn: bool = False,
) -> list[Witness]:
    """Return the evidence that consent covers, oldest first.

    `withdrawn` adds what is withdrawn. `pending` selects instead the observations with no rule.
    """
    query = (
        select(Evidence, Place, AgentSession.source, AgentSession.name, AgentSession.family)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(Place.visible, Evidence.pending == pending, *conditions)
        .where(
            (Evidence.force != Firmness.ECHO)
            | Evidence.quote.is_not(None)
            | Evidence.rule_id.is_not(None),
            Evidence.topic.is_distinct_from(UNNAMED) | Evidence.seen_command.is_not(None),
        )
        .order_by(Evidence.at, Evidence.digest, Evidence.event_key)
    )
    query = query if withdrawn else query.where(~Evidence.withdrawn)
    found = [Witness(e, p, s, n, family or 0) for e, p, s, n, family in session.execute(query)]
    return sorted(found, key=lambda witness: witness.turn)


def standing(group: list[Witness]) -> list[Witness]:
    """Return the evidence that has not been withdrawn."""
    return [witness for witness in group if not witness.evidence.withdrawn]


def evidence_of(session: Session, rule_id: str) -> list[Witness]:
    """Return what a rule rests on, or else what it rested on before that was withdrawn."""
    group = witnesses(session, Evidence.rule_id == rule_id, withdrawn=True)
    group = group or witnesses(session, Evidence.former_rule_id == rule_id)
    return once_each(standing(group) or group)


def once_each(group: list[Witness]) -> list[Witness]:
    """Leave out what only repeats a model's quote of the same message."""
    observed = {w.evidence.event_key: w for w in reversed(group) if w.evidence.wording}
    return [w for w in group if observed.get(w.evidence.event_key, w) is w]


def is_same_quote(one: str | None, other: str | None) -> bool:
    """Return whether two quotes are the same words, though one may begin or end a little later."""
    short, long = sorted((bare(one), bare(other)), key=len)
    return bool(short) and short in long and len(short) >= _SHARED * len(long)


def bare(quote: str | None) -> str:
    return "".join(filter(str.isalnum, (quote or "").casefold()))


def count_evidence(session: Session, rule_id: str) -> int:
    return len(witnesses(session, Evidence.rule_id == rule_id))
