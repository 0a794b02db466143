"""Notes, on each request for a step, what the agent's next commands show about it."""

from collections import defaultdict
from itertools import islice

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from shadowclone.clock import DAY
from shadowclone.index.views import readable_events, ref_of
from shadowclone.learn.habits.asks import UNNAMED
from shadowclone.learn.habits.commands import seen_after
from shadowclone.learn.habits.practices import practices
from shadowclone.learn.habits.steps import STEP
from shadowclone.models.index import Event, Place
from shadowclone.models.rules import Evidence
from shadowclone.observe.source import Kind, TextRef
from shadowclone.redact.gate import resolve_redacted

_MOST_COMMANDS = 12
# The turn that the request starts, and the next: "run the tests", and then "good, commit".
_TURNS = 2


def note_commands(session: Session, now: int) -> None:
    """Needs consent to `agent-commands`."""
    timed = [UNNAMED, *(name for name, each in practices().items() if each.occasion)]
    wanted = Evidence.topic.in_(timed) | Evidence.topic.startswith(STEP)
    waiting = (
        select(Evidence, Event.transcript_id, Event.id)
        .join_from(Evidence, Event, (Event.key == Evidence.event_key) & ~Event.is_copy)
        .join_from(Event, Place)
        .where(wanted, ~Evidence.seen_all, Evidence.quote.is_not(None), Place.visible)
    )
    by_transcript = defaultdict(list)
    for evidence, transcript, event_id in session.execute(waiting):
        by_transcript[transcript].append((evidence, event_id))
    for transcript, asked in by_transcript.items():
        query = readable_events(Event.id, Event.place_id).where(Event.transcript_id == transcript)
        rows = session.execute(query.order_by(Event.offset, Event.part)).all()
        positions = {row.id: number for number, row in enumerate(rows)}
        for evidence, event_id in asked:
            turns, refs = 1, list[TextRef]()
            for row in islice(rows, positions.get(event_id, len(rows)) + 1, None):
                turns += row.kind == Kind.PROMPT
                if turns > _TURNS or len(refs) == _MOST_COMMANDS:
                    break
                if row.kind == Kind.COMMAND and row.place_id == evidence.place_id:
                    refs.append(ref_of(row))
            if commands := list(filter(None, resolve_redacted(refs))):
                seen = seen_after(evidence.topic or "", commands)
                evidence.seen_command, evidence.seen_occasion = seen
            is_full = turns > _TURNS or len(refs) == _MOST_COMMANDS
            evidence.seen_all = is_full or evidence.at < now - DAY
    session.flush()


def forget_commands(session: Session) -> None:
    session.execute(update(Evidence).filter_by(topic=UNNAMED).values(rule_id=None))
    noted = (
        Evidence.seen_all | Evidence.seen_command.is_not(None) | Evidence.seen_occasion.is_not(None)
    )
    blank = {"seen_command": None, "seen_occasion": None, "seen_all": False}
    session.execute(update(Evidence).where(noted).values(blank))
