"""Lists signals with their whole text, which is fetched through the gate and never stored."""

from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.agents.protocols.events import Kind
from shadowclone.core.database import Database
from shadowclone.learn.authorship.composition import composition_of
from shadowclone.learn.signals.assess import OTHER
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.views import readable_events, ref_of

_CHUNK = 2000


class Signal(NamedTuple):
    """An event at which the user steered, with its redacted text."""

    source: str
    session: str
    kind: str
    score: float
    text: str
    """Empty for an interruption, or for a refusal that came with no words."""
    scope: str
    at: int
    set_aside: str | None
    """Why some or all of the text is not the user's own."""
    own_words: str


def list_signals(database: Database, everything: bool, last: int | None) -> Iterator[Signal]:
    """Yield the signals, oldest first, leaving out those whose transcript has been deleted.

    `everything` adds the messages that did not steer, and `last` keeps only the newest so many.
    """
    query = readable_events(AgentSession.name, Event.signal, Event.score, Place.scope, Event.at)
    query = query.add_columns(Event.aside, Event.sent_by, Event.context)
    typed = Event.part.is_not(None) & (Event.kind != Kind.COMMAND) & Event.signal.is_not(None)
    query = query.where((Event.signal != OTHER) | typed if everything else Event.signal != OTHER)
    order = (Event.at, AgentSession.name, Event.offset, Event.part)
    with database.read() as session:
        rows = session.execute(query.order_by(*(each.desc() for each in order)).limit(last)).all()
    rows = rows[::-1]
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK]
        texts = iter(resolve_redacted([ref_of(row) for row in chunk if row.part is not None]))
        for row in chunk:
            text = "" if row.part is None else next(texts)
            if text is not None:
                score = 1.0 if row.score is None else row.score
                own = composition_of(text, row.sent_by, row.context).words() if row.aside else text
                facts = (row.source, row.name, row.signal, score, text, row.scope, row.at)
                yield Signal(*facts, row.aside, own)
