"""Takes shadowclone out of the user's skills, and leaves each of them whole.

The history goes right after this, so nothing here may rest on `undo`. In doubt a copy stays.
"""

import os
import shutil
from pathlib import Path

from shadowclone.changes.files import read_exact
from shadowclone.changes.plan import Change, Plan
from shadowclone.changes.writer import Writer
from shadowclone.config.paths import Paths
from shadowclone.errors import UserError
from shadowclone.scope import names
from shadowclone.skills.additions import read_additions
from shadowclone.skills.managers import Managers
from shadowclone.skills.merge import base_of, merge
from shadowclone.skills.placing import plan_clearing, plan_excludes
from shadowclone.skills.records import base_texts, recorded_names
from shadowclone.skills.shelves import LIBRARY, global_shelves
from shadowclone.skills.survey import Slot, Survey, record_of, recorded_slots
from shadowclone.skills.tree import SKILL_FILE, Entry, changes_to, read_tree


def leave_skills(paths: Paths, writer: Writer) -> Path | None:
    """Return where the library has been moved, if it holds anything that stands nowhere else."""
    additions, managers = read_additions(paths), Managers(paths)
    shelves, library = global_shelves(paths), paths.skills.resolve()
    if paths.skills.is_symlink():
        library = Path("/nowhere")  # It is the user's own folder, and only the link will go.
    for shelf in shelves:
        if shelf.path.resolve().is_relative_to(library):
            raise UserError(f"{shelf.path} leads into the library. Put a real copy in its place.")
    in_library = {file.parent.name for file in paths.skills.glob(f"*/{SKILL_FILE}")}
    spent: set[Path] = set()
    for name in sorted(recorded_names(paths) | in_library):
        record = record_of(paths, name)
        wanted = shelves if record.scope == names.GLOBAL else []
        for slot in recorded_slots(paths, managers, name, record, wanted)[1:]:
            writer.apply(_plan_real_files(slot, library))
        slots = recorded_slots(paths, managers, name, record, wanted)
        plan = Plan("Forget")
        if _plan_leaving(plan, paths, Survey(name, record, additions.get(name), slots)):
            spent |= {paths.skills / name / file for file in slots[0].tree}
        writer.apply(plan)
    return None if paths.skills.is_symlink() else _move_rest(paths, spent)


def _plan_real_files(slot: Slot, library: Path) -> Plan:
    """What is linked into the library must not go with it."""
    plan, place = Plan("Forget"), slot.place.parent.resolve() / slot.place.name
    is_whole = slot.folder.is_relative_to(library)
    for link in [place] if is_whole else [slot.folder / name for name in slot.tree]:
        target = Path(os.path.realpath(link))
        if link.is_symlink() and target.exists() and target.is_relative_to(library):
            before, old_mode = read_exact(link)
            content, mode = read_exact(target)
            plan.add(Change(link, before, content, mode, 0, old_mode))
            for change in changes_to(link, {}, read_tree(target)):
                plan.add(change)
    return plan


def _plan_leaving(plan: Plan, paths: Paths, found: Survey) -> bool:
    """Return whether the library's copy may go."""
    record, sides = found.record, {side.place: side.tree for side in found.sides}
    # A deletion that was never approved does not spread now.
    tree, conflicts = merge(
        record.base, base_texts(paths, found.name), found.sides, keep_files=True
    )
    outside = [slot for slot in found.held if slot.shelf.label != LIBRARY]
    changed = [slot for slot in found.held if base_of(sides[slot.place]) != record.base]
    kept = [slot for slot in outside if found.is_users(slot) or (conflicts and slot in changed)]
    is_wanted = bool(changed) or not record.is_ours
    if not kept and is_wanted:
        edited = [s for s in outside if s in changed or (s.copy and s.copy.edited)]
        kept = edited or outside[:1]
    for slot in outside:
        if slot in kept:
            for change in changes_to(
                slot.folder, slot.tree, sides[slot.place] if conflicts else tree
            ):
                plan.add(change)
        else:
            plan_clearing(plan, slot)
    if not kept:
        plan_excludes(plan, paths, found.name, record, [])
    if kept or not is_wanted:
        return not (conflicts and found.slots[0] in changed)
    return _plan_rescue(plan, found, tree)


def _plan_rescue(plan: Plan, found: Survey, tree: dict[str, Entry]) -> bool:
    """A global skill that never left the library goes to the first agent's folder."""
    if found.record.copies or found.record.scope != names.GLOBAL:
        return False
    slot = found.slots[1]
    if os.path.lexists(slot.place) or any(entry.kind == "link" for entry in tree.values()):
        return False
    for change in changes_to(slot.folder, {}, tree):
        plan.add(change)
    return True


def _move_rest(paths: Paths, spent: set[Path]) -> Path | None:
    held = (Path(folder, name) for folder, _, files in os.walk(paths.skills) for name in files)
    if all(file in spent or file.name == ".DS_Store" for file in held):
        return None
    place = paths.home / "shadowclone-skills"
    while os.path.lexists(place):
        place = place.with_name(f"{place.name}-more")
    return Path(shutil.move(paths.skills, place))
