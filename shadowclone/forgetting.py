"""Deletes what we have kept."""

import shutil
from pathlib import Path

from shadowclone.changes.files import draft_of
from shadowclone.workspace import Workspace


def forget_everything(workspace: Workspace) -> list[str]:
    """Return the names of anything else in the state folder, which is left there.

    Only our own entries go, since SHADOWCLONE_HOME may name a folder that holds other things.
    This reads neither config nor database, so it works when they are damaged.
    """
    paths = workspace.paths
    with workspace.lock("learn"), workspace.lock("changes"):
        workspace.close()
        for entry in paths.entries:
            for path in (entry, draft_of(entry), *(Path(f"{entry}-{n}") for n in ("wal", "shm"))):
                _remove(path)
    _remove(paths.locks)
    strangers = sorted(path.name for path in paths.state.iterdir())
    if not strangers and not paths.state.is_symlink():
        paths.state.rmdir()
    return strangers


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
