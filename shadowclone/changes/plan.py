"""A plan: the files to change, each with its content before and after."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shadowclone.config.text import read_bytes


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    """None stands for no file."""
    mode: int = 0o600
    """For a new file. An existing one keeps its own."""


@dataclass
class Plan:
    summary: str
    _changes: dict[Path, Change] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Change]:
        return (change for change in self._changes.values() if change.before != change.after)

    def __bool__(self) -> bool:
        return any(True for _ in self)

    def add(self, change: Change) -> None:
        # The real path, so that a symlinked dotfile is written through and stays a link.
        path = Path(os.path.realpath(change.path))
        self._changes[path] = Change(path, change.before, change.after, change.mode)

    def edit(
        self, path: Path, edit: Callable[[bytes | None], bytes | None], mode: int = 0o600
    ) -> None:
        """Plan a change on top of whatever is already planned for that file."""
        earlier = self._changes.get(Path(os.path.realpath(path)))
        before = earlier.before if earlier else read_bytes(path)
        self.add(Change(path, before, edit(earlier.after if earlier else before), mode))
