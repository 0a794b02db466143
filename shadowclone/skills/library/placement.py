"""Decides which folders get a copy of one skill, and plans the changes that put it there."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from msgspec.structs import replace

from shadowclone.core.config.paths import Paths
from shadowclone.core.revisions.files import count_missing_folders, read_exact
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.deliver.installs import repository
from shadowclone.deliver.installs.block import checksums
from shadowclone.deliver.installs.copies import plan_block
from shadowclone.deliver.installs.records import Footprint
from shadowclone.skills.library.linked_files import links_for, sources_of
from shadowclone.skills.library.modes import Modes
from shadowclone.skills.library.records import SkillCopy, SkillRecord
from shadowclone.skills.library.shelves import LIBRARY
from shadowclone.skills.library.slot import Slot
from shadowclone.skills.library.survey import SkillSurvey
from shadowclone.skills.library.tree import Tree, changes_to, folders_of


def choose_slots(survey: SkillSurvey, agents: frozenset[str]) -> list[Slot]:
    """Return the user's own copies, and the fewest further slots that reach `agents`."""
    reached: dict[Path | None, set[str]] = defaultdict(set)
    chosen = []
    # With no copy known to be the user's, any one of them may be all that they have.
    keeps_all = not survey.originals and not survey.record.is_ours
    for slot in survey.slots:
        is_in_scope = slot.holds_skill and bool(slot.shelf.readers)
        is_users = survey.is_users(slot) or (is_in_scope and (keeps_all or bool(slot.unshared)))
        is_gone = slot.copy is not None and not slot.holds_skill
        # An agent whose copy was deleted must not get the skill back from another folder.
        if is_users or is_gone or slot.is_foreign:
            reached[slot.shelf.repo] |= slot.shelf.readers
        if is_users:
            chosen.append(slot)
    usable: dict[Path | None, list[Slot]] = defaultdict(list)
    for slot in (each for each in survey.slots if each not in chosen):
        is_wanted = slot.shelf.readers & agents - reached[slot.shelf.repo]
        if is_wanted or slot.shelf.label == LIBRARY:
            is_free = slot.copy is None and not slot.tree and not is_blocked(slot.place)
            usable[slot.shelf.repo] += [slot] * (is_free or slot.holds_skill)
    further = [
        slot for repo, slots in usable.items() for slot in _fewest(slots, agents - reached[repo])
    ]
    return [*chosen, *further] or survey.held


def _fewest(slots: list[Slot], agents: frozenset[str]) -> list[Slot]:
    """Return the library's slot, and the fewest that reach as many of `agents` as all would."""
    library = [slot for slot in slots if slot.shelf.label == LIBRARY]
    shelves = [slot for slot in slots if slot.shelf.label != LIBRARY]

    def reach(some: Iterable[Slot]) -> set[str]:
        return {agent for slot in some for agent in slot.shelf.readers & agents}

    wanted = reach(shelves)
    choices = (some for size in range(len(shelves) + 1) for some in combinations(shelves, size))
    return [*library, *next(some for some in choices if reach(some) == wanted)]


def plan_slots(
    plan: Plan, paths: Paths, survey: SkillSurvey, chosen: list[Slot], tree: Tree
) -> Modes:
    """Put `tree` in the chosen slots, clear the others, and bring the record up to date."""
    record, sources = survey.record, sources_of(survey.slots)
    modes = Modes(survey, tree, set(sources))
    links: dict[Path, Tree] = defaultdict(dict)
    for slot in chosen:
        links[slot.folder] |= links_for(slot, sources, tree)
    for slot in survey.slots:
        if slot in chosen:
            wanted = tree | links[slot.folder]
            changes = changes_in(slot, modes.for_slot(slot, wanted))
            if changes and slot.shelf.repo:
                repository.require_inside_repo(slot.shelf.repo, slot.place)
                for file in (slot.place, *(slot.place / name for name in tree)):
                    repository.require_private(
                        paths, repository.root_of(paths, slot.shelf.repo), file
                    )
            for change in changes:
                plan.add(change)
            record.copies[str(slot.place)] = _copy_in(slot)
        elif slot.holds_skill:
            plan_clearing(plan, slot, is_shared=slot.folder in links)
            record.copies.pop(str(slot.place), None)
    record.modes = modes.of_originals
    record.links = {name: str(source.folder / name) for name, source in sources.items()}
    linked = [folder / name for folder, names in links.items() for name in names]
    # An editor may have replaced our link with a real file.
    linked += [slot.folder / name for slot in chosen if slot.is_spare for name in slot.unshared]
    plan_excludes(plan, paths, survey.name, record, chosen, linked)
    return modes


def changes_in(slot: Slot, wanted: Tree) -> list[Change]:
    """Return the changes that leave just `wanted` of what is ours to manage in that copy."""
    files = slot.tree | slot.disposable
    used = folders_of(files.keys() | wanted.keys())
    folders = {name: entry for name, entry in slot.contents.folders.items() if name in used}
    return list(changes_to(slot.folder, folders | files, wanted))


def _copy_in(slot: Slot) -> SkillCopy:
    copy = SkillCopy(spare=not slot.holds_skill, made=count_missing_folders(slot.place))
    if slot.copy and (slot.was_present or slot.is_restored):
        copy = replace(slot.copy, presence="present")
    if not (copy.spare or copy.inode) and slot.folder.is_dir():
        copy.inode = slot.folder.stat().st_ino
    return copy


def plan_clearing(plan: Plan, slot: Slot, is_shared: bool = False) -> None:
    """Plan to delete one copy of a skill.

    Of a link only the link goes, since what it leads to may be kept for other uses.
    """
    if slot.place.is_symlink():
        link = Path(os.path.realpath(slot.place.parent), slot.place.name)
        before, old_mode = read_exact(link)
        plan.add(Change(link, before, None, 0, 0, old_mode))
    elif not is_shared:
        made = slot.copy.made if slot.copy else 0
        for change in changes_in(slot, {}):
            spent = change.spent_folders + made
            plan.add(Change(change.path, change.before, None, 0, spent, change.old_mode))


def plan_excludes(
    plan: Plan, paths: Paths, name: str, record: SkillRecord, chosen: list[Slot], links: list[Path]
) -> None:
    """Keep out of git the copies in a project, and our links wherever they lie."""
    patterns: dict[str, str] = defaultdict(str)
    # The usual pattern `node_modules/` does not match a link.
    for link in sorted(links):
        root = None if link.is_relative_to(paths.state.resolve()) else repository_of(link)
        if root and (file := repository.exclude_file(root)):
            escaped = re.sub(r"[\\*?\[ ]", r"\\\g<0>", str(link.relative_to(root)))
            patterns[str(file)] += f"/{escaped}\n"
    for slot in chosen:
        repo = slot.shelf.repo and repository.root_of(paths, slot.shelf.repo)
        if repo and (file := repository.exclude_file(repo)):
            patterns[str(file)] += repository.exclude_patterns(repo, [slot.place])
    markers = repository.exclude_markers(f"skill {name}")
    for exclude in sorted({*patterns, *record.excludes}):
        path = Path(exclude)
        new = Footprint("exclude", existed=plan.content(path) is not None)
        footprint = record.excludes.setdefault(exclude, new)
        body = patterns[exclude]
        # Rewriting costs a pass over every other skill's block.
        is_there = body.encode() in (plan.content(path) or b"")
        if not (body and is_there and footprint.lines == checksums(body)):
            plan_block(plan, path, markers, body, footprint, [])
        if not body:
            del record.excludes[exclude]


def repository_of(path: Path) -> Path | None:
    """Return the git repository that a real path lies in, which may be the home folder."""
    return next((folder for folder in path.parents if (folder / ".git").exists()), None)


def is_blocked(place: Path) -> bool:
    """Return whether a file, or a link that now leads nowhere, is in the way of a folder there."""
    nearest = next(each for each in (place, *place.parents) if os.path.lexists(each))
    return not nearest.is_dir()
