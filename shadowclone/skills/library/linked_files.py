"""Keeps a skill's credentials and dependencies in one copy, and links the other copies to them."""

import filecmp
import os
import re
import stat
from pathlib import Path, PurePosixPath

from shadowclone.core.redact.credential_files import has_credential_name
from shadowclone.skills.library.litter import is_litter
from shadowclone.skills.library.merge import is_unchanged
from shadowclone.skills.library.records import SkillRecord
from shadowclone.skills.library.shelves import LIBRARY
from shadowclone.skills.library.slot import Slot
from shadowclone.skills.library.tree import SkillFile, Tree, folders_of, read_entry


def set_aside(slots: list[Slot], record: SkillRecord) -> None:
    """Take whatever is not to be merged out of the copies' trees, and out of the record."""
    for slot in slots:
        # The cleanup puts links in our copies, and leaves the record as `undo` expects it.
        others = slots if slot.is_spare else []
        unrecorded = [(name, str(o.folder / name)) for o in others for name in slot.unshared]
        for name, target in (*record.links.items(), *unrecorded):
            if read_entry(slot.folder, name) == _link_to(target):
                _dispose_of(slot, name, _link_to(target))
    known = [slot for slot in slots if slot.holds_skill or slot.copy]
    credentials = {name for slot in known for name in slot.contents.credentials}
    dependencies = {name for slot in known for name in slot.contents.dependencies}
    litter = set(filter(is_litter, record.base))
    for slot in known:
        _dispose_of_synced(slot, record, (credentials | litter) & record.base.keys(), known)
        for name in slot.contents.dependencies & folders_of(record.base) if slot.is_spare else ():
            _dispose_of_environment(slot, record, name)
        # A file that is a credential in one copy is synced in none.
        for name in credentials & slot.tree.keys():
            del slot.tree[name]
            slot.contents.credentials.add(name)
    record.base = {
        name: base
        for name, base in record.base.items()
        if name not in credentials | litter and dependencies.isdisjoint(folders_of([name]))
    }


def sources_of(slots: list[Slot]) -> dict[str, Slot]:
    """Return the copy in which each credential and dependency stands, the user's own if it can."""
    known = [slot for slot in slots if (slot.holds_skill or slot.copy) and not slot.is_foreign]
    offers = [
        (os.path.islink(slot.folder / name), not slot.holds_skill, slot.is_spare, order, name)
        for order, slot in enumerate(known)
        for name in slot.unshared
        if _can_be_linked_to(slot, name, known)
    ]
    return {name: known[order] for *_, order, name in sorted(offers, reverse=True)}


def diverged_credentials(slots: list[Slot], sources: dict[str, Slot]) -> list[tuple[Slot, str]]:
    """Return the credentials in our own copies that are not the ones that we link to."""
    return [
        (slot, name)
        for slot in slots
        for name in sorted(slot.contents.credentials & sources.keys() if slot.is_spare else ())
        if os.path.isfile(own := slot.folder / name)
        and os.path.isfile(source := sources[name].folder / name)
        and not filecmp.cmp(own, source, shallow=False)
    ]


def links_for(slot: Slot, sources: dict[str, Slot], tree: Tree) -> Tree:
    """Return the links that let the scripts of `tree` run from that copy."""
    folders, links = folders_of(tree), {}
    for name, source in sources.items():
        is_taken = name in slot.unshared or name in tree or name in folders
        if is_taken or not folders_of([name]).isdisjoint(tree.keys() | sources.keys()):
            continue
        # No agent runs a script in the library, and one repository's key is not for another.
        may_reach = slot.shelf.label != LIBRARY and source.shelf.repo in (None, slot.shelf.repo)
        if name in source.contents.dependencies or (may_reach and _is_named_in(tree, name)):
            links[name] = _link_to(str(source.folder / name))
    return links


def _link_to(target: str) -> SkillFile:
    return SkillFile(os.fsencode(target), stat.S_IFLNK)


def _dispose_of(slot: Slot, name: str, entry: SkillFile) -> None:
    slot.disposable[name] = entry
    slot.tree.pop(name, None)
    slot.contents.credentials.discard(name)
    slot.contents.dependencies.discard(name)


def _dispose_of_synced(slot: Slot, record: SkillRecord, names: set[str], slots: list[Slot]) -> None:
    """Give up our own unedited copies of files that are synced no longer."""
    for name in names:
        entry = read_entry(slot.folder, name)
        if entry is None or not is_unchanged(record.base[name], entry):
            continue
        is_link = entry.kind == "link"
        # Emacs removes its lock from the one folder that it made it in.
        is_stale_lock = PurePosixPath(name).name.startswith(".#") and not all(
            os.path.lexists(other.folder / name) for other in slots if other.holds_skill
        )
        is_ours = slot.is_spare and all(o.is_spare for o in slots if o.folder == slot.folder)
        # The bytes of a credential must not pass through a revision.
        is_secret = name in slot.contents.credentials and not is_link
        if (is_ours and not is_secret) or (is_link and is_stale_lock):
            _dispose_of(slot, name, entry)


def _dispose_of_environment(slot: Slot, record: SkillRecord, name: str) -> None:
    """Give up a virtual environment that was copied file by file, if it is as we copied it."""
    paths = (str(path.relative_to(slot.folder)) for path in (slot.folder / name).rglob("*"))
    files = {path: entry for path in paths if (entry := read_entry(slot.folder, path))}
    edited = (path for path in files if not is_unchanged(record.base.get(path), files[path]))
    if files and all("__pycache__" in path for path in edited):
        slot.disposable |= files
        slot.contents.dependencies.discard(name)


def _can_be_linked_to(slot: Slot, name: str, slots: list[Slot]) -> bool:
    """Return whether other copies may link to this credential or dependency.

    They may not if it is a link that leads nowhere, or to another copy, which could close a circle.
    """
    path = slot.folder / name
    if not path.is_symlink():
        return True
    target = path.parent / os.readlink(path)
    target = Path(os.path.realpath(target.parent), target.name)
    return os.path.exists(path) and all(target != other.folder / name for other in slots)


def _is_named_in(tree: Tree, name: str) -> bool:
    """Return whether the skill mentions that credential. One that it does not use gets no link."""
    file = PurePosixPath(name).name
    words = [re.escape(file.lstrip(".").partition(".")[0] or file), re.escape(file)]
    if "/" in name and not has_credential_name(name):
        words.append(re.escape(f"{PurePosixPath(name).parent.name}/"))
    if re.search(r"\.env|\.flaskenv", file):
        # These tools read it unasked.
        words = [r"\.env\b|dotenv|\b(?:bunx?|compose|decouple|flask|pipenv)\b", re.escape(file)]
    elif file in (".npmrc", ".yarnrc", ".yarnrc.yml"):
        words += [r"\b(?:p?npm|npx|yarn)\b"]
    pattern = re.compile("|".join(words).encode(), re.IGNORECASE)
    texts = (entry.content for path, entry in tree.items() if not path.endswith("ignore"))
    return any(map(pattern.search, texts))
