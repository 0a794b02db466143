"""Writes a skill for an agent in a sandbox, which can follow no link to the user's copies."""

import shutil
from pathlib import Path

from shadowclone.core.revisions.files import replace_file
from shadowclone.skills.library.sync import Skill

_LOGINS = shutil.ignore_patterns(
    ".env", ".env.*", ".npmrc", ".netrc", ".pypirc", "pip.conf", ".git"
)


def write_skill(skill: Skill, folder: Path) -> None:
    """Write its files and its dependencies to `folder`, and none of its credentials."""
    entries = skill.folders | skill.tree
    for name in sorted(entries, key=Path):
        replace_file(folder / name, entries[name].content, entries[name].mode)
    for name, source in skill.dependencies.items():
        if source.is_dir() and not (folder / name).exists():
            # Through a hard link, the agent could change the user's own packages.
            shutil.copytree(source, folder / name, symlinks=True, ignore=_LOGINS)
