"""Tells which skills belong to a plugin or to another manager."""

import json
import os
import re
from functools import cached_property
from pathlib import Path

from shadowclone.agents.shelves import SKILL_FACTS, SKILL_FILE
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.front_matter import find_front_matter
from shadowclone.core.user_files import read_text
from shadowclone.skills.library.tree import Tree

_MANAGERS_FOLDER = re.compile(
    r"^/nix/store/|/(?:node_modules|site-packages|Cellar)/"
    r"|/\.?(?:skillshare|cc-switch|skills?-manager|skillkit)/"
    + "".join(f"|{each.plugin_pattern}" for each in SKILL_FACTS.values() if each.plugin_pattern)
)
_MANAGERS_FILE = re.compile(
    r"\.(?:claude-plugin|codex-plugin|openskills|clawd?hub|skillshare|skill-meta|managed)"
)
_MANAGERS_MARK = re.compile(
    r"""^\s*(?:managed[-_]?by|installed[-_]by|github-repo):\s*["']?(?!shadowclone)\w""",
    re.MULTILINE | re.IGNORECASE,
)


class Managers:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def own(self, place: Path, folder: Path, tree: Tree) -> bool:
        """Return whether a plugin or another skill manager owns this copy.

        `folder` is where `place` really lies.
        """
        text = tree[SKILL_FILE].content.decode("utf-8-sig", "replace")
        header = found[1] if (found := find_front_matter(text.lstrip())) else text
        target = os.path.realpath(folder / SKILL_FILE)
        plugins = (
            path for each in SKILL_FACTS.values() for path in each.plugin_folders(self._paths)
        )
        return bool(
            place.name in self._locked
            or _MANAGERS_FOLDER.search(target)
            or any(Path(target).is_relative_to(each.resolve()) for each in plugins)
            or any((each / ".claude-plugin").is_dir() for each in folder.parents[:2])
            or any(map(_MANAGERS_FILE.match, tree))
            or _MANAGERS_MARK.search(header)
        )

    @cached_property
    def _locked(self) -> set[str]:
        """Return the names of the skills that the `skills` command of npm has installed."""
        lock = self._paths.home / ".agents/.skill-lock.json"
        try:
            return set(json.loads(read_text(lock) or "{}").get("skills", ()))
        except (ValueError, AttributeError, TypeError):
            raise UserError(f"{lock} says which skills are not ours, and is damaged.") from None
