"""Fetches the quotes of evidence that was kept only as a hash (an echo), once it has recurred."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import distinct, func, select
from sqlalchemy.orm import Session

from shadowclone.learn.signals.batches import Unjudged, judge_batch
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.models.rules import Evidence
from shadowclone.transcripts.index.views import readable_events, ref_of

_SESSIONS_TO_QUOTE = 2
_CHUNK = 2000


def quote_recurring_echoes(session: Session) -> None:
    """Store the quote of each echo that has been said in two or more sessions of one owner."""
    is_bare = (Evidence.force == Firmness.ECHO) & Evidence.quote.is_(None)
    visible = (
        select(Evidence, Place.owner, AgentSession.family)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(Place.visible, ~Evidence.withdrawn)
    )
    recurring = (
        visible.with_only_columns(Evidence.digest)
        .group_by(Evidence.digest)
        .having(func.max(is_bare), func.count(distinct(AgentSession.family)) >= _SESSIONS_TO_QUOTE)
    )
    groups: dict[tuple[str, int], dict[Evidence, int | None]] = defaultdict(dict)
    for echo, owner, family in session.execute(visible.where(Evidence.digest.in_(recurring))):
        groups[owner, echo.digest][echo] = family
    recurred = [list(g) for g in groups.values() if len(set(g.values())) >= _SESSIONS_TO_QUOTE]
    found = words_of(session, [each for group in recurred for each in group if each.quote is None])
    for group in recurred:
        if any(each.quote or each.id in found for each in group):
            for echo in group:
                # One whose transcript has gone still counts, and has no words to show.
                echo.quote = echo.quote or found.get(echo.id, "")
    session.flush()


def words_of(session: Session, evidence: Sequence[Evidence]) -> dict[int, str]:
    """Return the clause behind each piece of evidence, by id, if a visible transcript has it."""
    said: dict[tuple[int, int], str] = {}
    keys = sorted({each.event_key for each in evidence})
    for start in range(0, len(keys), _CHUNK):
        query = readable_events(Event.key, Event.sent_by, Event.context)
        rows = session.execute(query.where(Event.key.in_(keys[start : start + _CHUNK]))).all()
        batch = [Unjudged(ref_of(row), row.sent_by, row.context) for row in rows]
        for row, judgement in zip(rows, judge_batch(batch), strict=True):
            for statement in judgement.assessment.statements if judgement else ():
                said[row.key, statement.digest] = statement.text
    return {e.id: said[e.event_key, e.digest] for e in evidence if (e.event_key, e.digest) in said}
