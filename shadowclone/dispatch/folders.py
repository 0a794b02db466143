"""Each run and each evaluation has a folder, with a lock that its process holds while it lives."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shadowclone.core.errors import UserError


class BusyError(UserError):
    """Another process holds the folder's lock."""


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold its lock. Raise `BusyError` at once if it is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise BusyError(f"{folder.name} is still running. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def new_id() -> str:
    """Return the id of a new run or evaluation, which also names its folder."""
    return secrets.token_hex(4)
