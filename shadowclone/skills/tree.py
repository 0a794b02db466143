"""A skill's files, as they are read from one folder and written to another."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shadowclone.changes.files import read_exact
from shadowclone.changes.plan import Change
from shadowclone.errors import UserError

SKILL_FILE = "SKILL.md"
MAX_BYTES = 50 * 1024 * 1024
MAX_FILES = 2000
PLAIN, RUNNABLE = stat.S_IFREG | 0o644, stat.S_IFREG | 0o755
# Made by tools, and different in each copy. They are neither copied nor deleted.
_IGNORED = frozenset({".git", ".DS_Store", "__pycache__", "node_modules", ".venv"})
_DRAFTS = (".shadowclone-draft", ".swp")


class Entry(NamedTuple):
    content: bytes
    """For a link, its target."""
    mode: int = PLAIN

    @property
    def kind(self) -> str:
        """What of the mode must be the same in every copy."""
        if stat.S_ISLNK(self.mode):
            return "link"
        return "runnable" if self.mode & stat.S_IXUSR else "plain"


Tree = dict[str, Entry]
"""By path within the skill."""


def read_tree(folder: Path) -> Tree:
    """`folder` is a real path. Empty if there is no such folder."""
    tree: Tree = {}
    size, own_text = 0, _followed(folder, SKILL_FILE)
    try:
        for path in _files(folder) if folder.is_dir() else ():
            name = str(path.relative_to(folder))
            source = _followed(folder, name)
            status = source.lstat()
            size += status.st_size
            if size > MAX_BYTES or len(tree) >= MAX_FILES:
                limit = f"{MAX_BYTES >> 20} MB or {MAX_FILES} files"
                raise UserError(f"{folder} holds more than {limit}. Move some out of it.")
            if path == own_text != folder / SKILL_FILE:
                continue  # As two files, it could be given two contents.
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                name.encode()
                content, mode = read_exact(source)
                tree[name] = _portable(Entry(content or b"", mode), folder, name)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}. Mend it.") from None
    except UnicodeEncodeError:
        raise UserError(f"{folder} holds a file whose name is not UTF-8. Rename it.") from None
    return tree


def changes_to(folder: Path, present: Tree, wanted: Tree) -> Iterator[Change]:
    """Deletions come first, since a file may give way to a folder or the other way round."""
    for name in (*sorted(present.keys() - wanted.keys()), *sorted(wanted)):
        old, new = present.get(name), wanted.get(name)
        if old and new and (old.content, old.kind) == (new.content, new.kind):
            continue
        if new and new.kind == "link" and _leads_to_itself(folder / name, new):
            continue  # Another copy links to this file, which must stay real.
        path = _followed(folder, name) if old and new else folder / name
        before, old_mode = read_exact(path)
        if old and not stat.S_ISLNK(old_mode) and before != old.content:
            raise UserError(f"{path} changed just now. Run the command again.")
        if not old and before is not None:
            raise UserError(f"{path} has appeared just now. Run the command again.")
        if old and not stat.S_ISLNK(old_mode) and not os.access(path, os.W_OK):
            raise UserError(f"{path} is read-only. Make it writable.")
        if new is None:
            yield Change(path, before, None, 0, name.count("/") + 1, old_mode)
        else:
            mode = new.mode if new.kind == "link" else new.mode | stat.S_IWUSR
            mode = old.mode if old and old.kind == new.kind else mode
            yield Change(path, before, new.content, mode, 0, old_mode)


def _leads_to_itself(path: Path, link: Entry) -> bool:
    target = path.parent / os.fsdecode(link.content)
    return Path(os.path.realpath(target.parent), target.name) == path


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in _IGNORED or path.name.endswith(_DRAFTS):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files(path)
        else:
            yield path


def _followed(folder: Path, name: str) -> Path:
    """A linked SKILL.md is read and written through, so that every other copy is a real file."""
    return Path(os.path.realpath(folder / name)) if name == SKILL_FILE else folder / name


def _portable(entry: Entry, folder: Path, name: str) -> Entry:
    """A relative link that leaves the skill would lead nowhere from another copy."""
    if entry.kind != "link":
        return entry
    target = os.path.normpath(os.path.join(os.path.dirname(name), os.fsdecode(entry.content)))
    if target.split("/")[0] != "..":
        return entry
    return entry._replace(content=os.fsencode(os.path.normpath(folder / target)))
