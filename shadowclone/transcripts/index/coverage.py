"""Works out what each exclusion covers on this machine."""

import os
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from shadowclone.core.scope import git_files
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.models.rules import Evidence
from shadowclone.transcripts.index.exclusions import Exclusions, Verdict
from shadowclone.transcripts.index.verdicts import covering


class Coverage(NamedTuple):
    """Counts of what one exclusion covers."""

    repositories: int
    sessions: int
    namesakes: int
    """The sessions that are left out only because their SSH host may be an alias."""
    quotes: int
    """The quotes that were stored before the exclusion was added."""


def places_within(session: Session, scopes: set[str]) -> list[int]:
    """Return the places that any of these exclusions covers."""
    places = session.execute(select(Place.id, Place.verdicts))
    return [place.id for place in places if scopes & covering(place.verdicts).keys()]


def coverage_of(session: Session, scope: str) -> Coverage:
    """Count the repositories, sessions and quotes that the exclusion `scope` covers."""
    query = select(Place, AgentSession.family).join(AgentSession)
    used = session.execute(query.where(Place.id.in_(select(Event.place_id))))
    covered = [(place, family) for place, family in used if scope in covering(place.verdicts)]
    sessions = {family for _, family in covered}
    certain = {family for place, family in covered if place.verdicts[scope] == Verdict.COVERED}
    repositories = {place.remote or place.root for place, _ in covered} - {None}
    quotes = count_quotes(session, Place.id.in_(places_within(session, {scope})))
    return Coverage(len(repositories), len(sessions), len(sessions - certain), quotes)


def count_quotes(session: Session, places: ColumnElement[bool]) -> int:
    quoted = select(func.count(Evidence.id)).join(Place).where(places, Evidence.quote != "")
    return session.scalar(quoted) or 0


def has_sessions(session: Session) -> bool:
    return session.scalar(select(Place.id).limit(1)) is not None


def excluded_folders(workspace: Workspace) -> list[Path]:
    """Return the excluded folders, and the checkouts and worktrees of whatever is excluded.

    Checkouts are sought where the user has worked, and beside those.
    """
    exclusions = Exclusions(workspace.settings)
    if not exclusions:
        return []
    found = {each for folders in exclusions.folders.values() for each in folders}
    with workspace.database.read() as session:
        roots = {Path(root) for root in session.scalars(select(Place.root).distinct()) if root}
    roots |= {
        git_files.main_root(each) for each in (*roots, *found) if os.path.lexists(each / ".git")
    }
    roots |= {
        each for parent in {root.parent for root in roots} for each in git_files.roots_in(parent)
    }
    roots |= {tree for root in roots for tree in git_files.worktrees_of(root)}
    return sorted(found | {root for root in roots if root.is_dir() and exclusions.cover(root)})
