"""Defines `Slot`: one place where a copy of a skill is, or could be."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from shadowclone.agents.shelves import SKILL_FILE, Shelf
from shadowclone.skills.library.records import SkillCopy
from shadowclone.skills.library.tree import Contents, Tree


@dataclass
class Slot:
    shelf: Shelf
    place: Path
    folder: Path
    """Where `place` really lies. Links can give several slots one folder."""
    contents: Contents
    copy: SkillCopy | None
    is_foreign: bool = False
    """Whether what stands there is somebody else's."""
    is_restored: bool = False
    """Whether it has lost its SKILL.md, and is to get it back."""
    disposable: Tree = field(default_factory=dict)
    """What we put there that is no part of the skill, such as a link to its dependencies."""

    @property
    def tree(self) -> Tree:
        return self.contents.files

    @property
    def unshared(self) -> set[str]:
        """Return the paths of the credentials and dependencies that this copy has of its own."""
        return self.contents.credentials | self.contents.dependencies

    @property
    def is_spare(self) -> bool:
        """Return whether we made this copy, and not the user."""
        return self.copy is not None and self.copy.spare

    @property
    def holds_skill(self) -> bool:
        return (SKILL_FILE in self.tree or self.is_restored) and not self.is_foreign

    @property
    def targets(self) -> list[Path]:
        """Return the real path that each link in this copy leads to."""
        links = (name for name, entry in self.tree.items() if entry.kind == "link")
        return [Path(os.path.realpath(self.folder / name)) for name in links]

    @property
    def was_present(self) -> bool:
        return self.copy is not None and self.copy.presence == "present"

    @property
    def lacks_skill_file(self) -> bool:
        """Return whether its SKILL.md was deleted, and not the whole copy."""
        return self.was_present and self.folder.is_dir() and SKILL_FILE not in self.tree
