"""Replaces one file so that a crash leaves either the old content or the new."""

import contextlib
import os
import stat
import tempfile
from pathlib import Path

from shadowclone.core.user_files import read_bytes


def replace_file(path: Path, content: bytes | None, mode: int = 0o600) -> None:
    """Write `content`, or delete the file if it is None. The caller holds the lock for it.

    With the mode of a folder it makes one. A folder is deleted only if it is empty.
    """
    if content is None:
        if folder_mode(path):
            with contextlib.suppress(OSError):
                path.rmdir()
        else:
            path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(mode):
        if not folder_mode(path):
            path.unlink(missing_ok=True)
            path.mkdir(mode & 0o777)
        path.chmod(mode & 0o777 | path.stat().st_mode & 0o7000)
        return
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    if path.is_dir() and not path.is_symlink():
        # Fails, as it should, if any file is left in it.
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
    try:
        if stat.S_ISLNK(mode):
            os.symlink(content, os.fsencode(draft))
            draft.replace(path)
            return
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(file.fileno(), stat.S_IMODE(mode))
            # Under sudo, the user's file must stay the user's.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                old = path.stat()
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def try_draft(path: Path, content: bytes) -> None:
    """Write and delete a draft beside the file, or in the nearest folder above it that exists."""
    folder = next(each for each in path.parents if os.path.lexists(each))
    with tempfile.TemporaryFile(dir=folder) as draft:
        draft.write(content)
        draft.flush()


def read_exact(path: Path) -> tuple[bytes | None, int]:
    """Return the content and mode of the file or link at exactly this path, following no link."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None, 0
    if stat.S_ISDIR(mode) or os.path.realpath(path.parent) != str(path.parent):
        return None, 0
    if stat.S_ISLNK(mode):
        return os.readlink(os.fsencode(path)), stat.S_IFLNK
    return path.read_bytes(), mode


def folder_mode(path: Path) -> int:
    """Return the type and permissions of the folder at exactly this path, or 0 if there is none."""
    if not os.path.isdir(path) or path.is_symlink():
        return 0
    return stat.S_IFDIR | path.stat().st_mode & 0o777


def holds(path: Path, content: bytes | None, exact_mode: int | None) -> bool:
    """Return whether the path has this content. With `exact_mode`, no link is followed.

    The mode must then match too.
    """
    if exact_mode is None:
        return read_bytes(path) == content
    if stat.S_ISDIR(exact_mode):
        return folder_mode(path) == exact_mode
    return read_exact(path) == (content, exact_mode)


def draft_of(path: Path) -> Path:
    """Return the path of the temporary file through which `path` is written.

    The name is fixed, so that recovery can clear away what a killed write left.
    """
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
