"""A plan: the files to change, each with its content before and after."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from shadowclone.core.user_files import read_bytes


@dataclass(frozen=True)
class Change:
    """A planned change to one file, with its content before and after."""

    path: Path
    before: bytes | None
    after: bytes | None
    """None stands for no file."""
    mode: int = 0o600
    """The mode for a new file. An existing one keeps its own."""
    spent_folders: int = 0
    """How many of the folders above a deleted file go with it, if they are then empty."""
    old_mode: int | None = None
    """Set for an exact change, whose path is not followed, and which may change a mode or a link.

    Both modes then hold the type too, and a link's content is its target.
    """
    is_guest: bool = False
    """Whether the file is the user's, so that a revision keeps only our edit of it."""

    @property
    def is_needed(self) -> bool:
        return self.before != self.after or self.old_mode not in (None, self.mode)

    @property
    def only_serves_files(self) -> bool:
        """Whether it makes or deletes a folder, which the files in it imply."""
        return None in (self.before, self.after) and stat.S_ISDIR(self.mode or self.old_mode or 0)


@dataclass
class Plan:
    """Changes to files that are applied together, as one revision."""

    summary: str
    derived: bool = False
    """Whether it only follows from another change, and so is not what `undo` would mean."""
    _changes: dict[Path, Change] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Change]:
        return (change for change in self._changes.values() if change.is_needed)

    def __bool__(self) -> bool:
        return any(True for _ in self)

    def add(self, change: Change) -> None:
        # The real path, so that a symlinked dotfile is written through and stays a link.
        path = Path(os.path.realpath(change.path)) if change.old_mode is None else change.path
        self._changes[path] = replace(change, path=path)

    def disagrees_with(self, change: Change) -> bool:
        """Return whether other content is already planned for the change's file."""
        return self._changes.get(change.path, change).after != change.after

    def extend(self, other: "Plan") -> None:
        self._changes.update(other._changes)

    def copy(self) -> "Plan":
        return replace(self, _changes=dict(self._changes))

    def content(self, path: Path) -> bytes | None:
        """Return what the file will hold once this plan is applied."""
        planned = self._changes.get(Path(os.path.realpath(path)))
        return planned.after if planned else read_bytes(path)

    def write(
        self, path: Path, content: bytes | None, mode: int = 0o600, is_guest: bool = False
    ) -> None:
        """Plan to give the file this content, or to delete it if that is None."""
        self.edit(path, lambda _: content, mode, is_guest=is_guest)

    def edit(
        self,
        path: Path,
        edit: Callable[[bytes | None], bytes | None],
        mode: int = 0o600,
        made: Collection[str] = (),
        is_guest: bool = False,
    ) -> None:
        """Plan a change on top of whatever is planned for that file. `made` are our own folders."""
        path = Path(os.path.realpath(path))
        earlier = self._changes.get(path)
        before = earlier.before if earlier else read_bytes(path)
        spent = sum(str(folder) in made for folder in path.parents)
        after = edit(earlier.after if earlier else before)
        is_guest |= earlier is not None and earlier.is_guest
        self.add(Change(path, before, after, mode, spent, is_guest=is_guest))
