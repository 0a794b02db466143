"""Finds the shelves that a scope reaches, and the agents that are to get skills."""

from functools import cached_property
from pathlib import Path

from sqlalchemy import select

from shadowclone.agents.shelves import (
    SKILL_FACTS,
    SKILL_FILE,
    Shelf,
    global_shelves,
    repository_shelves,
)
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import Place
from shadowclone.skills.library.managers import Managers
from shadowclone.transcripts.index.exclusions import Exclusions

LIBRARY = "library"


def library_of(paths: Paths) -> Shelf:
    return Shelf(LIBRARY, paths.skills)


class Shelves:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._paths = workspace, workspace.paths
        self.managers = Managers(self._paths)
        self._repositories: dict[str, list[Path]] = {}

    @cached_property
    def agents(self) -> frozenset[str]:
        chosen = self._workspace.settings.options.skills.agents
        wanted = (agent for agent, facts in SKILL_FACTS.items() if facts.is_wanted(self._paths))
        return frozenset(wanted if chosen is None else chosen)

    def for_scope(self, scope: str) -> list[Shelf]:
        if scope == names.GLOBAL:
            return global_shelves(self._paths)
        return [shelf for repo in self.repositories(scope) for shelf in repository_shelves(repo)]

    def names(self) -> set[str]:
        found = set()
        for shelf in (library_of(self._paths), *global_shelves(self._paths)):
            try:
                entries = list(shelf.path.iterdir()) if shelf.path.is_dir() else []
            except OSError as error:
                raise UserError(f"Cannot read {shelf.path}: {error.strerror}. Mend it.") from None
            found |= {e.name for e in entries if e.is_dir() and not e.name.startswith(".")}
        return found

    def repositories(self, scope: str) -> list[Path]:
        """Return the folders that the user worked in and that lie within `scope` now."""
        if scope not in self._repositories:
            own = [Path(scope.removeprefix(names.LOCAL))] if names.is_local(scope) else []
            known = (folder for folder, now in self._worked_in if names.contains(scope, now))
            home = self._paths.home.resolve()
            self._repositories[scope] = [
                folder
                for folder in own or known
                # A skill in the home folder would reach every repository.
                if folder.is_dir()
                and not home.is_relative_to(folder)
                and not self._exclusions.cover(folder)
            ]
        return self._repositories[scope]

    def is_excluded(self, name: str) -> bool:
        """Return whether a copy of the skill is a link into something excluded."""
        shelves = (library_of(self._paths), *global_shelves(self._paths))
        files = (shelf.path / name / SKILL_FILE for shelf in shelves if self._exclusions)
        return any(self._exclusions.cover(each) for each in files)

    @cached_property
    def _exclusions(self) -> Exclusions:
        return Exclusions(self._workspace.settings)

    @cached_property
    def _worked_in(self) -> list[tuple[Path, str]]:
        consent = self._workspace.consent
        with self._workspace.database.read() as session:
            query = select(Place.root).where(Place.visible, Place.root.is_not(None)).distinct()
            roots = sorted(Path(root) for root in session.scalars(query) if root)
        return [(root, consent.scopes_of(self._paths, root).own) for root in roots]
