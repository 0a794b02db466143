"""Reads a skill's files from one folder, and works out the changes that write them to another."""

import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.errors import UserError
from shadowclone.core.redact.credential_files import has_credential_name, is_credential
from shadowclone.core.revisions.files import folder_mode, read_exact
from shadowclone.core.revisions.plan import Change
from shadowclone.skills.library.litter import is_litter

MAX_BYTES = 50 * 1024 * 1024
MAX_FILES = 2000
PLAIN, RUNNABLE = stat.S_IFREG | 0o644, stat.S_IFREG | 0o755
ROOT = "."
"""The path of the skill's own folder."""
_DEPENDENCIES = frozenset({"node_modules", ".venv"})


class SkillFile(NamedTuple):
    content: bytes
    """The file's bytes, or a link's target."""
    mode: int = PLAIN

    @property
    def kind(self) -> str:
        """Return `link`, `folder`, `runnable` or `plain`, which must match in every copy."""
        if stat.S_ISLNK(self.mode):
            return "link"
        if stat.S_ISDIR(self.mode):
            return "folder"
        return "runnable" if self.mode & stat.S_IXUSR else "plain"


Tree = dict[str, SkillFile]
"""A skill's files, by their paths within it."""


@dataclass
class Contents:
    """What stands in one copy's folder, apart from litter."""

    files: Tree = field(default_factory=dict)
    folders: Tree = field(default_factory=dict)
    credentials: set[str] = field(default_factory=set)
    dependencies: set[str] = field(default_factory=set)
    """Folders of installed packages."""


def read_contents(folder: Path) -> Contents:
    """Read one copy. `folder` is a real path, and need not exist."""
    contents = Contents()
    size, own_text = 0, _followed(folder, SKILL_FILE)
    try:
        for name in _walk(folder, ROOT, contents) if folder.is_dir() else ():
            source = _followed(folder, name)
            status = source.lstat()
            if folder / name == own_text != folder / SKILL_FILE:
                continue  # As two files, it could be given two contents.
            if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                continue
            size += status.st_size
            if size > MAX_BYTES or len(contents.files) >= MAX_FILES:
                limit = f"{MAX_BYTES >> 20} MB or {MAX_FILES} files"
                raise UserError(f"{folder} holds more than {limit}. Move some out of it.")
            name.encode()
            content, mode = read_exact(source)
            entry = SkillFile(content or b"", mode)
            if _is_or_leads_to_credential(folder, name, entry):
                contents.credentials.add(name)
            else:
                contents.files[name] = _portable(entry, folder, name)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}. Mend it.") from None
    except UnicodeEncodeError:
        raise UserError(f"{folder} holds a file whose name is not UTF-8. Rename it.") from None
    return contents


def read_entry(folder: Path, name: str) -> SkillFile | None:
    """Read the one file or link at that path, whatever it is for."""
    content, mode = read_exact(folder / name)
    return None if content is None else _portable(SkillFile(content, mode), folder, name)


def folders_of(names: Iterable[str]) -> set[str]:
    """Return every folder that those paths lie in, the skill's own included."""
    return {str(folder) for name in names for folder in PurePosixPath(name).parents}


def changes_to(folder: Path, present: Tree, wanted: Tree) -> Iterator[Change]:
    """Yield the changes that turn `present` into `wanted`, modes included.

    Deletions come first, since a file may give way to a folder or the other way round. A folder
    comes before what it holds, so that no file is ever more open than it should be.
    """
    gone = sorted(present.keys() - wanted.keys(), key=PurePosixPath, reverse=True)
    for name in (*gone, *sorted(wanted, key=PurePosixPath)):
        old, new = present.get(name), wanted.get(name)
        if old == new:
            continue
        if new and new.kind == "link" and _leads_to_itself(folder / name, new):
            continue  # Another copy links to this file, which must stay real.
        path = _followed(folder, name) if old and new else folder / name
        before, old_mode = (b"", old.mode) if old and old.kind == "folder" else read_exact(path)
        if old and not stat.S_ISLNK(old_mode) and before != old.content:
            raise UserError(f"{path} changed just now. Run the command again.")
        if not old and before is not None:
            raise UserError(f"{path} has appeared just now. Run the command again.")
        if old and not stat.S_ISLNK(old_mode) and not os.access(path, os.W_OK):
            raise UserError(f"{path} is read-only. Make it writable.")
        if new is None:
            yield Change(path, before, None, 0, len(PurePosixPath(name).parts), old_mode)
        else:
            yield Change(path, before, new.content, new.mode, 0, old_mode)


def _walk(root: Path, folder: str, contents: Contents) -> Iterator[str]:
    """Yield the paths that are to be read, and note the rest in `contents`."""
    contents.folders[folder] = SkillFile(b"", folder_mode(root / folder))
    for path in sorted((root / folder).iterdir()):
        name = str(path.relative_to(root))
        if is_litter(path.name):
            continue
        if path.name in _DEPENDENCIES or os.path.exists(path / "pyvenv.cfg"):
            contents.dependencies.add(name)
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(root, name, contents)
        elif has_credential_name(name):
            contents.credentials.add(name)
        else:
            yield name


def _is_or_leads_to_credential(folder: Path, name: str, entry: SkillFile) -> bool:
    if entry.kind != "link" and name != SKILL_FILE:
        return is_credential(name, entry.content)
    target = Path(os.path.realpath(folder / name))
    if target == folder / name:
        return False
    is_readable = os.path.isfile(target) and os.access(target, os.R_OK)
    content = target.read_bytes() if is_readable and target.stat().st_size <= MAX_BYTES else b""
    is_secret = not os.path.isdir(target) and is_credential(str(target), content)
    if is_secret and name == SKILL_FILE:
        raise UserError(f"{folder / name} links to a credential file. Make it a real file.")
    return is_secret


def _leads_to_itself(path: Path, link: SkillFile) -> bool:
    target = path.parent / os.fsdecode(link.content)
    return Path(os.path.realpath(target.parent), target.name) == path


def _followed(folder: Path, name: str) -> Path:
    """Return the path at which a file is read and written, following a link only for SKILL.md.

    Every other copy then has SKILL.md as a real file.
    """
    return Path(os.path.realpath(folder / name)) if name == SKILL_FILE else folder / name


def _portable(entry: SkillFile, folder: Path, name: str) -> SkillFile:
    """Return the entry, with a relative link that leaves the skill made absolute.

    Otherwise it would lead nowhere from another copy.
    """
    if entry.kind != "link":
        return entry
    target = os.path.normpath(os.path.join(os.path.dirname(name), os.fsdecode(entry.content)))
    if target.split("/")[0] != "..":
        return entry
    return entry._replace(content=os.fsencode(os.path.normpath(folder / target)))
