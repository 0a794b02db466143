"""Pairs the prompts in an agent's prompt history with those in its transcripts.

A paired prompt takes the key, session and folder of its twin. From then on it is one more copy
of that event, and counts only while the transcript cannot.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import Any

from sqlalchemy import Row, select, update
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.pairing import HISTORY, NO_HINT, UNNAMED, hint_in
from shadowclone.agents.protocols.events import Kind, Site
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.index.evidence import rekey
from shadowclone.transcripts.index.sites import save_place
from shadowclone.transcripts.sources import SOURCE_FACTS

Prompt = Row[*tuple[Any, ...]]


REPEATS = {name: facts.history_of for name, facts in SOURCE_FACTS.items() if facts.history_of}
"""Maps the source of each prompt history to the source of the transcripts that it repeats."""

_ANY_TIME = float("inf")
_NEARBY_MS = 120_000
_QUEUED_MS = 3_600_000
_AT_ONCE_MS = 1000
_IS_HISTORY = Transcript.name.startswith(HISTORY)
_PROMPTS = (
    select(Event.id, Event.key, Event.at, _IS_HISTORY.label("is_history"))
    .add_columns(AgentSession.name, Place.folder, Place.start, Place.branch, Place.remote)
    .join_from(Event, Place)
    .join_from(Place, AgentSession)
    .join_from(Event, Transcript)
    .where(Event.kind == Kind.PROMPT)
    .order_by(Event.at, Event.key)
)


def pair_histories(session: Session) -> None:
    for source in session.scalars(select(Transcript.source).where(_IS_HISTORY).distinct()).all():
        rows = session.execute(_PROMPTS.where(Transcript.source.in_({source, REPEATS[source]})))
        history: list[Prompt] = []
        originals: list[Prompt] = []
        for row in rows:
            (history if row.is_history else originals).append(row)
        _adopt(session, source, list(_pairs(history, originals)))


def _pairs(history: list[Prompt], originals: list[Prompt]) -> Iterator[tuple[Prompt, Prompt]]:
    """Yield each history prompt with its twin in a transcript, the surest matches first.

    Each prompt is paired once, so that a repeat still counts.
    """
    taken = {row.key for row in history} & {row.key for row in originals}

    def pair(
        trait: Callable[[Prompt], Hashable], window: float, among: list[Prompt] = history
    ) -> Iterator[tuple[Prompt, Prompt]]:
        alike = defaultdict(list)
        for row in originals:
            if row.key not in taken:
                alike[trait(row)].append(row)
        for row in (each for each in among if each.key not in taken):
            if twin := _take_nearest(alike[trait(row)], row.at, window, taken):
                taken.update((row.key, twin.key))
                yield row, twin

    for window in (_AT_ONCE_MS, _NEARBY_MS, _ANY_TIME):
        yield from pair(lambda row: (row.name, hint_in(row.key)), window)
    # A line may name no session, or the one that was resumed.
    yield from pair(lambda row: (row.start, hint_in(row.key)), _NEARBY_MS)
    # A history leaves pastes out, and a log may cut a prompt short.
    yield from pair(lambda row: row.name, _AT_ONCE_MS)
    pastes = [row for row in history if hint_in(row.key) == NO_HINT]
    yield from pair(lambda row: row.name, _QUEUED_MS, pastes)
    unnamed = [row for row in pastes if row.name.startswith(UNNAMED)]
    yield from pair(lambda row: row.start, _NEARBY_MS, unnamed)


def _take_nearest(rows: list[Prompt], at: int, window: float, taken: set[int]) -> Prompt | None:
    while rows:
        after = bisect_left(rows, at, key=lambda row: row.at)
        beside = range(max(after - 1, 0), min(after + 1, len(rows)))
        nearest = min(beside, key=lambda position: abs(rows[position].at - at))
        if abs(rows[nearest].at - at) >= window:
            break
        # A fork holds the same prompt a second time.
        if (twin := rows.pop(nearest)).key not in taken:
            return twin
    return None


def _adopt(session: Session, source: str, pairs: list[tuple[Prompt, Prompt]]) -> None:
    connection = session.connection()
    place_of = cache(lambda site: save_place(connection, source, site))
    changes = [
        {
            "id": row.id,
            "key": twin.key,
            "place_id": place_of(
                Site(twin.name, None, twin.folder, twin.start, twin.branch, twin.remote)
            ),
        }
        for row, twin in pairs
    ]
    session.execute(update(Event), changes)
    rekey(connection, {row.key: twin.key for row, twin in pairs})
