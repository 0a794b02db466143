"""The folders that the user is known to work in, and the scopes that apply in each now."""

import os
from functools import cache, cached_property
from pathlib import Path

from sqlalchemy import func, select

from shadowclone.core.scope import git_files, names
from shadowclone.core.scope.folder import FolderScopes, scopes_of
from shadowclone.core.workspace import Workspace
from shadowclone.models.index import Place
from shadowclone.transcripts.index.exclusions import Exclusions
from shadowclone.transcripts.index.folder_notes import FolderNote, folder_notes


class KnownFolders:
    """Looks folders up. It remembers what it has found, so make a new one for each command."""

    def __init__(self, workspace: Workspace, current: Path | None = None) -> None:
        self._workspace = workspace
        self._home = Path(os.path.realpath(workspace.paths.home))
        # These answer from the files, and start git only for a remote that is not plain.
        self._remotes = workspace.consent.remotes(workspace.paths)
        self._exclusions = Exclusions(workspace.settings, self._remotes)
        self.reads_remotes = workspace.consent.knows_repositories
        self.scopes_in = cache(self._scopes_in)
        self.around = cache(self._around)
        real = Path(os.path.realpath(current)) if current else None
        self.current = real and (git_files.find_root(real, self._home) or real)
        """The top of the checkout that the user is in, or else their folder."""

    @cached_property
    def notes(self) -> list[FolderNote]:
        """Each folder of a session or of a declared rule, with the scope that it had then."""
        places = select(func.coalesce(Place.root, Place.start), Place.scope).where(Place.visible)
        with self._workspace.database.read() as session:
            worked_in = [FolderNote(*row) for row in session.execute(places.distinct())]
            found = [*folder_notes(session), *worked_in]
        return [note for note in found if names.can_be_looked_up(note.folder)]

    @cached_property
    def present(self) -> dict[Path, FolderScopes]:
        """The known folders that still exist and are not excluded, with their scopes now."""
        folders = {Path(os.path.realpath(each)) for each in {note.folder for note in self.notes}}
        found = (
            (each, self.scopes_in(each))
            for each in sorted(folders | {self.current} if self.current else folders)
        )
        return {folder: scopes for folder, scopes in found if scopes}

    def overlap(self, one: str, other: str) -> bool:
        """Return whether the rules of two scopes apply together anywhere."""
        return one in self.around(other) or other in self.around(one)

    def _scopes_in(self, folder: Path) -> FolderScopes | None:
        """Return the scopes of a folder, or None if it is missing or excluded."""
        if not os.path.isdir(folder) or self._exclusions.cover(folder):
            return None
        return scopes_of(folder, self._home, self._remotes if self.reads_remotes else None)

    def _around(self, scope: str) -> list[str]:
        """Return the scopes whose rules apply wherever this one's do, with itself last."""
        if not names.is_local(scope):
            return names.widening(scope)
        scopes = self.scopes_in(Path(scope.removeprefix(names.LOCAL)))
        applying = scopes.applying if scopes else [names.GLOBAL]
        return [*(each for each in applying if each != scope), scope]
