"""Finds the repositories in the sources that the user has picked, before that choice is stored."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import select

from shadowclone.admin.startup import open_workspace
from shadowclone.core.config import edits
from shadowclone.core.config.consent import GIT_METADATA, SHELL
from shadowclone.core.config.paths import Paths
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import lies_within
from shadowclone.core.user import User
from shadowclone.core.user_files import read_bytes
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import AgentSession, Event, Place
from shadowclone.transcripts.index.update import update_index


@dataclass
class Repository:
    """A repository, or a folder with no known remote, in which sessions took place."""

    scope: str
    sessions: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)

    def is_covered_by(self, exclusion: str) -> bool:
        spellings = (self.scope, *map(names.local, self.folders))
        return any(lies_within(exclusion, each) for each in spellings)


def find_repositories(
    workspace: Workspace, user: User, choices: Mapping[str, bool], excluded: list[str]
) -> list[Repository]:
    """Return where the sessions of these sources took place, apart from what is excluded.

    It indexes them in a temporary folder, and judges no text. The choices are not stored, so a
    user who then quits has allowed nothing, however the process ends.
    """
    # A shell's history names no repository.
    with _trial_workspace(workspace.paths, {**choices, SHELL: False}, excluded) as trial:
        with user.progress() as progress:
            update_index(
                trial, lambda _, done, total: progress("Finding repositories", done, total)
            )
        places, allowed = _places(trial), trial.consent.sources
    if workspace.paths.database.exists():
        # Agents delete old transcripts, and what was learned from those can be excluded too.
        indexed = {(session.source, session.name) for _, session in places}
        places += [
            (place, session)
            for place, session in _places(workspace)
            if session.source in allowed and (session.source, session.name) not in indexed
            if GIT_METADATA in allowed or names.is_local(place.scope)
        ]
    found: dict[str, Repository] = {}
    for place, session in places:
        if place.visible:
            repository = found.setdefault(place.scope, Repository(place.scope))
            repository.sessions.add(f"{session.source}/{session.parent or session.name}")
            repository.folders.update(filter(None, [place.root or place.folder]))
    return list(found.values())


@contextmanager
def _trial_workspace(
    paths: Paths, choices: Mapping[str, bool], excluded: list[str]
) -> Iterator[Workspace]:
    changes = [*(edits.set_excluded(paths, e, True) for e in excluded), edits.set_sources(choices)]
    with tempfile.TemporaryDirectory(prefix="shadowclone-init-") as folder:
        trial = Paths({**paths.environ, "SHADOWCLONE_HOME": folder})
        trial.config.write_bytes(edits.edited(paths, read_bytes(paths.config), *changes))
        with open_workspace(trial) as workspace:
            yield workspace


def _places(workspace: Workspace) -> list[tuple[Place, AgentSession]]:
    query = select(Place, AgentSession).join(AgentSession)
    with workspace.database.read() as session:
        rows = session.execute(query.where(Place.id.in_(select(Event.place_id))))
        return [(place, agent_session) for place, agent_session in rows]
