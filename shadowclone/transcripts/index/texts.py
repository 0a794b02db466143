"""Streams the redacted text of indexed events, oldest first."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement

from shadowclone.agents.protocols.events import Kind
from shadowclone.core.config.consent import AGENT_COMMANDS, SHELL
from shadowclone.core.database import Database
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.gate import resolve_redacted
from shadowclone.transcripts.index.mentions import Mentions
from shadowclone.transcripts.index.views import readable_events, ref_of

_CHUNK = 5000


class EventText(NamedTuple):
    """The redacted text of one event, with where and when it happened."""

    text: str
    source: str
    scope: str
    owner: str
    folder: str
    session: int
    """The same for a session and its forks."""
    place: int
    at: int
    succeeded: bool | None


def commands(workspace: Workspace) -> Iterator[EventText]:
    """Yield the commands that agents and the user ran, as consent allows.

    A command is left out if redaction fired in it, or if it names something excluded.
    """
    wanted = Event.kind == Kind.COMMAND
    if AGENT_COMMANDS not in workspace.consent.sources:
        wanted &= Transcript.source == SHELL
    mentions = Mentions(workspace.settings)
    for said, _ in said_where(workspace.database, wanted):
        if not mentions.in_event(said.text, said.source, said.folder, said.place, said.at):
            yield said


def said_where(
    database: Database, wanted: ColumnElement[bool]
) -> Iterator[tuple[EventText, bytes | None]]:
    """Yield the text of each wanted event, and the event's `context`."""
    where = (Place.scope, Place.owner, Place.folder, AgentSession.family, Place.id)
    facts = (*where, Event.at, Event.succeeded)
    query = readable_events(*facts, Event.context).where(wanted, Event.part.is_not(None))
    with database.read() as session:
        rows = session.execute(query.order_by(Event.at, Event.id))
        for chunk in rows.partitions(_CHUNK):
            texts = resolve_redacted([ref_of(row) for row in chunk])
            for row, text in zip(chunk, texts, strict=True):
                if text:
                    yield EventText(text, row.source, *row[: len(facts)]), row.context
