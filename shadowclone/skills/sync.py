"""Plans a sync. A skill that has a conflict or a fault is left as it is, and the rest go ahead."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shadowclone.changes.plan import Plan
from shadowclone.config.consent import SKILLS
from shadowclone.errors import UserError
from shadowclone.skills.additions import lines_for, read_additions, with_lines
from shadowclone.skills.document import faults_of
from shadowclone.skills.merge import Conflict, base_of, merge, texts_of
from shadowclone.skills.placing import choose_slots, plan_slots
from shadowclone.skills.records import (
    base_folder,
    base_texts,
    plan_saving,
    record_file,
    recorded_names,
)
from shadowclone.skills.shelves import Shelves
from shadowclone.skills.survey import Survey, survey
from shadowclone.skills.tree import SKILL_FILE, Tree, changes_to
from shadowclone.workspace import Workspace

Spread = Callable[[str, list[str]], bool | None]
"""Given a skill and what was deleted, whether it is to go everywhere. None asks again later."""


class Skill(NamedTuple):
    name: str
    scope: str
    tree: Tree
    """Merged, and without the managed block."""
    places: list[Path]
    is_managed: bool


def require_consent(workspace: Workspace) -> None:
    if SKILLS not in workspace.consent.sources:
        raise UserError("Skills may not be read. Run: shadowclone sources enable skills")


def ask_later(name: str, deleted: list[str]) -> None:
    return None


@dataclass
class Sync:
    workspace: Workspace
    plan: Plan
    spread: Spread = ask_later
    skills: list[Skill] = field(default_factory=list)
    conflicts: dict[str, list[Conflict]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    foreign: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_consent(self.workspace)
        self.shelves = Shelves(self.workspace)
        self.additions = read_additions(self.workspace.paths)

    def names(self) -> list[str]:
        return sorted(self.shelves.names() | recorded_names(self.workspace.paths))

    def add_all(self) -> "Sync":
        for name in self.names():
            try:
                self.add(self.survey(name))
            except UserError as error:
                self.problems.append(str(error))
        return self

    def survey(self, name: str, scope: str | None = None) -> Survey:
        return survey(self.workspace.paths, self.shelves, name, self.additions.get(name), scope)

    def add(
        self,
        found: Survey,
        edit: Callable[[Tree], Tree] | None = None,
        winner: Path | None = None,
        keep_files: bool = False,
    ) -> None:
        """Plan one skill, with `edit` made to its merged files."""
        record, name, sides = found.record, found.name, found.sides
        texts = base_texts(self.workspace.paths, name)
        tree, conflicts = merge(record.base, texts, sides, winner, keep_files)
        if conflicts:
            self.conflicts[name] = conflicts
            return
        is_edited = bool(tree) and base_of(tree) != record.base
        is_moved = any(not slot.copy for slot in found.held)
        deleted = self._note_deletions(found, is_edited or is_moved)
        files = sorted(record.base.keys() - tree.keys())
        if tree and deleted and self._spreads(found, deleted):
            tree = {}
        elif tree and files and not winner and not (answer := self.spread(name, files)):
            if answer is False and not keep_files:
                self.add(found, edit, keep_files=True)
            else:
                self.notes.append(f"{name} waits, since {files[0]} was deleted from one copy.")
            return
        for slot, side in zip(found.held, sides, strict=True):
            if slot.copy and is_edited:
                slot.copy.edited |= base_of(side.tree) != record.base
        record.is_ours &= not is_edited
        self.foreign += [slot.place for slot in found.slots if slot.is_foreign]
        self._plan(found, edit(tree) if edit else tree, texts)

    def _note_deletions(self, found: Survey, is_wanted: bool) -> list[str]:
        deleted = []
        for slot in found.slots:
            if slot.copy and not slot.holds_skill:
                # Losing a whole folder of skills is no verdict on each one. Nor is a deletion
                # a verdict on an edit that was made elsewhere.
                is_meant = slot.shelf.path.is_dir() and not (
                    slot.place.is_symlink() or slot.is_foreign
                )
                is_open = is_meant and not is_wanted and slot.copy.presence != "dropped"
                place = self.workspace.paths.shorten(slot.place)
                if slot.was_present and not is_open and found.held:
                    restore = f"shadowclone skills restore {found.name}"
                    self.notes.append(f"{place} is no longer synced. To write it again: {restore}")
                slot.copy.presence = "deleted" if is_open else "dropped"
                if slot.shelf.repo and not slot.shelf.repo.is_dir():
                    del found.record.copies[str(slot.place)]
                deleted += [place] * is_open
        return deleted

    def _spreads(self, found: Survey, deleted: list[str]) -> bool:
        answer = self.spread(found.name, deleted)
        if answer is None:
            self.notes.append(f"{deleted[0]} was deleted. The other copies wait for approval.")
        elif not answer:
            for copy in found.record.copies.values():
                copy.presence = "dropped" if copy.presence == "deleted" else copy.presence
        return bool(answer)

    def _plan(self, found: Survey, tree: Tree, texts: Tree) -> None:
        paths, record, name = self.workspace.paths, found.record, found.name
        chosen = choose_slots(found, self.shelves.agents) if tree else []
        lines = lines_for(self.workspace, record.scope, found.additions)
        # Several skills of one repository change the same exclude file.
        plan = (
            self.plan.copy() if record.excludes or any(s.shelf.repo for s in chosen) else Plan("")
        )
        plan_slots(plan, paths, found, chosen, with_lines(tree, lines, found.additions))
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
        if tree:
            places = [slot.place for slot in chosen]
            self.skills.append(Skill(name, record.scope, tree, places, name in self.additions))
            if faults := faults_of(name, tree[SKILL_FILE].content):
                self.notes.append(f"Some agents will skip {name}: {faults[0]}.")
