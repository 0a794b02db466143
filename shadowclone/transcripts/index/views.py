"""Reads the index as consent allows it to be seen."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, Select, distinct, func, select
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import HEADLESS, Kind, Span, TextRef
from shadowclone.core.config.consent import AGENT_COMMANDS, SHELL, Consent
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.index.held import count_sessions, held_sessions

Query = Select[*tuple[Any, ...]]

# A run is taken for headless only because a history lacks it, which is too little to count on.
_WAS_ENTERED = func.coalesce(Event.sent_by, HEADLESS) == HEADLESS


@dataclass(frozen=True)
class Totals:
    """Counts of what the index holds, as far as consent covers it."""

    sessions: int
    prompts: int
    commands: int
    history_entries: int
    interruptions: int
    denials: int
    preferences: int
    corrections: int
    steering: int
    composed_prompts: int
    """The prompts that hold any words of the user's own."""
    set_aside: dict[str, int]
    """The messages that hold no words of the user's own, counted by reason."""
    partly_set_aside: int
    held_back: int
    """The sessions that may be excluded, and wait to be placed."""
    skipped_lines: int
    damaged_files: int


def visible_events(*columns: Any) -> Query:
    """Return a query for each event that consent covers, once."""
    query: Query = select(*columns).select_from(Event).join(Place).join(AgentSession)
    return query.where(Place.visible, ~Event.is_copy)


def readable_events(*columns: Any) -> Query:
    """Return `visible_events` whose transcript still exists, with the columns `ref_of` needs."""
    pointer = (Event.offset, Event.length, Event.checksum, Event.part, Event.kind)
    query = visible_events(*columns, Transcript.source, Transcript.path, *pointer)
    return query.join(Transcript, Transcript.id == Event.transcript_id).where(Transcript.present)


def ref_of(row: Row[*tuple[Any, ...]]) -> TextRef:
    """Return the pointer to the text of a row from `readable_events`."""
    span = Span(row.offset, row.length, row.checksum)
    return TextRef(row.source, row.path, span, row.part, row.kind == Kind.COMMAND)


def count_totals(session: Session, consent: Consent) -> Totals:
    kinds: Counter[str] = Counter()
    signals: Counter[str] = Counter()
    wholly, partly, composed_prompts = Counter[str](), Counter[str](), 0
    # Commands are most of the index and carry no signal, so they are counted apart, unsorted.
    facts = (Event.kind, Event.signal, _WAS_ENTERED, Event.aside, Event.composed)
    typed = visible_events(*facts, func.count()).where(Event.kind != Kind.COMMAND)
    for kind, signal, entered, aside, composed, count in session.execute(typed.group_by(*facts)):
        kinds[kind] += count if entered else 0
        signals[signal] += count
        composed_prompts += count if composed and kind == Kind.PROMPT else 0
        if aside:
            (partly if composed else wholly)[aside] += count
    commands = visible_events(func.count()).where(
        Event.kind == Kind.COMMAND, AgentSession.source != SHELL
    )
    entries = visible_events(func.count()).join(Transcript, Transcript.id == Event.transcript_id)
    entries = entries.where(Transcript.source == SHELL, Transcript.present)
    families = visible_events(func.count(distinct(AgentSession.family)))
    skipped, damaged = session.execute(
        select(func.total(Transcript.skipped_lines), func.total(Transcript.damaged)).where(
            Transcript.present, Transcript.source.in_(consent.sources)
        )
    ).one()
    return Totals(
        sessions=session.scalar(families.where(Event.kind != Kind.COMMAND, _WAS_ENTERED)) or 0,
        prompts=kinds[Kind.PROMPT],
        commands=session.scalar(commands) or 0 if AGENT_COMMANDS in consent.sources else 0,
        history_entries=session.scalar(entries) or 0 if SHELL in consent.sources else 0,
        interruptions=kinds[Kind.INTERRUPTION],
        denials=kinds[Kind.DENIAL] + kinds[Kind.PLAN],
        preferences=signals["preference"],
        corrections=signals["correction"],
        steering=sum(n for signal, n in signals.items() if signal not in (None, "other", "answer")),
        composed_prompts=composed_prompts,
        set_aside=dict(wholly.most_common()),
        partly_set_aside=partly.total(),
        held_back=count_sessions(held_sessions(session)),
        skipped_lines=int(skipped),
        damaged_files=int(damaged),
    )
