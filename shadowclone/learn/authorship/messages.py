"""Streams what the user composed, oldest first."""

from collections.abc import Iterator

from shadowclone.agents.protocols.events import Kind
from shadowclone.core.database import Database
from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.authorship.composition import composition_of
from shadowclone.models.index import Event
from shadowclone.transcripts.index.texts import EventText, said_where


def composed_messages(database: Database) -> Iterator[EventText]:
    """Yield each judged message, cut down to what the user composed.

    Code stays in, since it is part of the steps that the user spells out around it.
    """
    is_judged = (Event.kind != Kind.COMMAND) & Event.signal.is_not(None)
    for said, context in said_where(database, is_judged & Event.composed):
        yield said._replace(text=composition_of(said.text, stored=context).words(Reason.CODE))
