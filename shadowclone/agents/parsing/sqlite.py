"""Reads another program's SQLite file, without changing it or keeping that program waiting."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

_WAIT_SECONDS = 0.05
_WAL_VERSIONS = b"\2\2"
_DAMAGED = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class ForeignDatabase:
    """A read-only connection to another program's database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, query: str, *values: object) -> list[Any]:
        """Return all the rows at once, so that no lock is held while they are decoded.

        Text comes as bytes.
        """
        return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> bytes | None:
        """Return the first column of the first row, if it is text or a blob."""
        found = next((row[0] for row in self.rows(query, *values)), None)
        return found if isinstance(found, bytes) else None

    def columns(self, table: str) -> set[str]:
        """Return the names of a table's columns, or none if there is no such table."""
        return {text(name) for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", table)}


def text(value: object) -> str:
    """Decode a value from the database. Anything but bytes gives an empty string."""
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


@contextmanager
def open_database(path: Path | str) -> Iterator[ForeignDatabase]:
    """Open a database read-only.

    Raise `OSError` if it is busy, and `ValueError` if it is damaged or has other tables.
    """
    path = Path(os.path.realpath(path))
    before, at_rest = _state_of(path), _is_at_rest(path)
    # A plain reader would create the log of a closed database, and write to that of an open one.
    options = "&immutable=1" if at_rest else "&readonly_shm=1" * os.path.exists(f"{path}-shm")
    try:
        uri = f"{path.as_uri()}?mode=ro{options}"
        with closing(sqlite3.connect(uri, _WAIT_SECONDS, uri=True)) as connection:
            connection.text_factory = bytes
            yield ForeignDatabase(connection)
    except sqlite3.Error as error:
        # SQLite's own message is dropped, since it can quote a row.
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED and _state_of(path) == before:
            raise ValueError("The database is damaged.") from None
        raise OSError("The database is busy.") from None
    if at_rest and _state_of(path) != before:
        raise OSError("The database was opened while it was read.")


def _is_at_rest(path: Path) -> bool:
    """Return whether the database is in WAL mode and has no log.

    Then nobody has it open, and the main file is all of it.
    """
    if os.path.exists(f"{path}-wal"):
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] == _WAL_VERSIONS


def _state_of(path: Path) -> tuple[int, int, bool]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, os.path.exists(f"{path}-wal")
