"""Decides the permissions of a skill's files and folders in each copy.

The user's own copies keep theirs. Ours follow them, and are never wider than any other copy
unless the user has widened their own.
"""

import os
import stat
from functools import reduce
from operator import and_

from shadowclone.skills.library.slot import Slot
from shadowclone.skills.library.survey import SkillSurvey
from shadowclone.skills.library.tree import SkillFile, Tree, folders_of

_OTHERS = 0o077
_NEW_FOLDER = SkillFile(b"", stat.S_IFDIR | 0o755)


class Modes:
    def __init__(self, found: SkillSurvey, tree: Tree, links: set[str]) -> None:
        self._own_folders = {slot.folder for slot in found.originals}
        self._entries: Tree = {}
        self.of_originals: dict[str, int] = {}
        """The permissions in the user's own copies, for the skill's record to remember."""
        folders = dict.fromkeys(folders_of(tree.keys() | links), _NEW_FOLDER)
        for name, entry in (folders | tree).items():
            held = {
                slot.folder: _as_kind(old.mode, entry.kind)
                for slot in found.held
                if (old := _counterpart(slot, name, entry))
            }
            own = [mode for folder, mode in held.items() if folder in self._own_folders]
            mode = reduce(and_, held.values()) if held else entry.mode
            if own:
                self.of_originals[name] = now = reduce(and_, own) & 0o777
                mode |= now & ~_as_kind(found.record.modes.get(name, now), entry.kind)
            # We have to be able to write to a copy again.
            owner = {"link": 0, "plain": 0o600}.get(entry.kind, 0o700)
            self._entries[name] = entry._replace(
                mode=stat.S_IFMT(entry.mode) | owner | mode & _OTHERS
            )

    def for_new_copy(self, files: Tree) -> Tree:
        """Return `files` and their folders, with the modes that a new copy gets."""
        folders = {name: self._entries[name] for name in folders_of(files)}
        return folders | {
            name: entry._replace(mode=self._entries.get(name, entry).mode)
            for name, entry in files.items()
        }

    def for_slot(self, slot: Slot, files: Tree) -> Tree:
        """Return `files` and their folders, with the modes that they are to have there."""
        wanted = self.for_new_copy(files)
        for name, entry in wanted.items():
            if old := _counterpart(slot, name, entry):
                mode = _as_kind(old.mode, entry.kind)
                is_own = slot.folder in self._own_folders or os.path.islink(slot.folder / name)
                mode = mode if is_own else mode & ~_OTHERS | entry.mode & _OTHERS
                wanted[name] = entry._replace(mode=mode)
        return wanted


def _counterpart(slot: Slot, name: str, entry: SkillFile) -> SkillFile | None:
    """Return the copy's file for a file, and its folder for a folder. A link has no mode."""
    old = (slot.contents.folders if entry.kind == "folder" else slot.tree).get(name)
    return old if old and "link" not in (old.kind, entry.kind) else None


def _as_kind(mode: int, kind: str) -> int:
    """Set or clear the run bits, which are merged as part of the file."""
    if kind == "runnable" and not mode & stat.S_IXUSR:
        return mode | stat.S_IXUSR | (mode & 0o044) >> 2
    return mode & ~0o111 if kind == "plain" and mode & stat.S_IXUSR else mode
