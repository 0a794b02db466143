"""Finds the repository of a folder, even after the folder has been deleted."""

import os
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from shadowclone.scope import git

_COMMON_BRANCHES = frozenset({"main", "master", "develop", "dev", "trunk", "HEAD"})
_MAX_NEIGHBOURS = 500


class Repository(NamedTuple):
    remote: str | None
    root: str | None


class Locator:
    def __init__(self, home: Path, folders: Iterable[str], remembered: dict[str, Repository]):
        """`folders` are all that the user worked in; `remembered` is what is known of any."""
        self._home = Path(os.path.realpath(home))
        self._folders = set(folders)
        self._remembered = remembered
        self._root_of = cache(self._find_root)
        self._repository_at = cache(_repository_at)
        self._neighbours = cache(_neighbours)
        self._worktrees_of = cache(git.worktrees_of)
        self._locate = cache(self._search)

    def locate(self, folder: str, start: str, branch: str | None) -> Repository | None:
        found = self._locate(folder, branch)
        # An agent that steps into a scratch folder is still working for the same repository.
        return found or self._locate(start, branch)

    def _search(self, folder: str, branch: str | None) -> Repository | None:
        if not folder.startswith("/") or "\0" in folder:
            return None
        root = self._root_of(folder)
        if os.path.isdir(folder):
            return self._repository_at(root) if root else None
        path = Path(os.path.realpath(folder))
        gone = [each for each in (path, *path.parents) if not os.path.exists(each)]
        for name in (folder, *map(str, gone)):
            if name in self._remembered:
                return self._remembered[name]
        if root is None and gone:
            root = self._by_worktree_record(gone) or self._by_branch(gone, branch)
        return self._repository_at(root) if root else None

    def _find_root(self, folder: str) -> Path | None:
        return git.find_root(Path(os.path.realpath(folder)), self._home)

    @cached_property
    def _known_roots(self) -> set[Path]:
        usable = (each for each in self._folders if each.startswith("/") and "\0" not in each)
        return {git.main_root(root) for each in usable if (root := self._root_of(each))}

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
        """`git worktree remove` leaves no record, but it does leave the branch.

        A wrong owner is worse than none, so the path must also bear the repository's name, and
        only one repository may fit.
        """
        if not branch or branch in _COMMON_BRANCHES:
            return None
        parts = gone[0].parts[-len(gone) - 1 :]
        fitting = {
            root
            for root in self._known_roots | self._neighbours(gone[-1].parent)
            if any(part.startswith(root.name) for part in parts) and git.has_branch(root, branch)
        }
        return fitting.pop() if len(fitting) == 1 else None


def _repository_at(root: Path) -> Repository:
    return Repository(git.remote_of(root), str(git.main_root(root)))


def _neighbours(folder: Path) -> set[Path]:
    try:
        entries = sorted(folder.iterdir())[:_MAX_NEIGHBOURS]
    except OSError:
        return set()
    return {entry for entry in entries if os.path.isdir(entry / ".git")}
