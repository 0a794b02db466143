"""The scopes whose rules apply in a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.scope import git_files, names
from shadowclone.core.scope.addresses import scope_in
from shadowclone.core.scope.remotes import Remotes


class FolderScopes(NamedTuple):
    """A folder's own scope, its owner, and every scope whose rules apply in it."""

    own: str
    """Where a new rule made in this folder belongs."""
    owner: str
    applying: list[str]
    """Every scope that applies, widest first."""


def scopes_of(folder: Path, home: Path, remotes: Remotes | None) -> FolderScopes:
    """Return the scopes of a folder.

    `remotes` is None without consent to `git-metadata`.
    """
    folder, home = Path(os.path.realpath(folder)), Path(os.path.realpath(home))
    root = git_files.find_root(folder, home)
    # A folder's rules reach its subfolders, but never into a repository below it, which may
    # be another owner's. Those of the home folder reach nothing else.
    above = [
        parent
        for parent in reversed(folder.parents)
        if (parent.is_relative_to(root) if root else not home.is_relative_to(parent))
    ]
    folders = [names.local(str(each)) for each in (*above, folder)]
    if root is None or remotes is None:
        own = names.local(str(root or folder))
        return FolderScopes(own, own, [names.GLOBAL, *folders])
    main, checkout = names.local(str(git_files.main_root(root))), remotes.of(root)
    own = remotes.scope_of(checkout.spellings[0]) if checkout.spellings else main
    remotes.keep()
    # A rule may have been placed under an alias, before that was resolved.
    spellings = [*map(scope_in, checkout.spellings), own] if checkout.spellings else []
    hosted = [scope for each in spellings for scope in names.widening(each)]
    applying = dict.fromkeys([names.GLOBAL, *hosted, main, *folders])
    return FolderScopes(own, own if checkout.is_fork else names.owner_of(own), list(applying))
