"""Finds the exclusions that cover a folder or an address, by what the disk and git show of it."""

import glob
import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from shadowclone.core.config.settings import Settings
from shadowclone.core.scope import git_files, names
from shadowclone.core.scope.addresses import covers, may_cover
from shadowclone.core.scope.remotes import Remotes

_MAX_ENTRIES = 2000


class Verdict(StrEnum):
    """Whether an exclusion covers a place."""

    COVERED = "covered"
    NAMESAKE = "namesake"
    """Left out because an SSH alias may hide the excluded host."""
    CLEAR = "clear"


Verdicts = dict[str, str]
"""The `Verdict` of each exclusion, by the exclusion's scope."""


class Exclusions:
    """Matches folders and addresses against the user's exclusions.

    It remembers what it has looked up, so make a new one for each command.
    """

    def __init__(self, settings: Settings, remotes: Remotes | None = None) -> None:
        self.scopes = settings.consent.excluded
        self._reads_remotes = settings.consent.excludes_remotes
        self._home = Path(os.path.realpath(settings.paths.home))
        self._remotes = remotes or settings.consent.remotes(settings.paths, afresh=True)
        self._covering = cache(self._compare)
        self._checkout_at = cache(self._remotes.of)
        self.around = cache(self._around)
        self.inside = cache(self._inside)

    def __bool__(self) -> bool:
        return bool(self.scopes)

    def covering(self, addresses: Iterable[str]) -> Verdicts:
        """Return the exclusions that leave out any of these names for one place."""
        found: Verdicts = {}
        for address in addresses:
            for scope, verdict in self._covering(address).items():
                if found.get(scope) != Verdict.COVERED:
                    found[scope] = verdict
        return found

    def cover(self, folder: Path | str) -> bool:
        """Return whether any exclusion covers the folder or a repository that holds it."""
        return bool(self and self.covering(self.around(str(folder))))

    def are_remotes_certain(self, root: Path) -> bool:
        return self._checkout_at(root).is_certain

    @cached_property
    def folders(self) -> dict[str, list[Path]]:
        """Map each excluded folder to itself and the repositories in it or linked from it."""
        found = {}
        for scope in filter(names.is_local, self.scopes):
            path = scope.removeprefix(names.LOCAL)
            tops = map(Path, glob.glob(path, include_hidden=True) if "*" in path else [path])
            found[scope] = [each for top in tops for each in (top, *self._projects_in(top))]
        return found

    def is_missing(self, scope: str) -> bool:
        """Return whether the scope names a missing folder, which may have been renamed."""
        return names.is_local(scope) and not any(map(os.path.isdir, self.folders[scope]))

    def _compare(self, address: str) -> Verdicts:
        spellings, found = self._remotes.resolved(address), Verdicts()
        for scope in self.scopes:
            aliases = [scope, *(names.local(str(each)) for each in self.folders.get(scope, ()))]
            if any(covers(alias, each) for alias in aliases for each in spellings):
                found[scope] = Verdict.COVERED
            elif any(may_cover(scope, each) for each in spellings):
                found[scope] = Verdict.NAMESAKE
        return found

    def _around(self, folder: str) -> list[str]:
        """Return the folder's names, and the addresses of every repository that holds it."""
        if not names.can_be_looked_up(folder):
            return [names.local(folder)] if folder else []
        path = Path(os.path.realpath(folder))
        found = [names.local(folder), names.local(str(path))]
        for root in self._roots_above(path):
            found.append(names.local(str(git_files.main_root(root) / path.relative_to(root))))
            found += self._addresses_of(root)
        return found

    def _inside(self, folder: str) -> list[str]:
        """Return the addresses of the checkouts in a folder that is no repository, two deep."""
        path = Path(os.path.realpath(folder))
        if self._home.is_relative_to(path) or git_files.find_root(path, self._home):
            return []
        roots = git_files.roots_in(path)
        roots |= {
            root for each in set(_subfolders(path)) - roots for root in git_files.roots_in(each)
        }
        return [address for root in roots for address in self.around(str(root))]

    def _addresses_of(self, root: Path) -> list[str]:
        if not self._reads_remotes:
            return []
        found = dict.fromkeys(self._checkout_at(root).addresses)
        # A clone of a clone holds the same code.
        while clones := [each for each in found if names.is_local(each) and not found[each]]:
            for clone in clones:
                source = Path(clone.removeprefix(names.LOCAL).removesuffix("/.git"))
                found = dict.fromkeys(self._checkout_at(source).addresses) | found | {clone: True}
        return list(found)

    def _roots_above(self, path: Path) -> Iterator[Path]:
        root = git_files.find_root(path, self._home)
        while root:
            yield root
            is_top = self._home.is_relative_to(root.parent)
            root = None if is_top else git_files.find_root(root.parent, self._home)

    def _projects_in(self, folder: Path, depth: int = 2) -> Iterator[Path]:
        # A link in a repository leads to what it depends on, which is nobody's secret.
        if depth == 0 or os.path.lexists(folder / ".git"):
            return
        for entry in _subfolders(folder):
            real = Path(os.path.realpath(entry))
            is_linked = entry.is_symlink() and real.is_relative_to(self._home)
            if not self._home.is_relative_to(real):
                if is_linked or git_files.find_root(real, self._home):
                    yield real
                yield from self._projects_in(real, depth - 1)


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(each) for each in islice(entries, _MAX_ENTRIES) if os.path.isdir(each)]
    except OSError:
        return []
