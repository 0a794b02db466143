"""The scopes whose rules apply in a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from shadowclone.scope import git, names


class FolderScopes(NamedTuple):
    own: str
    """Where a new rule made in this folder belongs."""
    applying: list[str]
    """Every scope that applies, widest first."""


def scopes_of(folder: Path, home: Path, read_git: bool) -> FolderScopes:
    folder, home = Path(os.path.realpath(folder)), Path(os.path.realpath(home))
    root = git.find_root(folder, home)
    # A folder's rules reach its subfolders, but never into a repository below it, which may
    # be another owner's. Those of the home folder reach nothing else.
    above = [
        parent
        for parent in reversed(folder.parents)
        if (parent.is_relative_to(root) if root else not home.is_relative_to(parent))
    ]
    folders = [names.local(str(each)) for each in (*above, folder)]
    if root is None or not read_git:
        return FolderScopes(folders[-1], [names.GLOBAL, *folders])
    main = names.local(str(git.main_root(root)))
    remote = git.remote_of(root)
    parts = remote.split("/") if remote else []
    remotes = ["/".join(parts[:count]) for count in range(2, len(parts) + 1)]
    return FolderScopes(
        remote or main, list(dict.fromkeys([names.GLOBAL, *remotes, main, *folders]))
    )
