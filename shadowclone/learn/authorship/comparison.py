"""Compares new messages with the rest of the history, and with what the agents wrote."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

import msgspec
from sqlalchemy import Row, func, update
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import PROSE, Kind, Span, TextRef
from shadowclone.learn.authorship.composition import MessageContext, decode_context, encode_context
from shadowclone.learn.authorship.passages import Passage, passages_of
from shadowclone.learn.authorship.recurrence import HashedMessage, Tally, recurring_blocks
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.views import readable_events, visible_events

_PASSAGES = msgspec.msgpack.Decoder(tuple[int, list[Passage]])
_SHORTEST_ECHO = 120
_SHORTEST_ECHOED_SENTENCE = 25
_REPLIES_COMPARED = 3
_CHUNK = 500


def compare_messages(session: Session) -> None:
    """Store each message's context: its recurring blocks, and what it repeats from an agent.

    A message whose context has changed is marked to be judged again.
    """
    facts = (Event.id, AgentSession.family, Event.at, Event.passages, Event.context, Place.scope)
    listed = visible_events(*facts).where(Event.passages.is_not(None))
    if not session.execute(listed.where(Event.context.is_(None)).limit(1)).first():
        return
    rows = session.execute(listed.order_by(Event.at, Event.id)).all()
    messages = [
        HashedMessage(row.id, row.family, row.at, *_PASSAGES.decode(row.passages)) for row in rows
    ]
    blocks = recurring_blocks(messages, _tallies(session))
    new = [(row, each) for row, each in zip(rows, messages, strict=True) if row.context is None]
    echoed = _echoes(session, new)
    same, changed = [], []
    for row in rows:
        known = decode_context(row.context).echoed
        context = encode_context(MessageContext(echoed.get(row.id, known), blocks.get(row.id, [])))
        if context != (row.context or b""):
            changed.append({"id": row.id, "context": context, "signal": None})
        elif row.context is None:
            same.append({"id": row.id, "context": context})
    session.execute(update(Event), same)
    session.execute(update(Event), changed)


def _tallies(session: Session) -> dict[int, Tally]:
    query = visible_events(AgentSession.family, func.min(Event.at), func.count())
    typed = query.where(Event.kind.in_([Kind.PROMPT, Kind.NOTE])).group_by(AgentSession.family)
    found = {family: Tally(at, count) for family, at, count in session.execute(typed)}
    return defaultdict(lambda: Tally(0, 0), found)


def _echoes(
    session: Session, new: list[tuple[Row[*tuple[Any, ...]], HashedMessage]]
) -> dict[int, list[int]]:
    """Return the passages of each message that stood in one of the agents' last few replies."""
    long = [(row, m) for row, m in new if sum(each.size for each in m.passages) >= _SHORTEST_ECHO]
    replies = _replies(session) if long else {}
    echoed = {}
    for start in range(0, len(long), _CHUNK):
        before = {}
        for row, _ in long[start : start + _CHUNK]:
            here = replies.get(row.scope, [])
            end = bisect_right(here, row.at, key=lambda reply: reply[0])
            before[row.id] = [ref for _, ref in here[max(end - _REPLIES_COMPARED, 0) : end]]
        refs = list({ref for each in before.values() for ref in each})
        written = {
            ref: {passage.whole for *_, passage in passages_of(text or "")}
            for ref, text in zip(refs, resolve_redacted(refs), strict=True)
        }
        for row, message in long[start : start + _CHUNK]:
            theirs = set[int]().union(*(written[ref] for ref in before[row.id]))
            same = [each for each in message.passages if each.whole in theirs]
            sizes = (each.size for each in same if each.size >= _SHORTEST_ECHOED_SENTENCE)
            if sum(sizes) >= _SHORTEST_ECHO:
                echoed[row.id] = [each.whole for each in same]
    return echoed


def _replies(session: Session) -> dict[str, list[tuple[int, TextRef]]]:
    """Return pointers to the agents' replies in each scope, by when the user had seen them."""
    lead = (Event.lead_offset, Event.lead_length, Event.lead_checksum)
    closing = (Transcript.closing_offset, Transcript.closing_length, Transcript.closing_checksum)
    leads = readable_events(Place.scope, Event.at, *lead).where(lead[0].is_not(None))
    # A reply to the last message must not count as written before that message.
    closings = (
        readable_events(Place.scope, func.max(Event.at) + 1, *closing)
        .where(closing[0].is_not(None), Event.kind != Kind.COMMAND)
        .group_by(Transcript.id)
    )
    replies: dict[str, dict[TextRef, int]] = defaultdict(dict)
    for query in (closings, leads.order_by(Event.at.desc())):
        for row in session.execute(query):
            replies[row.scope][TextRef(row.source, row.path, Span(*row[2:5]), PROSE)] = row[1]
    return {scope: sorted((at, ref) for ref, at in each.items()) for scope, each in replies.items()}
