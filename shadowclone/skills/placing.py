"""Decides where one skill is to stand, and plans the changes that put it there."""

import os
from collections import defaultdict
from pathlib import Path

from shadowclone.changes.files import count_missing_folders, read_exact
from shadowclone.changes.plan import Change, Plan
from shadowclone.config.paths import Paths
from shadowclone.integrations import repository
from shadowclone.integrations.copies import plan_block
from shadowclone.integrations.records import Footprint
from shadowclone.skills.records import Copy, Record
from shadowclone.skills.shelves import LIBRARY
from shadowclone.skills.survey import Slot, Survey
from shadowclone.skills.tree import Tree, changes_to


def choose_slots(survey: Survey, agents: frozenset[str]) -> list[Slot]:
    """The user's own copies, and the fewest further ones that reach `agents`."""
    reached: dict[Path | None, set[str]] = defaultdict(set)
    chosen = []
    for slot in survey.slots:
        is_users = survey.is_users(slot)
        is_gone = slot.copy is not None and not slot.holds_skill
        # An agent whose copy was deleted must not get the skill back from another folder.
        if is_users or is_gone or slot.is_foreign:
            reached[slot.shelf.repo] |= slot.shelf.readers
        if is_users:
            chosen.append(slot)
    for slot in survey.slots:
        is_free = slot.copy is None and not slot.tree and not _is_blocked(slot.place)
        lacking = slot.shelf.readers & agents - reached[slot.shelf.repo]
        is_wanted = bool(lacking) or slot.shelf.label == LIBRARY
        if is_wanted and (is_free or slot.holds_skill) and slot not in chosen:
            reached[slot.shelf.repo] |= slot.shelf.readers
            chosen.append(slot)
    return chosen


def plan_slots(plan: Plan, paths: Paths, survey: Survey, chosen: list[Slot], tree: Tree) -> None:
    """Put `tree` in the chosen slots, clear the others, and bring the record up to date."""
    record, filled = survey.record, {slot.folder for slot in chosen}
    for slot in survey.slots:
        if slot in chosen:
            changes = list(changes_to(slot.folder, slot.tree, tree))
            if changes and slot.shelf.repo:
                repository.require_own(slot.shelf.repo, slot.place)
                for file in (slot.place, *(slot.place / name for name in tree)):
                    repository.require_private(
                        paths, repository.root_of(paths, slot.shelf.repo), file
                    )
            for change in changes:
                plan.add(change)
            new = Copy(spare=not slot.holds_skill, made=count_missing_folders(slot.place))
            record.copies[str(slot.place)] = slot.copy if slot.was_present and slot.copy else new
        elif slot.holds_skill:
            plan_clearing(plan, slot, is_shared=slot.folder in filled)
            record.copies.pop(str(slot.place), None)
    plan_excludes(plan, paths, survey.name, record, chosen)


def plan_clearing(plan: Plan, slot: Slot, is_shared: bool = False) -> None:
    """Of a link only the link goes, since what it leads to may be kept for other uses."""
    if slot.place.is_symlink():
        link = Path(os.path.realpath(slot.place.parent), slot.place.name)
        before, old_mode = read_exact(link)
        plan.add(Change(link, before, None, 0, 0, old_mode))
    elif not is_shared:
        made = slot.copy.made if slot.copy else 0
        for change in changes_to(slot.folder, slot.tree, {}):
            spent = change.spent_folders + made
            plan.add(Change(change.path, change.before, None, 0, spent, change.old_mode))


def plan_excludes(plan: Plan, paths: Paths, name: str, record: Record, chosen: list[Slot]) -> None:
    patterns: dict[str, str] = defaultdict(str)
    for slot in chosen:
        repo = slot.shelf.repo and repository.root_of(paths, slot.shelf.repo)
        if repo and (file := repository.exclude_file(repo)):
            patterns[str(file)] += repository.exclude_patterns(repo, [slot.place])
    markers = repository.exclude_markers(f"skill {name}")
    for exclude in sorted({*patterns, *record.excludes}):
        path = Path(exclude)
        new = Footprint("exclude", existed=plan.content(path) is not None)
        footprint = record.excludes.setdefault(exclude, new)
        plan_block(plan, path, markers, patterns[exclude], footprint, [])
        if not patterns[exclude]:
            del record.excludes[exclude]


def _is_blocked(place: Path) -> bool:
    """By a file, or by a link to something that is not there now."""
    nearest = next(each for each in (place, *place.parents) if os.path.lexists(each))
    return not nearest.is_dir()
