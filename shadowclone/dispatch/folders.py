"""Each run and each evaluation has a folder, with a lock that its process holds while it lives."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from shadowclone.core.errors import UserError
from shadowclone.core.revisions.files import replace_file

T = TypeVar("T")


class BusyError(UserError):
    pass


def new_folder(parent: Path) -> Path:
    return parent.resolve() / secrets.token_hex(4)


def folders_in(parent: Path, record: str) -> list[Path]:
    """Oldest first."""
    files = sorted(parent.resolve().glob(f"*/{record}"), key=lambda file: file.stat().st_mtime_ns)
    return [file.parent for file in files]


def find_folder(parent: Path, record: str, key: str | None, listing: str) -> Path:
    """By the start of its id, or the latest."""
    found = [each for each in folders_in(parent, record) if each.name.startswith(key or "")]
    if not found or (key and len(found) > 1):
        problem = f"No single one fits '{key}'" if key else "There is none yet"
        raise UserError(f"{problem}. List them with: {listing}")
    return found[-1]


@contextmanager
def holding(folder: Path) -> Iterator[None]:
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


def save(path: Path, value: object) -> None:
    replace_file(path, msgspec.json.format(msgspec.json.encode(value)))


def load(path: Path, form: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=form)
    except msgspec.DecodeError:
        raise UserError(f"{path} is damaged. Mend it, or move its folder away.") from None
