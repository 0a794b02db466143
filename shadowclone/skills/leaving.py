"""Takes shadowclone out of the user's skills, and leaves each of them whole."""

import os
from collections.abc import Iterator
from pathlib import Path

from shadowclone.changes.plan import Change, Plan
from shadowclone.changes.writer import Writer
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.skills.additions import read_additions, with_lines
from shadowclone.skills.document import scope_in
from shadowclone.skills.merge import base_of, merge
from shadowclone.skills.placing import plan_clearing, plan_excludes
from shadowclone.skills.records import Copy, Record, read_record, recorded_names
from shadowclone.skills.shelves import LIBRARY, global_shelves
from shadowclone.skills.survey import Slot, Survey, recorded_slots
from shadowclone.skills.tree import SKILL_FILE, Tree, changes_to


def leave_skills(paths: Paths, writer: Writer) -> list[Path]:
    """Return the skills that had no place outside the library, in their new places."""
    additions, rescued = read_additions(paths), []
    in_library = {path.name for path in paths.skills.glob("*") if path.is_dir()}
    for name in sorted(recorded_names(paths) | in_library):
        record = read_record(paths, name) or Record()
        slots = recorded_slots(paths, name, record, [])
        for place in _replace_links(paths, writer, name, slots):
            record.copies[str(place)] = Copy()
        found = Survey(name, record, additions.get(name), recorded_slots(paths, name, record, []))
        plan = Plan("Forget")
        rescued += _plan_leaving(plan, paths, found)
        writer.apply(plan)
    return rescued


def _replace_links(paths: Paths, writer: Writer, name: str, slots: list[Slot]) -> Iterator[Path]:
    """What the user has linked to the library must not go with it."""
    library, tree = paths.skills.resolve(), slots[0].tree
    places = {slot.place for slot in slots[1:]} | {s.path / name for s in global_shelves(paths)}
    for place in sorted(places):
        if place.parent.resolve().is_relative_to(library):
            raise UserError(f"{place.parent} leads into the library. Put a real copy in its place.")
        if place.is_symlink() and place.resolve().is_relative_to(library):
            link, plan = place.parent.resolve() / name, Plan("Forget")
            plan.add(Change(link, os.readlink(os.fsencode(link)), None, 0, 0, 0o120000))
            for change in changes_to(link, {}, tree):
                plan.add(change)
            writer.apply(plan)
            yield place


def _plan_leaving(plan: Plan, paths: Paths, found: Survey) -> list[Path]:
    record, sides = found.record, {side.place: side.tree for side in found.sides}
    tree, conflicts = merge(record.base, found.sides)
    outside = [slot for slot in found.held if slot.shelf.label != LIBRARY]
    is_edited = bool(conflicts) or base_of(tree) != record.base
    kept = [slot for slot in outside if not (slot.copy and slot.copy.spare)]
    if conflicts:
        # Each version stays where it is.
        kept += [s for s in outside if s not in kept and base_of(sides[s.place]) != record.base]
    elif not kept and (is_edited or not record.is_ours):
        kept = outside[:1]
    # A spare copy that the user has linked to is theirs.
    linked = {slot.folder for slot in kept}
    for slot in outside:
        if slot in kept or slot.folder in linked:
            wanted = sides[slot.place] if conflicts else tree
            for change in changes_to(slot.folder, slot.tree, wanted):
                plan.add(change)
        else:
            plan_clearing(plan, slot)
    if not kept:
        plan_excludes(plan, found.name, record, [])
    own = sides.get(paths.skills / found.name) or with_lines(found.slots[0].tree, {}, None)
    is_library_edited = bool(own) and base_of(own) != record.base
    was_deleted = any(copy.presence == "deleted" for copy in record.copies.values()) or any(
        slot.was_present and not slot.holds_skill and slot.shelf.path.is_dir()
        for slot in found.slots
    )
    is_only_copy = bool(own) and not kept and not record.is_ours and not was_deleted
    if is_only_copy or (is_library_edited and (conflicts or not kept)):
        return [_plan_rescue(plan, paths, found.name, own)]
    return []


def _plan_rescue(plan: Plan, paths: Paths, name: str, tree: Tree) -> Path:
    """Into an agent's folder, unless the name is taken there or the skill is not global."""
    is_global = SKILL_FILE in tree and scope_in(tree[SKILL_FILE].content) in (None, "global")
    place = paths.claude / "skills" / name
    if not is_global or os.path.lexists(place):
        place = paths.home / "shadowclone-skills" / name
    while os.path.lexists(place):
        place = place.with_name(f"{place.name}-kept")
    for change in changes_to(place.resolve(), {}, tree):
        plan.add(change)
    return place
