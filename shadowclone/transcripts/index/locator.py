"""Finds the repository of a folder, even after the folder has been deleted."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from shadowclone.core.scope import git_files, names
from shadowclone.models.index import Place

_COMMON_BRANCHES = frozenset({"main", "master", "develop", "dev", "trunk", "HEAD"})


@dataclass
class Located:
    """A place, its session, and what the disk shows of it now."""

    place: Place
    source: str
    name: str
    family: int | None
    exists: bool = False
    root: Path | None = None
    """The top of a work tree of its repository."""
    remembered: str | None = None
    """The remote that other sessions had in its deleted folder."""
    is_replaced: bool = False
    """Whether the folder now holds a different repository from the one that the place had."""

    @property
    def folder(self) -> str:
        placed = self.place.placed
        if placed and names.is_local(placed):
            return placed.removeprefix(names.LOCAL)
        return self.place.folder


class Locator:
    """Finds the repository that each place worked in."""

    def __init__(self, home: Path, places: Sequence[Located], further: Iterable[str]) -> None:
        """Search for deleted worktrees in the repositories of `places` and of `further`."""
        self._home = Path(os.path.realpath(home))
        self._folders = {*(each.folder for each in places), *further}
        remotes = defaultdict(set)
        for each in places:
            if each.place.remote:
                remotes[each.folder].add(each.place.remote)
        self._remembered = {folder: min(seen) for folder, seen in remotes.items() if len(seen) == 1}
        self.root_of = cache(self._find_root)
        self.main_root = cache(git_files.main_root)
        self._neighbours = cache(_neighbours)
        self._worktrees_of = cache(git_files.worktrees_of)
        self._locate = cache(self._search)

    def locate(self, located: Located) -> None:
        """Fill in whether the place's folder exists, and its work tree or remembered remote."""
        place = located.place
        located.exists, found = self._locate(located.folder, place.branch)
        # An agent that steps into a scratch folder is still working for the same repository.
        if found is None and not place.placed:
            found = self._locate(place.start, place.branch)[1]
        if isinstance(found, str):
            located.remembered = found
        else:
            located.root = found

    def _search(self, folder: str, branch: str | None) -> tuple[bool, Path | str | None]:
        """Return whether the folder exists, and its work tree or else its remembered remote."""
        if not names.can_be_looked_up(folder):
            return False, None
        root = self.root_of(folder)
        if os.path.isdir(folder):
            return True, root
        path = Path(os.path.realpath(folder))
        gone = [each for each in (path, *path.parents) if not os.path.exists(each)]
        if root is None and gone:
            root = self._by_worktree_record(gone)
        for name in (folder, *map(str, gone)):
            if name in self._remembered and not self._has_remote(root, self._remembered[name]):
                return False, self._remembered[name]
        return False, root or (self._by_branch(gone, branch) if gone else None)

    def _has_remote(self, root: Path | None, remote: str) -> bool:
        written = git_files.written_remotes(root)[0].values() if root else ()
        return any(names.from_remote(url) == remote for urls in written for url in urls)

    def _find_root(self, folder: str) -> Path | None:
        if not names.can_be_looked_up(folder):
            return None
        return git_files.find_root(Path(os.path.realpath(folder)), self._home)

    @cached_property
    def _known_roots(self) -> set[Path]:
        return {self.main_root(root) for each in self._folders if (root := self.root_of(each))}

    @cached_property
    def _known_worktrees(self) -> dict[Path, Path]:
        return {tree: root for root in self._known_roots for tree in self._worktrees_of(root)}

    def _by_worktree_record(self, gone: list[Path]) -> Path | None:
        beside = {
            tree: root
            for root in self._neighbours(gone[-1].parent)
            for tree in self._worktrees_of(root)
        }
        found = (self._known_worktrees.get(each) or beside.get(each) for each in gone)
        return next(filter(None, found), None)

    def _by_branch(self, gone: list[Path], branch: str | None) -> Path | None:
        """Return the repository that a deleted worktree belonged to, judging by its branch.

        `git worktree remove` leaves no record, but it does leave the branch. A wrong owner is worse
        than none, so the path must also bear the repository's name, and only one repository may
        fit.
        """
        if not branch or branch in _COMMON_BRANCHES:
            return None
        parts = gone[0].parts[-len(gone) - 1 :]
        fitting = {
            root
            for root in self._known_roots | self._neighbours(gone[-1].parent)
            if any(part.startswith(root.name) for part in parts)
            and git_files.has_branch(root, branch)
        }
        return fitting.pop() if len(fitting) == 1 else None


def _neighbours(folder: Path) -> set[Path]:
    return {root for root in git_files.roots_in(folder) if os.path.isdir(root / ".git")}
