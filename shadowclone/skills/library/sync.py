"""Plans a sync. A skill that has a conflict or a fault is left as it is, and the rest go ahead."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.config.consent import SKILLS, Consent
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.workspace import Workspace
from shadowclone.skills.library.additions import lines_for, read_additions, with_lines
from shadowclone.skills.library.damage import Inspection
from shadowclone.skills.library.document import faults_of
from shadowclone.skills.library.linked_files import diverged_credentials, sources_of
from shadowclone.skills.library.litter import is_litter
from shadowclone.skills.library.merge import Conflict, Side, base_of, merge, texts_of
from shadowclone.skills.library.placement import choose_slots, is_blocked, plan_slots
from shadowclone.skills.library.records import (
    base_folder,
    base_texts,
    plan_saving,
    record_file,
    recorded_names,
)
from shadowclone.skills.library.shelves import Shelves
from shadowclone.skills.library.survey import SkillSurvey, survey
from shadowclone.skills.library.tree import Tree, changes_to

Spread = Callable[[str, list[str]], bool | None]
"""Asks whether what the user deleted in their own copy goes from ours too. None means ask later."""


class Skill(NamedTuple):
    """One skill as it will be after the sync."""

    name: str
    scope: str
    tree: Tree
    """Its files, merged and without the managed block."""
    places: list[Path]
    is_managed: bool
    folders: Tree
    dependencies: dict[str, Path]
    """Where each folder of installed packages really stands."""


def require_consent(consent: Consent) -> None:
    if SKILLS not in consent.sources:
        raise UserError("Skills may not be read. Run: shadowclone sources enable skills")


def ask_later(name: str, deleted: list[str]) -> None:
    return None


@dataclass
class Sync:
    """A sync being planned: its changes, and the conflicts, problems and notes for the user."""

    workspace: Workspace
    plan: Plan
    spread: Spread = ask_later
    skills: list[Skill] = field(default_factory=list)
    conflicts: dict[str, list[Conflict]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    """The skills that have those problems."""
    waiting: list[str] = field(default_factory=list)
    """The skills with a deletion that is yet to be approved."""
    notes: list[str] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_consent(self.workspace.consent)
        self.shelves = Shelves(self.workspace)
        self.additions = read_additions(self.workspace.paths)
        self._excludes = Plan("")
        """The changes so far to git's exclude files, which several skills may share."""

    def names(self) -> list[str]:
        found = {name for name in self.shelves.names() if not is_litter(name)}
        return sorted(found | recorded_names(self.workspace.paths))

    def add_all(self) -> "Sync":
        for name in self.names():
            if self.shelves.is_excluded(name):
                self.notes.append(f"{name} lies in something excluded, and is left alone.")
                continue
            try:
                self.add(self.survey(name))
            except UserError as error:
                self.problems.append(str(error))
                self.held.append(name)
        return self

    def survey(self, name: str, scope: str | None = None) -> SkillSurvey:
        return survey(self.workspace.paths, self.shelves, name, self.additions.get(name), scope)

    def add(
        self,
        found: SkillSurvey,
        edit: Callable[[Tree], Tree] | None = None,
        winner: Path | None = None,
        restores: bool = False,
    ) -> None:
        """Plan one skill, with `edit` made to its merged files."""
        record, name = found.record, found.name
        for slot in found.slots:
            slot.is_restored |= bool(winner or restores) and slot.lacks_skill_file
        texts = base_texts(self.workspace.paths, name)
        inspection = Inspection(found, texts)
        sides = inspection.sound_sides(winner, restores)
        if not (edit or winner or restores) and (gone := _deleted_originals(found, sides)):
            answer = self._ask(name, [self.workspace.paths.shorten(place) for place in gone])
            if answer:
                self.remove(found)
            if answer is not False:
                return
        deleted = set() if restores else _deleted_files(found, sides, winner)
        tree, conflicts = merge(record.base, texts, sides, winner, deleted)
        if deleted and not conflicts and not winner:
            if (answer := self._ask(name, sorted(deleted))) is None:
                return
            if not answer:
                tree, conflicts = merge(record.base, texts, sides)
        if conflicts:
            self.conflicts[name] = conflicts
            return
        for file, fault in inspection.merge_faults(tree).items():
            kept = next((side.tree.get(file) for side in sides if side.place == winner), None)
            if kept is None:
                raise UserError(
                    f"With the edits in its copies merged, {name}/{file} {fault.cause}, so {name} "
                    f"is held. Make them alike, or run: {_command('resolve', name)} --keep FOLDER"
                )
            tree[file] = kept
        is_edited = bool(tree) and base_of(tree) != record.base
        notes = self._drop_deleted_copies(found)
        notes += [] if winner or restores else _put_back(found, sides, tree.keys() - deleted)
        for slot, side in zip(found.held, sides, strict=True):
            if slot.copy and is_edited:
                slot.copy.edited |= base_of(side.tree) != record.base
        record.is_ours &= not is_edited
        self.foreign += [slot.place for slot in found.slots if slot.is_foreign]
        self._plan(found, edit(tree) if edit else tree, texts)
        self.notes += notes

    def restore(self, found: SkillSurvey) -> None:
        """Plan to write a skill's deleted or broken copies and files again."""
        for slot in found.slots:
            if slot.copy and not slot.holds_skill:
                slot.is_restored = not (slot.is_foreign or is_blocked(slot.place)) and (
                    bool(slot.tree) or not slot.is_spare or slot.lacks_skill_file
                )
                if not slot.is_restored:
                    del found.record.copies[str(slot.place)]
                    slot.copy = None
        self.add(found, restores=True)

    def remove(self, found: SkillSurvey) -> None:
        """Plan to delete every copy, whatever state it is in."""
        for slot in found.slots:
            slot.is_restored = slot.lacks_skill_file
        self._plan(found, {}, base_texts(self.workspace.paths, found.name))
        self.notes += [
            f"{self.workspace.paths.shorten(slot.folder / name)} stays, since undo could not "
            "bring it back. Delete it yourself."
            for slot in found.held
            for name in sorted(slot.unshared)
            if not slot.place.is_symlink()
        ]

    def _ask(self, name: str, deleted: list[str]) -> bool | None:
        if (answer := self.spread(name, deleted)) is None:
            self.waiting.append(name)
            self.notes.append(
                f"You deleted {deleted[0]}, so the other copies of {name} wait for approval. "
                "Run: shadowclone skills sync"
            )
        return answer

    def _drop_deleted_copies(self, found: SkillSurvey) -> list[str]:
        """Record that deleted copies are not to be written again, and return notes for the user."""
        notes = []
        for slot in found.slots:
            if slot.copy and not slot.holds_skill:
                if slot.copy.presence != "dropped" and found.held:
                    notes.append(
                        f"{self.workspace.paths.shorten(slot.place)} is no longer synced, and the "
                        f"other copies stay. Write it again with `{_command('restore', found.name)}"
                        f"`, or delete them all with `{_command('remove', found.name)}`."
                    )
                slot.copy.presence = "dropped"
                if slot.shelf.repo and not slot.shelf.repo.is_dir():
                    del found.record.copies[str(slot.place)]
        return notes

    def _plan(self, found: SkillSurvey, tree: Tree, texts: Tree) -> None:
        paths, record, name = self.workspace.paths, found.record, found.name
        chosen = choose_slots(found, self.shelves.agents) if tree else []
        lines = lines_for(self.workspace, record.scope, found.additions)
        sources, linked = sources_of(found.slots), record.links
        plan = self._excludes.copy()
        modes = plan_slots(plan, paths, found, chosen, with_lines(tree, lines, found.additions))
        record.base = base_of(tree)
        for change in changes_to(base_folder(paths, name), texts, texts_of(tree)):
            plan.add(change)
        plan_saving(plan, record_file(paths, name), record if tree else None)
        if not tree and name in self.additions:
            del self.additions[name]
            plan_saving(plan, paths.additions, self.additions or None)
        for change in plan:
            is_shared = change.old_mode is not None and not paths.is_bookkeeping(change.path)
            if is_shared and self.plan.disagrees_with(change):
                raise UserError(f"{change.path} belongs to two skills. Give each its own file.")
        self.plan.extend(plan)
        self._excludes = Plan("")
        for change in (each for each in plan if each.old_mode is None):
            self._excludes.add(change)
        if tree:
            places = [slot.place for slot in chosen]
            entries = modes.for_new_copy(tree)
            files = {file: entries.pop(file) for file in tree}
            dependencies = {
                file: slot.folder / file
                for file, slot in sources.items()
                if file in slot.contents.dependencies
            }
            is_managed = name in self.additions
            self.skills.append(
                Skill(name, record.scope, files, places, is_managed, entries, dependencies)
            )
            self.notes += [
                f"{name}/{file} is a credential, and is not copied."
                for file in sorted(sources.keys() - dependencies.keys() - linked.keys())
            ]
            self.notes += [
                f"{paths.shorten(slot.folder / file)} differs from the one that other copies use, "
                f"{paths.shorten(sources[file].folder / file)}. Change that one too."
                for slot, file in diverged_credentials(found.held, sources)
            ]
            self.notes += [
                f"{paths.shorten(Path(linked[file]))} is gone, so no copy of {name} has it."
                for file in sorted(linked.keys() - sources.keys() - tree.keys())
            ]
            if faults := faults_of(name, tree[SKILL_FILE].content):
                self.notes.append(f"Some agents will skip {name}: {faults[0]}.")


def _deleted_originals(found: SkillSurvey, sides: list[Side]) -> list[Path]:
    """Return where the user's own copies were, if they deleted them all and never used ours."""
    is_used = any(s.unshared or (s.copy and s.copy.edited) for s in found.held) or any(
        base_of(side.tree) != found.record.base for side in sides
    )
    if found.originals or is_used or not found.held:
        return []
    inodes = {slot.folder.stat().st_ino for slot in found.held}
    return [
        slot.place
        for slot in found.slots
        if slot.copy and slot.copy.presence != "dropped" and not slot.is_spare
        if slot.copy.inode not in inodes
        # Losing a whole folder of skills, or a link's disk, is no verdict on each one.
        if slot.shelf.path.is_dir() and not os.path.lexists(slot.place)
    ]


def _deleted_files(found: SkillSurvey, sides: list[Side], winner: Path | None) -> set[str]:
    """Return the files that the winner lacks, or else that all the user's own copies lack."""
    deciders = {winner} if winner else {slot.place for slot in found.originals}
    deciding = [side for side in sides if side.place in deciders]
    if not deciding or not all(side.descends for side in deciding):
        return set()
    standing = {file for side in sides for file in side.tree if file in found.record.base}
    return standing - {file for side in deciding for file in side.tree}


def _put_back(found: SkillSurvey, sides: list[Side], files: set[str]) -> list[str]:
    """Return a note for each copy that is given deleted files again."""
    originals = found.originals
    way = f"delete it again and run: {_command('resolve', found.name)} --keep FOLDER"
    way = f"delete it in {originals[0].place}" if len(originals) == 1 else way
    return [
        f"{side.place / min(lacking)} is put back. To be rid of it everywhere, {way}"
        for side in sides
        if side.descends and (lacking := files & found.record.base.keys() - side.tree.keys())
    ]


def _command(verb: str, name: str) -> str:
    return f"shadowclone skills {verb} {shlex.quote(name)}"
