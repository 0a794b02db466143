"""Finds every copy of one skill, and what has happened to each since the last sync."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.scope import names
from shadowclone.skills.additions import Additions, with_lines
from shadowclone.skills.document import scope_in
from shadowclone.skills.merge import Side
from shadowclone.skills.records import Copy, Record, read_record
from shadowclone.skills.shelves import Shelf, Shelves, global_shelves, library_of
from shadowclone.skills.tree import SKILL_FILE, Tree, read_tree


@dataclass
class Slot:
    """A place where a copy is, or could be."""

    shelf: Shelf
    place: Path
    folder: Path
    """Where that really lies. Links can give several slots one folder."""
    tree: Tree
    copy: Copy | None
    is_foreign: bool = False
    """Whether what stands there is somebody else's."""

    @property
    def holds_skill(self) -> bool:
        return SKILL_FILE in self.tree and not self.is_foreign

    @property
    def was_present(self) -> bool:
        return self.copy is not None and self.copy.presence == "present"


@dataclass
class Survey:
    name: str
    record: Record
    additions: Additions | None
    slots: list[Slot] = field(default_factory=list)

    @property
    def held(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.holds_skill]

    @property
    def sides(self) -> list[Side]:
        known = {slot.folder for slot in self.held if slot.was_present}
        return [
            Side(slot.place, with_lines(slot.tree, {}, self.additions), slot.folder in known)
            for slot in self.held
        ]


def recorded_slots(paths: Paths, name: str, record: Record, shelves: list[Shelf]) -> list[Slot]:
    """Those on `shelves`, and those that the record has elsewhere, which no agent should read."""
    by_path = {shelf.path: shelf for shelf in (library_of(paths), *shelves)}
    for place in map(Path, record.copies):
        by_path.setdefault(place.parent, Shelf(paths.shorten(place.parent), place.parent))
    return [_slot(shelf, name, record) for shelf in by_path.values()]


def survey(
    paths: Paths, shelves: Shelves, name: str, additions: Additions | None, scope: str | None = None
) -> Survey:
    """`scope` is the one that the skill is being given."""
    record = read_record(paths, name) or Record(scope=_scope_on_disk(paths, name))
    record.scope = scope or record.scope
    slots = recorded_slots(paths, name, record, shelves.for_scope(record.scope))
    for slot in slots:
        if SKILL_FILE in slot.tree:
            # What a repository holds under this name came with it, or is the user's other skill.
            is_the_repositorys = slot.shelf.repo is not None and slot.copy is None
            is_the_repositorys &= scope_in(slot.tree[SKILL_FILE].content) is None
            slot.is_foreign = is_the_repositorys or shelves.has_other_manager(
                slot.place, slot.folder, slot.tree
            )
        elif misspelt := next((n for n in slot.tree if n.lower() == SKILL_FILE.lower()), None):
            raise UserError(f"Agents do not find {slot.place / misspelt}. Rename it {SKILL_FILE}.")
    if record.scope != names.GLOBAL:
        ours = {slot.folder for slot in slots}
        for place in (shelf.path / name for shelf in global_shelves(paths)):
            if (place / SKILL_FILE).exists() and place.resolve() not in ours:
                raise UserError(
                    f"{place} has the name of a skill for {record.scope}. Rename or remove it, "
                    f"or run: shadowclone skills move {name} global"
                )
    return Survey(name, record, additions, slots)


def _slot(shelf: Shelf, name: str, record: Record) -> Slot:
    place = shelf.path / name
    folder = Path(os.path.realpath(place))
    return Slot(shelf, place, folder, read_tree(folder), record.copies.get(str(place)))


def _scope_on_disk(paths: Paths, name: str) -> str:
    file = paths.skills / name / SKILL_FILE
    return (scope_in(file.read_bytes()) if file.is_file() else None) or names.GLOBAL
