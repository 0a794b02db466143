"""Makes a fork count once: one copy of each event, and one family for a session and its forks."""

from itertools import groupby

from sqlalchemy import bindparam, select, text, update
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.pairing import FORK_OF, HISTORY
from shadowclone.core.config.consent import Consent
from shadowclone.models.index import AgentSession, Event
from shadowclone.transcripts.index.evidence import follow_events
from shadowclone.transcripts.index.prompt_histories import REPEATS

# Of several copies the original comes first: one that is allowed and can still be read, outside
# a prompt history, in a session that names no parent, then the earliest, then the one whose
# transcript ends first.
_COPIES = text("""
WITH shared AS MATERIALIZED (
    SELECT * FROM events
    WHERE "key" IN (SELECT "key" FROM events GROUP BY "key" HAVING count(*) > 1)
), ends AS MATERIALIZED (
    SELECT transcript_id, max(at) AS at FROM events
    WHERE transcript_id IN (SELECT transcript_id FROM shared) GROUP BY transcript_id
)
SELECT e."key", e.id, p.session_id FROM shared e
JOIN ends USING (transcript_id)
JOIN transcripts t ON t.id = e.transcript_id
JOIN places p ON p.id = e.place_id
JOIN sessions s ON s.id = p.session_id
ORDER BY e."key", t.source NOT IN :allowed, t.present DESC, t.name LIKE :history,
    s.parent IS NOT NULL, e.at, ends.at, s.name, t.name""").bindparams(
    bindparam("allowed", expanding=True), history=f"{HISTORY}%"
)
_NAMESAKES = text("""
SELECT one.id, other.id FROM sessions one
JOIN sessions other ON other.source = :transcripts AND other.name = one.name
WHERE one.source = :history""")
_PARENTS = text("""
SELECT child.id, coalesce(parent.id, min(child.id) OVER (PARTITION BY child.source, child.parent))
FROM sessions child
LEFT JOIN sessions parent
    ON parent.source = child.source AND parent.name = replace(child.parent, :fork_of, '')
WHERE child.parent IS NOT NULL""").bindparams(fork_of=FORK_OF)


def settle_forks(session: Session, consent: Consent) -> None:
    """Mark all but one of each repeated event as copies, and group sessions into families."""
    families = dict(session.execute(select(AgentSession.id, AgentSession.family)).all())
    # Earlier links are kept, since the transcripts that showed them may have gone.
    leaders = {member: family or member for member, family in families.items()}

    def leader_of(member: int) -> int:
        while leaders[member] != member:
            leaders[member] = leaders[leaders[member]]
            member = leaders[member]
        return member

    def join(one: int, other: int) -> None:
        first, second = sorted((leader_of(one), leader_of(other)))
        leaders[second] = first

    copies = []
    shared = session.execute(_COPIES, {"allowed": sorted(consent.sources)}).all()
    for _, group in groupby(shared, lambda row: row[0]):
        original, *others = group
        for other in others:
            copies.append({"id": other.id, "is_copy": True})
            join(original.session_id, other.session_id)
    for child, parent in session.execute(_PARENTS):
        join(child, parent)
    for history, transcripts in REPEATS.items():
        for one, other in session.execute(
            _NAMESAKES, {"history": history, "transcripts": transcripts}
        ):
            join(one, other)

    session.execute(update(Event).where(Event.is_copy).values(is_copy=False))
    session.execute(update(Event), copies)
    changed = [
        {"id": member, "family": leader_of(member)}
        for member, family in families.items()
        if leader_of(member) != family
    ]
    session.execute(update(AgentSession), changed)
    follow_events(session)
