"""Lists the sessions held back because they may be excluded, and records where they belong."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.models.index import AgentSession, Event, Place, Transcript
from shadowclone.transcripts.index.coverage import count_quotes

_SHORTEST_PREFIX = 4


class Held(NamedTuple):
    """A session that is held back until the user says where it belongs."""

    source: str
    session: str
    folder: str
    """The folder that it names, or else the agent's name for its project, if it has either."""
    at: int
    family: int
    transcript: str


def held_sessions(session: Session) -> list[Held]:
    """Return the sessions that are held back, the latest first."""
    if session.scalar(select(Place.id).where(Place.held).limit(1)) is None:
        return []
    folder = func.coalesce(func.nullif(Place.folder, ""), Place.start)
    query = (
        select(AgentSession.source, AgentSession.name, folder, func.max(Event.at))
        .add_columns(AgentSession.family, Transcript.path)
        .join_from(Event, Place)
        .join_from(Event, Transcript)
        .join_from(Place, AgentSession)
        .where(Place.held, ~Event.is_copy)
        .group_by(Place.id)
    )
    return sorted((Held(*row) for row in session.execute(query)), key=lambda each: -each.at)


def held_quotes(session: Session) -> int:
    """Count the stored quotes that come from places which are held back."""
    return count_quotes(session, Place.held.is_(True))


def count_sessions(held: list[Held]) -> int:
    """Count the held sessions, taking a session and its forks as one."""
    return len({each.family for each in held})


def by_folder(held: list[Held]) -> dict[str, list[Held]]:
    """Group the sessions by the name under which they can be placed together."""
    groups = defaultdict(list)
    for each in held:
        groups[each.folder or each.session].append(each)
    return dict(groups)


def place_sessions(session: Session, name: str, scope: str) -> int:
    """Record where the sessions of that id, folder or project belong. Return how many they are."""
    query = select(Place, AgentSession.name, AgentSession.family).join(AgentSession)
    movable = Place.held | Place.placed.is_not(None) | (Place.folder == "")
    rows = session.execute(query.where(movable)).all()
    families = {row.family for row in rows if row.name == name}
    if not families and len(name) >= _SHORTEST_PREFIX:
        families = {row.family for row in rows if row.name.startswith(name)}
        if len(families) > 1:
            raise UserError(f"More than one session's id starts with '{name}'. Give more of it.")
    chosen = {
        place.id: family
        for place, _, family in rows
        if family in families or (not families and _is_in(place, name))
    }
    if not chosen:
        raise UserError(f"No session waits as '{name}'. List them with: shadowclone sources held")
    placing = update(Place).where(Place.id.in_(chosen)).values(placed=scope, verdicts={})
    session.execute(placing.values(remote=None, root=None, addresses=None, is_fork=False))
    return len(set(chosen.values()))


def _is_in(place: Place, name: str) -> bool:
    if place.folder and name.startswith("/"):
        return names.contains(names.local(name), names.local(place.folder))
    return bool(name) and (place.folder or place.start) == name
