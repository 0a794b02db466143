"""Keeps the outcome of judging: a kind and score on each event, and evidence for rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.pairing import HISTORY
from shadowclone.agents.protocols.events import Kind, Span, TextRef
from shadowclone.core.text import one_line
from shadowclone.learn.signals.assess import PREFERENCE
from shadowclone.learn.signals.batches import Judgement, Unjudged
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.learn.signals.statements import Statement
from shadowclone.learn.version import VERSION
from shadowclone.models.index import Event, Transcript
from shadowclone.models.rules import Evidence
from shadowclone.transcripts.index.views import readable_events

_BATCH_MESSAGES = 2500
_BATCH_BYTES = 32 * 1024 * 1024
_CLOCK_SKEW_MS = 5 * 60_000
_SAVE = """
UPDATE events SET signal = ?, score = ?, aside = ?, composed = ?, passages = ? WHERE id = ?"""


class IndexedMessage(NamedTuple):
    """The facts about a message's event that are needed to store its judgement."""

    id: int
    key: int
    place_id: int
    at: int
    kind: str
    likely_at: int | None = None
    is_abridged: bool = False
    """Whether it is from a prompt history, which leaves out what was pasted."""


def unjudged_batches(session: Session, now: int) -> list[list[tuple[IndexedMessage, Unjudged]]]:
    """Return the readable messages that have not been judged, in batches of bounded size."""
    is_abridged = Transcript.name.startswith(HISTORY)
    facts = (Event.id, Event.key, Event.place_id, Event.at, is_abridged)
    query = readable_events(*facts, Event.sent_by, Event.context)
    query = query.where(Event.signal.is_(None)).order_by(Event.transcript_id)
    batches: list[list[tuple[IndexedMessage, Unjudged]]] = []
    size, latest = 0, now + _CLOCK_SKEW_MS
    judged = select(func.max(Event.at)).where(Event.score.is_not(None), Event.at <= latest)
    judged_until = cache(lambda: session.scalar(judged) or 0)
    # Unpacked, since reading a row's fields by name cost more than the query.
    for row in session.connection().execute(query):
        event_id, key, place_id, at, abridged, sent_by, context, *pointer = row
        source, path, offset, length, checksum, part, kind = pointer
        if not batches or len(batches[-1]) >= _BATCH_MESSAGES or size >= _BATCH_BYTES:
            batches.append([])
            size = 0
        likely_at = None
        if at > latest:
            # Its time is in the future. All that is known is that it came after what the last
            # run judged, and after its session's earlier records.
            likely_at = max(judged_until(), _time_before(session, event_id, latest))
        ref = TextRef(source, path, Span(offset, length, checksum), part)
        message = IndexedMessage(event_id, key, place_id, at, kind, likely_at, abridged)
        batches[-1].append((message, Unjudged(ref, sent_by, context)))
        size += length
    return batches


def _time_before(session: Session, event_id: int, latest: int) -> int:
    transcript = select(Event.transcript_id).filter_by(id=event_id).scalar_subquery()
    earlier = (Event.transcript_id == transcript, Event.id < event_id, Event.at <= latest)
    return session.scalar(select(func.max(Event.at)).where(*earlier)) or 0


def store_judgements(
    session: Session, messages: Sequence[IndexedMessage], judgements: Sequence[Judgement | None]
) -> int:
    """Store each message's kind, score and evidence, and return the number of statements.

    Storing a batch twice changes nothing.
    """
    judged = [(m, each) for m, each in zip(messages, judgements, strict=True) if each]
    earlier = defaultdict(list)
    keys = [message.key for message, _ in judged]
    for evidence in session.scalars(select(Evidence).where(Evidence.event_key.in_(keys))):
        earlier[evidence.event_key].append(evidence)
    scored, new = [], []
    for message, (assessment, aside, words, passages) in judged:
        is_plain = message.kind in (Kind.PROMPT, Kind.NOTE) or assessment.kind == PREFERENCE
        kind = assessment.kind if is_plain else message.kind
        # A refusal is the user's act, whatever they pasted into it.
        composed = words != "" or not is_plain
        scored.append((kind, round(assessment.score, 3), aside, composed, passages, message.id))
        old = earlier.get(message.key, [])
        for distilled in (each for each in old if each.wording and not message.is_abridged):
            distilled.withdrawn = words is not None and not _is_among(distilled.quote, words)
        # A prompt history omits pastes, so a clause that it lacks is not withdrawn, unless
        # the message has something to set aside itself.
        message = message._replace(is_abridged=message.is_abridged and words is None)
        new += revise(message, [each for each in old if not each.wording], assessment.statements)
    session.flush()
    if scored:
        session.connection().exec_driver_sql(_SAVE, scored)
    add_evidence(session, new)
    return sum(len(each.assessment.statements) for _, each in judged)


def revise(
    message: IndexedMessage, earlier: Iterable[Evidence], statements: Iterable[Statement]
) -> list[dict[str, Any]]:
    """Confirm or withdraw a message's earlier evidence, and return the rows that are new."""
    rows = {each.digest: _columns(each) for each in reversed(list(statements))}
    for evidence in earlier:
        if columns := rows.pop(evidence.digest, None):
            for name, value in (columns | {"quote": columns["quote"] or evidence.quote}).items():
                setattr(evidence, name, value)
            if evidence.likely_at is None:
                evidence.likely_at = message.likely_at
        elif evidence.version < VERSION or not message.is_abridged:
            evidence.withdrawn, evidence.version = True, VERSION
    where = {"event_key": message.key, "place_id": message.place_id, "at": message.at}
    return [{**where, "likely_at": message.likely_at, **each} for each in rows.values()]


def add_evidence(session: Session, rows: list[dict[str, Any]]) -> None:
    if rows:
        session.connection().execute(insert(Evidence).prefix_with("OR IGNORE"), rows)


def _columns(statement: Statement) -> dict[str, Any]:
    columns = statement._asdict()
    text = columns.pop("text")
    quote = None if statement.force is Firmness.ECHO else text
    return {
        **columns,
        "digest": statement.digest,
        "quote": quote,
        "version": VERSION,
        "withdrawn": False,
    }


def _is_among(quote: str | None, words: str) -> bool:
    return bool(words) and (quote or "") in one_line(words)
