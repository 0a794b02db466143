"""Notes, on each request for a step, what the agent's next commands show about it."""

from collections import defaultdict
from itertools import islice

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import Kind, TextRef
from shadowclone.learn.habits.asks import UNNAMED
from shadowclone.learn.habits.commands import seen_after
from shadowclone.learn.habits.practices import practices
from shadowclone.learn.habits.steps import STEP
from shadowclone.models.index import Event, Place, Transcript
from shadowclone.models.rules import Evidence
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.mentions import Mentions
from shadowclone.transcripts.index.views import readable_events, ref_of

_MOST_COMMANDS = 12
# The turn that the request starts, and the next: "run the tests", and then "good, commit".
_TURNS = 2
_COMPLETE = -1


def note_commands(session: Session, mentions: Mentions) -> None:
    """Store on each request for a step the command that the agent ran, and the act after it.

    The caller must have consent to `agent-commands`.
    """
    timed = [UNNAMED, *(name for name, each in practices().items() if each.occasion)]
    wanted = Evidence.topic.in_(timed) | Evidence.topic.startswith(STEP)
    waiting = (
        select(Evidence, Event.id, Transcript.id, Transcript.offset)
        .join_from(Evidence, Event, (Event.key == Evidence.event_key) & ~Event.is_copy)
        .join_from(Event, Place)
        .join_from(Event, Transcript)
        .where(wanted, Evidence.quote.is_not(None), Place.visible, Transcript.present)
        .where(Evidence.seen_until.is_distinct_from(_COMPLETE))
        .where(Evidence.seen_until.is_distinct_from(Transcript.offset))
    )
    by_transcript = defaultdict(list)
    for evidence, event_id, *transcript in session.execute(waiting):
        by_transcript[tuple(transcript)].append((evidence, event_id))
    for (transcript_id, offset), asked in by_transcript.items():
        query = readable_events(Event.id, Event.place_id, Place.folder)
        query = query.where(Transcript.id == transcript_id)
        rows = session.execute(query.order_by(Event.offset, Event.part)).all()
        positions = {row.id: number for number, row in enumerate(rows)}
        for evidence, event_id in asked:
            turns, refs, evidence.seen_until = 1, list[TextRef](), offset
            for row in islice(rows, positions[event_id] + 1, None):
                turns += row.kind == Kind.PROMPT
                if turns > _TURNS or len(refs) == _MOST_COMMANDS:
                    evidence.seen_until = _COMPLETE
                    break
                if row.kind == Kind.COMMAND and row.place_id == evidence.place_id:
                    refs.append(ref_of(row))
            if found := list(filter(None, resolve_redacted(refs))):
                folder = rows[positions[event_id]].folder
                commands = [each for each in found if not mentions.in_command(each, folder)]
                seen = seen_after(evidence.topic or "", commands)
                evidence.seen_command, evidence.seen_occasion = seen
    session.flush()


def note_commands_again(session: Session) -> None:
    """Have the next `learn` look again, since a command that was noted may now be excluded."""
    readable = select(Event.key).join(Transcript).where(Transcript.present)
    noted = Evidence.seen_command.is_not(None) & Evidence.event_key.in_(readable)
    session.execute(update(Evidence).where(noted).values(seen_until=None))


def forget_commands(session: Session) -> None:
    """Clear every noted command, and detach the evidence whose topic came from one."""
    blank = dict.fromkeys(("seen_command", "seen_occasion", "seen_until"))
    # A command that is due to be noted again has no `seen_until`.
    noted = or_(*(getattr(Evidence, name).is_not(None) for name in blank))
    session.execute(update(Evidence).where(noted).values(blank))
    session.execute(update(Evidence).filter_by(topic=UNNAMED).values(rule_id=None))
