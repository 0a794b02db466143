"""Finds every copy of one skill, and what has happened to each since the last sync."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from shadowclone.agents.shelves import SKILL_FILE, Shelf, global_shelves, repository_shelves
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.deliver.installs.repository import is_tracked
from shadowclone.skills.library.additions import Additions, with_lines
from shadowclone.skills.library.document import scope_in
from shadowclone.skills.library.linked_files import set_aside
from shadowclone.skills.library.managers import Managers
from shadowclone.skills.library.merge import Side
from shadowclone.skills.library.records import SkillRecord, read_record
from shadowclone.skills.library.shelves import LIBRARY, Shelves, library_of
from shadowclone.skills.library.slot import Slot
from shadowclone.skills.library.tree import read_contents


@dataclass
class SkillSurvey:
    """One skill's record, and every place where a copy of it is or could be."""

    name: str
    record: SkillRecord
    additions: Additions | None
    slots: list[Slot] = field(default_factory=list)

    @property
    def held(self) -> list[Slot]:
        """Return the slots that hold a copy of the skill."""
        return [slot for slot in self.slots if slot.holds_skill]

    @property
    def sides(self) -> list[Side]:
        """Return the copies as inputs to a merge, without their managed block."""
        known = {slot.folder for slot in self.held if slot.was_present}
        return [
            Side(slot.place, with_lines(slot.tree, {}, self.additions), slot.folder in known)
            for slot in self.held
        ]

    @property
    def originals(self) -> list[Slot]:
        """Return the copies that are the user's own."""
        return [slot for slot in self.held if self.is_users(slot)]

    def is_users(self, slot: Slot) -> bool:
        """Return whether a copy is the user's. One that we made is, once they link to it."""
        if not slot.is_spare or slot.place.is_symlink():
            return slot.holds_skill
        others = (other for other in self.held if other is not slot)
        targets = ((o.folder / SKILL_FILE).resolve() for o in others)
        links = (t for o in self.held if not o.is_spare for t in o.targets)
        return slot.holds_skill and any(t.is_relative_to(slot.folder) for t in (*targets, *links))


def recorded_slots(
    paths: Paths, managers: Managers, name: str, record: SkillRecord, shelves: list[Shelf]
) -> list[Slot]:
    """Return a skill's slots: in the library, on `shelves`, and wherever else it is recorded."""
    by_path = {shelf.path: shelf for shelf in (library_of(paths), *shelves)}
    first = repository_shelves(Path())[0].path.parts[0]
    for place in sorted(map(Path, record.copies), key=lambda each: first not in each.parts):
        by_path.setdefault(place.parent, Shelf(paths.shorten(place.parent), place.parent))
    slots = [_slot(shelf, name, record) for shelf in by_path.values()]
    real_shelves = {slot.shelf.path.resolve() for slot in slots if slot.shelf.path.is_dir()}
    for slot in (slot for slot in slots if SKILL_FILE in slot.tree):
        is_alias = slot.folder.name != name and slot.folder.parent in real_shelves
        slot.is_foreign = is_alias or managers.own(slot.place, slot.folder, slot.tree)
        if record.scope != names.GLOBAL and slot.shelf.label != LIBRARY:
            # What a repository holds under this name came with it, or has been committed.
            is_other = slot.copy is None and scope_in(slot.tree[SKILL_FILE].content) is None
            slot.is_foreign |= is_other or is_tracked(paths, slot.place / SKILL_FILE)
    set_aside([slot for slot in slots if not slot.is_foreign], record)
    return slots


def survey(
    paths: Paths, shelves: Shelves, name: str, additions: Additions | None, scope: str | None = None
) -> SkillSurvey:
    """Find every copy of a skill. `scope` is a new scope that the skill is being given."""
    record = record_of(paths, name)
    record.scope = scope or record.scope
    slots = recorded_slots(paths, shelves.managers, name, record, shelves.for_scope(record.scope))
    for slot in slots:
        _require_findable(slot)
        for file in (file for file, entry in slot.tree.items() if entry.kind == "link"):
            # Spread to that other copy, the link would replace what it leads to.
            target = Path(os.path.realpath(slot.folder / file))
            if any(target == o.folder / file for o in slots if o.folder != slot.folder):
                raise UserError(f"{slot.place / file} links to another copy. Make it a real file.")
    if record.scope != names.GLOBAL:
        ours = {slot.folder for slot in slots}
        for place in (shelf.path / name for shelf in global_shelves(paths)):
            if (place / SKILL_FILE).exists() and place.resolve() not in ours:
                raise UserError(
                    f"{place} has the name of a skill for {record.scope}. Rename or remove it, "
                    f"or run: shadowclone skills move {name} global"
                )
    return SkillSurvey(name, record, additions, slots)


def _require_findable(slot: Slot) -> None:
    found = (name for name in slot.tree if name.lower() == SKILL_FILE.lower())
    if SKILL_FILE not in slot.tree and (misspelt := next(found, None)):
        raise UserError(f"Agents do not find {slot.place / misspelt}. Rename it {SKILL_FILE}.")


def _slot(shelf: Shelf, name: str, record: SkillRecord) -> Slot:
    place = shelf.path / name
    folder = Path(os.path.realpath(place))
    return Slot(shelf, place, folder, read_contents(folder), record.copies.get(str(place)))


def record_of(paths: Paths, name: str) -> SkillRecord:
    """Return a skill's record. One never synced gets a new one, with the scope its file states."""
    if record := read_record(paths, name):
        return record
    file = paths.skills / name / SKILL_FILE
    return SkillRecord(
        scope=(scope_in(file.read_bytes()) if file.is_file() else None) or names.GLOBAL
    )
