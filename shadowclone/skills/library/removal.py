"""Takes shadowclone out of the user's skills, and leaves each of them whole.

The history goes right after this, so nothing here may rest on `undo`. In doubt a copy stays.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.shelves import SKILL_FILE, global_shelves
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.files import read_exact, remove_empty_folders, replace_file
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.revisions.writer import Writer
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.skills.library.additions import read_additions
from shadowclone.skills.library.credential_cleanup import clean_up_credentials
from shadowclone.skills.library.damage import Inspection
from shadowclone.skills.library.linked_files import links_for, sources_of
from shadowclone.skills.library.managers import Managers
from shadowclone.skills.library.merge import base_of, merge
from shadowclone.skills.library.modes import Modes
from shadowclone.skills.library.placement import changes_in, plan_clearing, plan_excludes
from shadowclone.skills.library.records import base_texts, recorded_names
from shadowclone.skills.library.shelves import LIBRARY
from shadowclone.skills.library.slot import Slot
from shadowclone.skills.library.survey import SkillSurvey, record_of, recorded_slots
from shadowclone.skills.library.tree import ROOT, Tree, changes_to, folders_of, read_contents


class Fate(NamedTuple):
    """What leaving would do to one skill's copies in the agents' folders."""

    name: str
    going: list[Path]
    staying: list[Path]
    is_moved: bool
    """Whether the library's copy is kept too, outside the state folder."""


def preview_detaching(paths: Paths) -> Iterator[Fate]:
    """Yield what `detach_from_skills` would do to each skill, and change nothing."""
    additions, managers = read_additions(paths), Managers(paths)
    for name in _names(paths):
        record = record_of(paths, name)
        wanted = global_shelves(paths) if record.scope == names.GLOBAL else []
        slots = recorded_slots(paths, managers, name, record, wanted)
        found = SkillSurvey(name, record, additions.get(name), slots)
        kept, is_spent = _plan_leaving(Plan(""), paths, found)
        going = [s.place for s in found.held if s.shelf.label != LIBRARY and s not in kept]
        is_moved = not (is_spent or paths.skills.is_symlink())
        yield Fate(name, going, [slot.place for slot in kept], is_moved)


def detach_from_skills(workspace: Workspace) -> Path | None:
    """Remove our copies, links and rules from the user's skills, and leave each skill whole.

    Return where the library has been moved, if it holds anything that stands nowhere else.
    """
    paths, writer = workspace.paths, Writer(workspace.database, workspace.clock)
    additions, managers = read_additions(paths), Managers(paths)
    shelves, library = global_shelves(paths), paths.skills.resolve()
    if paths.skills.is_symlink():
        library = Path("/nowhere")  # It is the user's own folder, and only the link will go.
    for shelf in shelves:
        if shelf.path.resolve().is_relative_to(library):
            raise UserError(f"{shelf.path} leads into the library. Put a real copy in its place.")
    clean_up_credentials(paths, workspace.database)
    spent: set[Path] = set()
    for name in _names(paths):
        record = record_of(paths, name)
        wanted = shelves if record.scope == names.GLOBAL else []
        for slot in recorded_slots(paths, managers, name, record, wanted)[1:]:
            writer.apply(_plan_real_files(slot, library))
        record = record_of(paths, name)  # That survey took what is not synced out of it.
        slots = recorded_slots(paths, managers, name, record, wanted)
        plan = Plan("Forget")
        found = SkillSurvey(name, record, additions.get(name), slots)
        kept, is_spent = _plan_leaving(plan, paths, found)
        if not kept or record.scope == names.GLOBAL:
            plan_excludes(plan, paths, name, record, [], _kept_from_git(found, kept))
        if is_spent:
            spent |= {paths.skills / name / file for file in slots[0].tree | slots[0].disposable}
        writer.apply(plan)
        _hand_over(slots, kept, library)
    return None if paths.skills.is_symlink() else _move_rest(paths, spent)


def _names(paths: Paths) -> list[str]:
    in_library = {file.parent.name for file in paths.skills.glob(f"*/{SKILL_FILE}")}
    return sorted(recorded_names(paths) | in_library)


def _plan_real_files(slot: Slot, library: Path) -> Plan:
    """Plan to replace a copy's links into the library with real files, which will outlast it."""
    plan, place = Plan("Forget"), slot.place.parent.resolve() / slot.place.name
    is_whole = slot.folder.is_relative_to(library)
    for link in [place] if is_whole else [slot.folder / name for name in slot.tree]:
        target = Path(os.path.realpath(link))
        if link.is_symlink() and target.exists() and target.is_relative_to(library):
            before, old_mode = read_exact(link)
            content, mode = read_exact(target)
            contents = read_contents(target)
            if ROOT in contents.folders:
                content, mode = contents.folders[ROOT]
            plan.add(Change(link, before, content, mode, 0, old_mode))
            used = {n: contents.folders[n] for n in folders_of(contents.files) - {ROOT}}
            for change in changes_to(link, {}, used | contents.files):
                plan.add(change)
    return plan


def _plan_leaving(plan: Plan, paths: Paths, found: SkillSurvey) -> tuple[list[Slot], bool]:
    """Plan which copies of a skill stay. Return those, and whether the library's may go."""
    record, sides = found.record, {side.place: side.tree for side in found.sides}
    texts = base_texts(paths, found.name)
    # No file counts as deleted, so one that any copy still has is kept.
    tree, conflicts = merge(record.base, texts, found.sides)
    inspection = Inspection(found, texts)
    broken = {damage.place for damage in inspection.damage} & sides.keys()
    differ = bool(conflicts or broken or inspection.merge_faults(tree))
    outside = [slot for slot in found.held if slot.shelf.label != LIBRARY]
    changed = [slot for slot in found.held if base_of(sides[slot.place]) != record.base]
    kept = [slot for slot in outside if found.is_users(slot) or (differ and slot in changed)]
    is_wanted = bool(changed) or not record.is_ours
    if not kept and is_wanted:
        edited = [s for s in outside if s in changed or (s.copy and s.copy.edited)]
        kept = edited or outside[:1]
    if broken and all(slot.place in broken for slot in kept):
        kept += [slot for slot in outside if slot.place not in broken][:1]
    for slot in outside:
        if slot in kept:
            for change in _changes_to_keep(found, slot, sides[slot.place] if differ else tree):
                plan.add(change)
        else:
            plan_clearing(plan, slot, is_shared=any(slot.folder == o.folder for o in kept))
    if kept or not is_wanted:
        is_needed = bool(broken) and all(slot.place in broken for slot in kept)
        return kept, not (is_needed or (differ and found.slots[0] in changed))
    if not _can_be_rescued(found, tree):
        return [], False
    for change in _changes_to_keep(found, found.slots[1], tree):
        plan.add(change)
    return [found.slots[1]], True


def _changes_to_keep(found: SkillSurvey, slot: Slot, tree: Tree) -> list[Change]:
    links = links_for(slot, sources_of(found.slots), tree)
    return changes_in(slot, Modes(found, tree, set(links)).for_slot(slot, tree | links))


def _kept_from_git(found: SkillSurvey, kept: list[Slot]) -> list[Path]:
    """Return where we have put a credential, packages or a link to one, or are about to."""
    return [
        slot.folder / name
        for slot in kept
        for name in sources_of(found.slots)
        if slot.is_spare or name not in slot.unshared
    ]


def _can_be_rescued(found: SkillSurvey, tree: Tree) -> bool:
    """Return whether a global skill that never left the library can go to the first shelf."""
    if found.record.copies or found.record.scope != names.GLOBAL:
        return False
    has_links = any(entry.kind == "link" for entry in tree.values())
    return not (has_links or os.path.lexists(found.slots[1].place))


def _hand_over(slots: list[Slot], kept: list[Slot], library: Path) -> None:
    """Move the credentials and dependencies that a kept copy links to out of those that go."""
    staying = {slot.folder for slot in kept}
    for slot in slots:
        is_going = slot.folder.is_relative_to(library) or (slot.holds_skill and slot.is_spare)
        for name in sorted(slot.unshared) if is_going and slot.folder not in staying else ():
            source = slot.folder / name
            paths = sorted(folder / name for folder in staying)
            links = [p for p in paths if p.is_symlink() and p.resolve() == source.resolve()]
            if not links or source.is_symlink():
                for link in links:
                    replace_file(link, os.fsencode(source.resolve()), stat.S_IFLNK)
                continue
            links[0].unlink()
            if name in slot.contents.credentials:
                source.chmod(source.stat().st_mode & 0o700)  # It may be leaving a private folder.
            shutil.move(source, links[0])
            for link in links[1:]:
                replace_file(link, os.fsencode(links[0]), stat.S_IFLNK)
            remove_empty_folders(source, name.count("/") + 1 + (slot.copy.made if slot.copy else 0))


def _move_rest(paths: Paths, spent: set[Path]) -> Path | None:
    held = (Path(folder, name) for folder, _, files in os.walk(paths.skills) for name in files)
    if all(file in spent or file.name == ".DS_Store" or _is_lock(file) for file in held):
        return None
    place = paths.home / "shadowclone-skills"
    while os.path.lexists(place):
        place = place.with_name(f"{place.name}-more")
    paths.skills.chmod(0o700)  # As private as it was within the state folder.
    return Path(shutil.move(paths.skills, place))


def _is_lock(file: Path) -> bool:
    return file.name.startswith(".#") and file.is_symlink()
