"""Evidence together with where and when it was said."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from shadowclone.learn.signals.force import Force
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.rules import Evidence
from shadowclone.scope import names


class Witness(NamedTuple):
    evidence: Evidence
    place: Place
    source: str
    session: str
    family: int

    @property
    def owner(self) -> str:
        return names.owner_of(self.place.scope)

    @property
    def scopes(self) -> list[str]:
        """Every name for where it was said: a rule may know the place only as a folder."""
        folders = filter(None, (self.place.root, self.place.start, self.place.folder))
        return list(dict.fromkeys([self.place.scope, *map(names.local, folders)]))


def witnesses(
    session: Session, *conditions: ColumnElement[bool], pending: bool = False
) -> list[Witness]:
    """The evidence that consent covers, oldest first."""
    query = (
        select(Evidence, Place, AgentSession.source, AgentSession.name, AgentSession.family)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(Place.visible, Evidence.pending == pending, *conditions)
        .where(
            (Evidence.force != Force.ECHO)
            | Evidence.quote.is_not(None)
            | Evidence.rule_id.is_not(None)
        )
        .order_by(Evidence.at, Evidence.digest, Evidence.event_key)
    )
    return [Witness(e, p, s, n, family or 0) for e, p, s, n, family in session.execute(query)]
