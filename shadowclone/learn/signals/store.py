"""Keeps the outcome of assessing: a kind and score on each event, and evidence for rules."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from shadowclone.index.views import readable_events, ref_of
from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.signals.assess import PREFERENCE, Assessment, Statement
from shadowclone.learn.signals.batches import assess_batch
from shadowclone.learn.signals.force import Force
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.models.rules import Evidence
from shadowclone.observe.source import Kind, TextRef, stable_hash
from shadowclone.scope.names import owner_of

_BATCH_MESSAGES = 1500
_BATCH_BYTES = 32 * 1024 * 1024
_ECHOES_FOR_A_CANDIDATE = 2


class Message(NamedTuple):
    id: int
    key: int
    place_id: int
    at: int
    kind: str
    ref: TextRef


def unassessed_batches(session: Session) -> list[list[Message]]:
    query = readable_events(Event.id, Event.key, Event.place_id, Event.at)
    batches: list[list[Message]] = []
    size = 0
    for row in session.execute(query.where(Event.signal.is_(None)).order_by(Event.transcript_id)):
        if not batches or len(batches[-1]) >= _BATCH_MESSAGES or size >= _BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(Message(row.id, row.key, row.place_id, row.at, row.kind, ref_of(row)))
        size += row.length
    return batches


def store_assessments(
    session: Session, messages: Sequence[Message], assessments: Sequence[Assessment | None]
) -> int:
    """Return the number of statements found. Storing a batch twice changes nothing."""
    scored, evidence = [], []
    for message, assessment in zip(messages, assessments, strict=True):
        if assessment is None:
            continue
        is_plain = message.kind in (Kind.PROMPT, Kind.NOTE) or assessment.kind == PREFERENCE
        kind = assessment.kind if is_plain else message.kind
        scored.append((kind, round(assessment.score, 3), message.id))
        evidence += [
            {
                "event_key": message.key,
                "place_id": message.place_id,
                "at": message.at,
                "digest": _digest(statement),
                "quote": None if statement.force is Force.ECHO else statement.text,
                "score": statement.score,
                "force": statement.force,
                "says_global": statement.says_global,
            }
            for statement in assessment.statements
        ]
    if scored:
        save = "UPDATE events SET signal = ?, score = ? WHERE id = ?"
        session.connection().exec_driver_sql(save, scored)
    if evidence:
        session.connection().execute(insert(Evidence).prefix_with("OR IGNORE"), evidence)
    return len(evidence)


def quote_recurring_echoes(session: Session) -> None:
    """An echo is kept as a hash alone. Fetch the words of those that have recurred."""
    echoes = (
        select(Evidence, Place.scope, AgentSession.family)
        .join_from(Evidence, Place)
        .join_from(Place, AgentSession)
        .where(Place.visible, Evidence.force == Force.ECHO)
        .order_by(Evidence.at)
    )
    groups: dict[tuple[str, int], list[Evidence]] = defaultdict(list)
    families = defaultdict(set)
    for echo, scope, family in session.execute(echoes):
        groups[owner_of(scope), echo.digest].append(echo)
        families[owner_of(scope), echo.digest].add(family)
    for key, group in groups.items():
        bare = [echo.id for echo in group if echo.rule_id is None and echo.quote is None]
        if (
            bare
            and len(families[key]) >= _ECHOES_FOR_A_CANDIDATE
            and (quote := words_of(session, group))
        ):
            session.execute(update(Evidence), [{"id": each, "quote": quote} for each in bare])


def restore_quote(session: Session, evidence: list[Evidence], wording: str) -> None:
    """Give one piece of evidence words again: `wording` if it said that, else its own."""
    for each in evidence:
        if each.digest == stable_hash(wording):
            each.quote = wording
        elif each.digest == stable_hash("distilled", wording):
            each.quote, each.wording = "(not kept)", wording
        if each.quote or (quote := words_of(session, [each])):
            each.quote = each.quote or quote
            return


def words_of(session: Session, echoes: list[Evidence]) -> str | None:
    """The clause behind any of this evidence, if a visible transcript still holds it."""
    for echo in echoes:
        rows = session.execute(readable_events().where(Event.key == echo.event_key))
        for assessment in filter(None, assess_batch([ref_of(row) for row in rows])):
            for statement in assessment.statements:
                if _digest(statement) == echo.digest:
                    return statement.text
    return None


def _digest(statement: Statement) -> int:
    if statement.force is Force.ECHO:
        meaning = meaning_of(statement.text)
        return stable_hash(sorted(meaning.wanted), sorted(meaning.unwanted))
    return stable_hash(statement.text)
