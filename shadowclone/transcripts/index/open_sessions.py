"""Places a session that is still going on, and points into its transcript ahead of the index."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.lines import CORRUPT, RawLine, first_lines, last_lines
from shadowclone.agents.protocols.events import PROSE, Sighting, Span, TextRef
from shadowclone.agents.protocols.live import TypedPrompt
from shadowclone.core.config.settings import Settings
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.transcripts.index.places import settle_place
from shadowclone.transcripts.index.settle import mark_unsettled
from shadowclone.transcripts.index.sites import save_place
from shadowclone.transcripts.sources import SOURCE_FACTS, adapter, log_adapter

_LAST_REPLIES = 20


def place_prompt(session: Session, settings: Settings, source: str, prompt: TypedPrompt) -> Place:
    """Store and return the place of a prompt that is being typed, with its scope and verdicts."""
    site, connection = prompt.site, session.connection()
    # An exclusion of the folder where the session began covers all that follows.
    save_place(connection, source, site._replace(folder=site.start))
    place_id = save_place(connection, source, site)
    own = session.scalars(select(AgentSession).filter_by(source=source, name=site.session)).one()
    own.family = own.family or _family_of(session, source, prompt) or own.id
    mark_unsettled(session)
    return settle_place(session, settings, place_id)


def last_replies(source: str, transcript: str) -> list[TextRef]:
    """Return pointers to what the agent said at the end of a transcript, the latest last."""
    leads: Iterable[Span | None] = ()
    if SOURCE_FACTS[source].is_log:
        leads = dict.fromkeys(e for _, e in _parsed(source, transcript, last_lines(transcript)))
    else:
        with suppress(OSError, *CORRUPT):
            records = filter(None, adapter(source).format_of(transcript).read(transcript))
            leads = deque((span for span, entry in records if entry.prose), _LAST_REPLIES)
    return [TextRef(source, transcript, lead, PROSE) for lead in leads if lead]


def _family_of(session: Session, source: str, prompt: TypedPrompt) -> int | None:
    """Return the family of an indexed session that this one goes on from, or is a fork of."""
    names = filter(None, (prompt.site.session, prompt.site.parent))
    known = select(AgentSession.family).where(AgentSession.family.is_not(None))
    if family := session.scalar(known.where(AgentSession.name.in_(names))):
        return family
    if not SOURCE_FACTS[source].is_log:
        return None
    parsed = _parsed(source, prompt.transcript, first_lines(prompt.transcript))
    first = next((sightings[0] for sightings, _ in parsed if sightings), None)
    copied = known.join(Place).join(Event)
    return session.scalar(copied.where(Event.key == first.key)) if first else None


def _parsed(
    source: str, transcript: str, lines: Iterable[RawLine]
) -> Iterator[tuple[list[Sighting], Span | None]]:
    parser = log_adapter(source).parser(Path(transcript), b"", False)
    for line in lines:
        with suppress(*CORRUPT):
            yield parser.read(line), parser.lead
