"""Finds what a missing folder is likely to be called now."""

import os
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

_MAX_ENTRIES = 2000
_ALIKE = 0.75


def likely_rename(missing: Path, inodes: Collection[int], known: Collection[Path]) -> Path | None:
    """Return the one folder that has the missing one's inode, or else a name much like its own.

    It looks beside the missing folder, and at the `known` ones. No file is opened.
    """
    gone = next(each for each in (missing, *missing.parents) if os.path.isdir(each.parent))
    below = missing.relative_to(gone)
    beside = [each / below for each in _entries(gone.parent) if os.path.isdir(each / below)]
    candidates = list(dict.fromkeys([*beside, *known]))
    same = [each for each in candidates if inodes and inode_of(each) in inodes]
    namesakes = [each for each in candidates if each.name == missing.name]
    alike = [each for each in beside if are_alike(each.name, missing.name)]
    best = same or namesakes or alike
    return best[0] if len(best) == 1 else None


def are_alike(one: str, other: str) -> bool:
    """Return whether one name could be a new spelling of the other."""
    shorter, longer = sorted((one.casefold(), other.casefold()), key=len)
    is_part = len(shorter) > 2 and shorter in longer
    return is_part or SequenceMatcher(None, shorter, longer).ratio() >= _ALIKE


def inode_of(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None


def _entries(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(each) for each in islice(entries, _MAX_ENTRIES) if each.name[0] != "."]
    except OSError:
        return []
