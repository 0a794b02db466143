"""Helps an adapter to list its transcripts, and to tell when each has changed."""

import codecs
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.parsing.lines import CORRUPT
from shadowclone.agents.protocols.events import stable_hash


class ChatCopy(NamedTuple):
    """One store's copy of a chat."""

    address: str
    """A file's path, followed by `#` and a name if that alone does not say what to read."""
    size: int
    changed_ns: int
    version: object = None
    """Whatever else differs once the chat has changed."""


class FoundTranscript(NamedTuple):
    """A transcript: one chat, or one history file."""

    name: str
    copies: tuple[ChatCopy, ...]
    """Each store's copy of it, the most trusted first."""
    folder: str = ""
    parent: str | None = None
    """For a subagent, the session that it works for."""

    @property
    def size(self) -> int:
        return sum(copy.size for copy in self.copies)

    @property
    def stamp(self) -> str:
        """Return a value that changes whenever any copy does."""
        return f"{self.size}:{max(copy.changed_ns for copy in self.copies)}:{stable_hash(self)}"


class StoreSurvey:
    """Lists an adapter's files, and notes those that are unreadable or unsupported."""

    def __init__(self) -> None:
        self.unreadable: set[str] = set()
        """What is there but cannot be read now. What was indexed from it is left as it is."""
        self.unsupported: list[str] = []
        """A sentence on each store that no adapter can read."""

    def glob(self, folder: Path, pattern: str) -> list[Path]:
        """Return the matching paths, listing only the folders where the pattern has a wildcard."""
        paths = [folder]
        for part in pattern.split("/"):
            if "*" in part:
                paths = [p / n for p in paths for n in self._names(p) if fnmatchcase(n, part)]
            else:
                paths = [p / part for p in paths if os.path.lexists(p / part)]
        return paths

    def file(self, path: Path) -> ChatCopy | None:
        """Return a readable file as a copy. Otherwise return None, and note it if it exists."""
        try:
            status = os.stat(str(path).encode())
        except (OSError, UnicodeEncodeError):
            status = None
        if status and stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK):
            return ChatCopy(str(path), status.st_size, status.st_mtime_ns)
        if os.path.lexists(path):
            self.unreadable.add(str(path))
        return None

    def database(self, path: Path) -> ChatCopy | None:
        """Return a database as a copy whose version follows its write-ahead log.

        Recent changes are in the write-ahead log, while the main file stands still.
        """
        copy = self.file(path)
        return copy and copy._replace(version=self.file(Path(f"{path}-wal")))

    def files(self, folder: Path, *patterns: str) -> list[ChatCopy]:
        paths = (path for pattern in patterns for path in self.glob(folder, pattern))
        return list(filter(None, map(self.file, paths)))

    @contextmanager
    def opening(self, path: Path) -> Iterator[None]:
        """Note `path` as unreadable, and go on, if the block fails to read it.

        It is for a store that has to be opened to be listed, and may be busy or damaged.
        """
        try:
            yield
        except (OSError, *CORRUPT):
            self.unreadable.add(str(path))

    def _names(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            self.unreadable.add(str(folder))
        return []


def one_for_each_file(copies: Iterable[ChatCopy]) -> list[FoundTranscript]:
    """Return each file as a transcript. A copy or a move is recognised by its events' keys."""
    return [FoundTranscript(copy.address, (copy,)) for copy in copies]


def as_one(folder: Path, pieces: list[ChatCopy]) -> ChatCopy:
    """Return one copy that stands for a chat which is spread over the files in a folder."""
    latest = max(piece.changed_ns for piece in pieces)
    return ChatCopy(str(folder), sum(piece.size for piece in pieces), latest, len(pieces))


def small_file(path: Path) -> bytes:
    """Read a small file, such as one that names a transcript's folder. Empty if there is none."""
    return path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.is_file() else b""
