"""Merges the copies of a skill, three ways, with what they held when they were last in step."""

import codecs
import os
import stat
import tempfile
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.git import try_git
from shadowclone.skills.library.tree import SkillFile, Tree

_MAX_MERGED_BYTES = 1024 * 1024


class MergeBase(msgspec.Struct, array_like=True):
    """One file as last synced."""

    digest: str
    kind: str


class Side(NamedTuple):
    """One copy of a skill, as an input to a merge."""

    place: Path
    tree: Tree
    descends: bool
    """Whether it once held the base. If not, what it lacks was never deleted."""


class Conflict(NamedTuple):
    """A file whose edits cannot be merged, with the version in each copy."""

    file: str
    versions: dict[Path, SkillFile | None]


def base_of(tree: Tree) -> dict[str, MergeBase]:
    """Return the digest and kind of each file, to be the base of the next merge."""
    return {name: MergeBase(_digest(entry), entry.kind) for name, entry in tree.items()}


def texts_of(tree: Tree) -> Tree:
    """Return, by digest, the files that can be merged by lines, whose base must be kept."""
    texts = (each for each in tree.values() if _is_text(each))
    return {_digest(each): SkillFile(each.content, stat.S_IFREG | 0o600) for each in texts}


def is_unchanged(base: MergeBase | None, entry: SkillFile | None) -> bool:
    if base is None or entry is None:
        return base is None and entry is None
    return (base.digest, base.kind) == (_digest(entry), entry.kind)


def merge(
    bases: dict[str, MergeBase],
    texts: Tree,
    sides: list[Side],
    winner: Path | None = None,
    deleted: Collection[str] = (),
) -> tuple[Tree, list[Conflict]]:
    """Merge the copies, and return the merged files and the conflicts.

    Where the copies conflict, `winner` decides. Only the deletions in `deleted` count.
    """
    merged: Tree = {}
    conflicts = []
    for name in sorted({name for side in sides for name in side.tree}):
        base = bases.get(name)
        versions = {
            side.place: side.tree.get(name)
            for side in sides
            if name in side.tree or (base and side.descends and name in deleted)
        }
        strangers = {side.place for side in sides if not side.descends}
        is_settled, entry = _merge_file(base, texts, versions, strangers)
        if not is_settled and winner is None:
            conflicts.append(Conflict(name, versions))
        elif not is_settled and winner:
            entry = versions.get(winner)
        if entry and name == SKILL_FILE and base and base.digest in texts:
            entry = _without_new_mark(entry, texts[base.digest])
        if entry:
            merged[name] = entry
    for name in _files_that_are_folders_too(merged):
        versions = {side.place: side.tree.get(name) for side in sides}
        if winner is None:
            conflicts.append(Conflict(name, versions))
        elif versions[winner]:
            merged = {n: e for n, e in merged.items() if not n.startswith(f"{name}/")}
        else:
            merged.pop(name, None)
    return merged, conflicts


def _merge_file(
    base: MergeBase | None,
    texts: Tree,
    versions: dict[Path, SkillFile | None],
    strangers: set[Path],
) -> tuple[bool, SkillFile | None]:
    edited = {place: e for place, e in versions.items() if not is_unchanged(base, e)}
    if not edited:
        return True, next(iter(versions.values()))
    if strangers & edited.keys():
        # Nothing says whether a copy that we never saw is newer than ours or older.
        base, edited = None, versions
    entries = [entry for entry in edited.values() if entry]
    if len(entries) < len(edited):
        return not entries, None
    # Replacing a link to the user's dotfiles would cut them off without a word.
    leads_out = [e for e in versions.values() if e and e.kind == "link" and e.content[:1] == b"/"]
    if len({entry.kind == "link" for entry in entries + leads_out}) > 1:
        return False, None
    old_kind = base.kind if base else "plain"
    mode = next((entry for entry in entries if entry.kind != old_kind), entries[0]).mode
    rewritten = [entry for entry in entries if not base or _digest(entry) != base.digest]
    content: bytes | None = (rewritten or entries)[0].content
    for other in dict.fromkeys(entry.content for entry in rewritten):
        if content is not None and other != content:
            old = texts[base.digest].content if base and base.digest in texts else None
            content = _merge_text(old, content, other) if all(map(_is_text, rewritten)) else None
    return content is not None, None if content is None else SkillFile(content, mode)


def _merge_text(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge two edits of a text line by line, or return None if they conflict.

    An editor's change of line ends or byte order mark is no edit of any line.
    """
    if _plain(ours) == _plain(theirs):
        return ours
    if base is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(_plain(content))
        done = try_git(os.environ, Path(folder), "merge-file", "-p", "ours", "base", "theirs")
    if done.code:
        return None
    text = done.stdout.encode(errors="surrogateescape")
    style = theirs if _style(ours) == _style(base) else ours
    has_mark, has_returns = _style(style)
    return codecs.BOM_UTF8 * has_mark + (text.replace(b"\n", b"\r\n") if has_returns else text)


def _without_new_mark(entry: SkillFile, base: SkillFile) -> SkillFile:
    """Drop a byte order mark that an editor has added, since agents skip such a skill."""
    if base.content.startswith(codecs.BOM_UTF8):
        return entry
    return entry._replace(content=entry.content.removeprefix(codecs.BOM_UTF8))


def _files_that_are_folders_too(tree: Tree) -> list[str]:
    return sorted(tree.keys() & {str(folder) for name in tree for folder in Path(name).parents})


def _style(content: bytes) -> tuple[bool, bool]:
    return content.startswith(codecs.BOM_UTF8), b"\r\n" in content


def _plain(content: bytes) -> bytes:
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def _is_text(entry: SkillFile) -> bool:
    is_small = len(entry.content) <= _MAX_MERGED_BYTES
    return entry.kind != "link" and is_small and b"\0" not in entry.content


def _digest(entry: SkillFile) -> str:
    return sha256(entry.content).hexdigest()
