"""Chooses what to send: the best moments that no call has dealt with, one owner to a batch."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import PROSE, Kind, Span
from shadowclone.core.database import Database
from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.engine.choice import Chosen
from shadowclone.learn.authorship.composition import composition_of
from shadowclone.learn.distill.batch import (
    Batch,
    KnownRule,
    Moment,
    numbered,
    prose_part,
    typed_part,
)
from shadowclone.learn.distill.instructions import instruction_texts
from shadowclone.learn.distill.lessons import mark_moments
from shadowclone.learn.signals.assess import OTHER, PREFERENCE
from shadowclone.models.calls import Distilled, Outcome
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.models.rules import Rule, Status
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.owners import Owners
from shadowclone.transcripts.index.views import readable_events, ref_of

EventRow = Row[*tuple[Any, ...]]

_UNATTENDED_TRIES = 3
_RULES_SHOWN = {Status.ACTIVE: 60, Status.REJECTED: 40, Status.CANDIDATE: 20}


class Selection(NamedTuple):
    batches: list[Batch]
    waiting: int
    """All the moments that this engine has still to deal with, these included."""
    withheld: int
    """Those that were typed to another vendor, and may not go to this one."""


def waiting_sources(database: Database) -> Counter[str]:
    """Count the moments that are still to be dealt with, by their source."""
    with database.read() as session:
        return Counter(row.source for row in _waiting(session))


def select_batches(
    workspace: Workspace, chosen: Chosen, limit: int, first: Collection[str], unattended: bool
) -> Selection:
    """Choose the moments to send. The sessions in `first` lead, if the user steered in them."""
    size, unshown = chosen.facts.batch_moments, chosen.withheld_rules(workspace)
    with workspace.database.read() as session:
        due = [r for r in _waiting(session) if not unattended or r.tries < _UNATTENDED_TRIES]
        foreign = chosen.foreign(row.source for row in due)
        rows = [row for row in due if row.source not in foreign]
        useful = {row.name for row in rows if row.name in first and row.signal != OTHER}

        def worth(row: EventRow) -> float:
            # Cues only rank: many preferences have none. What failed before goes to the back.
            cues = (row.score or 0) + (row.signal == PREFERENCE)
            return float(cues + 100 * (row.name in useful) - 1000 * row.tries)

        by_owner = defaultdict(list)
        for row in sorted(rows, key=lambda each: (-worth(each), -each.at, each.key)):
            by_owner[row.owner].append(row)
        chunks = [
            (owner, ranked[start : start + size])
            for owner, ranked in by_owner.items()
            for start in range(0, len(ranked), size)
        ]
        chunks.sort(key=lambda chunk: -worth(chunk[1][0]))
        wordless: list[int] = []
        batches = list(islice(_batches(workspace, session, chunks, unshown, wordless), limit))
    with workspace.database.write() as session:
        mark_moments(session, wordless, Outcome.NOTHING)
    return Selection(batches, len(rows) - len(wordless), len(due) - len(rows))


def _waiting(session: Session) -> list[EventRow]:
    query = readable_events(
        *(Event.key, Event.place_id, Event.at, Event.signal, Event.score, AgentSession.name),
        *(Event.lead_offset, Event.lead_length, Event.lead_checksum, Event.context),
        *(Place.owner, Place.root, Place.start, func.coalesce(Distilled.tries, 0).label("tries")),
    ).outerjoin(Distilled, Distilled.event_key == Event.key)
    is_open = Distilled.outcome.is_(None) | Distilled.outcome.in_(
        [Outcome.UNREADABLE, Outcome.FAILED]
    )
    typed = Event.part.is_not(None) & (Event.kind != Kind.COMMAND) & Event.signal.is_not(None)
    return list(session.execute(query.where(typed, Event.composed, is_open)))


def _batches(
    workspace: Workspace,
    session: Session,
    chunks: list[tuple[str, list[EventRow]]],
    unshown: set[str],
    wordless: list[int],
) -> Iterator[Batch]:
    query = select(Rule).where(~Rule.hidden).order_by(Rule.strength.desc(), Rule.id)
    rules = [rule for rule in session.scalars(query) if not workspace.consent.excludes(rule.scope)]
    rules = [rule for rule in rules if rule.id not in unshown]
    owners = Owners(session)
    for owner, rows in chunks:
        found = _moments(sorted(rows, key=lambda row: (row.at, row.key)))
        wordless += [moment.key for moment in found if not moment.typed]
        if moments := [moment for moment in found if moment.typed]:
            folders = {row.root or row.start for row in rows}
            said = instruction_texts(workspace, owner, folders)
            own = [rule for rule in rules if _is_shown(rule, owner, owners)]
            yield Batch(owner, numbered(moments), _known(own), said)


def _moments(rows: list[EventRow]) -> list[Moment]:
    leads = {
        row.key: ref_of(row)._replace(
            span=Span(row.lead_offset, row.lead_length, row.lead_checksum), part=PROSE
        )
        for row in rows
        if row.lead_offset is not None
    }
    prose = dict(zip(leads, resolve_redacted(list(leads.values())), strict=True))
    return [
        Moment(
            *(row.key, row.place_id, row.at),
            typed_part(composition_of(text, stored=row.context).words()),
            prose_part(prose.get(row.key) or ""),
        )
        for row, text in zip(rows, resolve_redacted([ref_of(row) for row in rows]), strict=True)
        if text is not None
    ]


def _is_shown(rule: Rule, owner: str, owners: Owners) -> bool:
    is_around = rule.placed and names.contains(rule.scope, owner)
    return is_around or owners.of(rule.scope) in (owner, names.GLOBAL)


def _known(rules: list[Rule]) -> list[KnownRule]:
    return [
        # A rule that was written into the profile by hand has not passed the gate.
        KnownRule(rule.id, redact(rule.text)[:300], status)
        for status, limit in _RULES_SHOWN.items()
        for rule in [each for each in rules if each.status == status][:limit]
    ]
