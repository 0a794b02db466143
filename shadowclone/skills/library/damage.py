"""Finds the broken files in a skill's copies, which must neither spread nor be overwritten."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.shelves import SKILL_FILE
from shadowclone.core.errors import UserError
from shadowclone.core.redact.tokens import issued_keys
from shadowclone.skills.library.faults import Fault, fault_in
from shadowclone.skills.library.merge import Side, is_unchanged
from shadowclone.skills.library.placement import repository_of
from shadowclone.skills.library.survey import SkillSurvey
from shadowclone.skills.library.tree import PLAIN, RUNNABLE, SkillFile, Tree

_MISSING = Fault("is missing", may_be_meant=False)
_DANGLING = Fault("is a link that leads nowhere")
_KEY = Fault("seems to hold a key, which a copy would take into a git repository")


class Damage(NamedTuple):
    """One broken file in one copy of a skill."""

    place: Path
    file: str
    fault: Fault


class Inspection:
    """Compares the copies of one skill with its files as they were last synced."""

    def __init__(self, found: SkillSurvey, texts: Tree) -> None:
        self._found, self._sides = found, found.sides
        self._synced: Tree = {}
        for file, base in found.record.base.items():
            versions = (side.tree.get(file) for side in self._sides)
            if entry := next((each for each in versions if is_unchanged(base, each)), None):
                self._synced[file] = entry
            elif base.digest in texts:
                mode = RUNNABLE if base.kind == "runnable" else PLAIN
                self._synced[file] = SkillFile(texts[base.digest].content, mode & ~0o077)
        self.damage = [
            Damage(side.place, file, fault)
            for side in self._sides
            for file, fault in self._faults(side.tree)
        ]
        self.damage += [
            Damage(side.place, file, fault)
            for side in self._sides
            for file, fault in self._faults_of_place(side)
        ]
        self.damage += [
            Damage(slot.place, SKILL_FILE, _MISSING)
            for slot in found.slots
            if found.held and slot.lacks_skill_file and not slot.is_restored
        ]

    def sound_sides(self, winner: Path | None, restores: bool) -> list[Side]:
        """Return the copies to merge, or refuse if one is broken.

        To restore, or to name a winner, is to give up the broken files of the other copies.
        """
        trees = {side.place: dict(side.tree) for side in self._sides}
        held = []
        for each in self.damage:
            if each.place == winner:
                held += [] if each.fault.may_be_meant else [each]
            elif winner and each.file in trees[winner]:
                trees[each.place][each.file] = trees[winner][each.file]
            elif (winner or restores) and each.file in self._synced:
                trees[each.place][each.file] = self._synced[each.file]
            else:
                held.append(each)
        if held:
            raise UserError("\n".join(map(self._describe, held)))
        return [side._replace(tree=trees[side.place]) for side in self._sides]

    def merge_faults(self, merged: Tree) -> dict[str, Fault]:
        """Return the faults of the files that no single copy holds in that form."""
        return {
            file: fault
            for file, fault in self._faults(merged)
            if all(
                file not in side.tree or side.tree[file].content != merged[file].content
                for side in self._sides
            )
        }

    def _faults(self, tree: Tree) -> Iterator[tuple[str, Fault]]:
        for file, entry in tree.items():
            old = self._synced.get(file)
            is_same = old is not None and old.content == entry.content
            # An empty SKILL.md is never in step, even where every copy has it.
            if entry.kind == "link" or (is_same and (entry.content or file != SKILL_FILE)):
                continue
            before = old.content if old and old.kind != "link" else None
            if fault := fault_in(self._found.name, file, before, entry.content):
                yield file, fault

    def _faults_of_place(self, side: Side) -> Iterator[tuple[str, Fault]]:
        for file, entry in side.tree.items():
            was_file = file in self._synced and self._synced[file].kind != "link"
            if entry.kind == "link" and was_file and not os.path.exists(side.place / file):
                yield file, _DANGLING
        # Any other file that holds a key stays where it is, and is linked to.
        new, old = (_text_of(tree) for tree in (side.tree, self._synced))
        if new != old and issued_keys(new) - issued_keys(old):
            repositories = {repository_of(slot.folder) for slot in self._found.slots}
            if repositories - {None, repository_of(side.place.resolve())}:
                yield SKILL_FILE, _KEY

    def _describe(self, damage: Damage) -> str:
        name, (place, file, fault) = shlex.quote(self._found.name), damage
        cure = "Put it back, delete its folder" if fault == _MISSING else "Mend the file"
        message = f"{place / file} {fault.cause}, so {self._found.name} is held. {cure}"
        if file in self._synced and self._synced[file].content:
            message += f", or run: shadowclone skills restore {name}"
        elif file in self._synced:
            message += ", or find its last version in: shadowclone history"
        if fault.may_be_meant:
            keep = shlex.quote(str(place))
            return f"{message} (if it is meant: shadowclone skills resolve {name} --keep {keep})"
        return message


def _text_of(tree: Tree) -> str:
    return tree[SKILL_FILE].content.decode(errors="replace") if SKILL_FILE in tree else ""
