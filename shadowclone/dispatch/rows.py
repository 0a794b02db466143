"""What runs and evaluations share as rows: lookup, redaction and the import of old folders.

Release 0.1 kept them as JSON files. Those are moved into the tables by whoever first looks.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.dispatch import folders
from shadowclone.models.base import Base

T = TypeVar("T")

# The fields that were redacted when they were written. Others hold ids, paths and hashes.
_TEXTS = frozenset("task detail message denials commands command diff output reason".split())


def columns_of(value: msgspec.Struct) -> dict[str, Any]:
    return dict(msgspec.to_builtins(value))


def value_of(row: Base, form: type[T]) -> T:
    return msgspec.convert(row, form, from_attributes=True)


def redacted_again(record: T) -> T:
    """Return a receipt, a trial or a vote with its texts passed through the present gate."""
    return msgspec.convert(_redacted(msgspec.to_builtins(record), ""), type(record))


def find_id(ids: list[str], key: str | None, problems: dict[str, UserError], listing: str) -> str:
    """Return the one id that starts with `key`, or with no key the last.

    `problems` are the old folders that could not be imported, any of which may be the one meant.
    """
    if problem := next((e for name, e in problems.items() if name.startswith(key or "")), None):
        raise problem
    found = [each for each in ids if each.startswith(key or "")]
    if not found or (key and len(found) > 1):
        reason = f"No single one fits '{key}'" if key else "There is none yet"
        raise UserError(f"{reason}. List them with: {listing}")
    return found[-1]


def import_folders(parent: Path, name: str, move: Callable[[Path], None]) -> dict[str, UserError]:
    """Call `move` for each folder that holds a file of that name. Return why any had to stay."""
    problems = {}
    for file in sorted(parent.resolve().glob(f"*/{name}"), key=_changed_at):
        try:
            with folders.holding(file.parent):
                if file.exists():  # Another command may have been quicker.
                    move(file.parent)
        except UserError as error:
            problems[file.parent.name] = error
    return problems


def load_file(path: Path, form: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=form)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(f"{path} is damaged. Mend it, or move its folder away.") from None


def load_record(path: Path, form: type[T]) -> T:
    """Load an old receipt, trial or vote, and redact it, since an older gate has written it."""
    return redacted_again(load_file(path, form))


def _redacted(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _redacted(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each, key) for each in value]
    return redact(value) if isinstance(value, str) and key in _TEXTS else value


def _changed_at(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except FileNotFoundError:
        return 0
