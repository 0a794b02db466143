"""Replaces one file so that a crash leaves either the old content or the new."""

import contextlib
import os
from pathlib import Path


def replace_file(path: Path, content: bytes | None, mode: int = 0o600) -> None:
    """Write `content`, or delete the file if it is None. The caller holds the lock for it."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(file.fileno(), mode)
            # Under sudo, the user's file must stay the user's.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                old = path.stat()
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """A fixed name, so that recovery can clear away what a killed write left."""
    return path.with_name(f".{path.name[:200]}.shadowclone-draft")


def remove_empty_folders(path: Path, count: int) -> None:
    """Remove up to `count` folders above `path`, stopping at the first that holds anything."""
    for folder in path.parents[:count]:
        try:
            folder.rmdir()
        except FileNotFoundError:
            continue
        except OSError:
            return


def count_missing_folders(path: Path) -> int:
    return sum(not folder.exists() for folder in path.parents)
