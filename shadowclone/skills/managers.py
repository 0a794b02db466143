"""Tells which skills belong to a plugin or to another manager."""

import json
import os
import re
from functools import cached_property
from pathlib import Path

from shadowclone.config.paths import Paths
from shadowclone.config.text import decode, read_bytes
from shadowclone.errors import UserError
from shadowclone.skills.tree import SKILL_FILE, Tree

_MANAGERS_FOLDER = re.compile(
    r"^/nix/store/|/(?:node_modules|site-packages|Cellar|skills-cursor|\.system)/"
    r"|/\.(?:claude|codex|cursor|gemini|agents)/(?:plugins|extensions)/"
    r"|/\.?(?:skillshare|cc-switch|skills?-manager|skillkit)/"
)
_MANAGERS_FILE = re.compile(
    r"\.(?:claude-plugin|codex-plugin|openskills|clawd?hub|skillshare|skill-meta|managed)"
)
_MANAGERS_MARK = re.compile(
    rb"""^\s*(?:managed[-_]?by|installed[-_]by|github-repo):\s*["']?(?!shadowclone)\w""",
    re.MULTILINE | re.IGNORECASE,
)


class Managers:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def own(self, place: Path, folder: Path, tree: Tree) -> bool:
        """`folder` is where `place` really lies."""
        header = tree[SKILL_FILE].content.partition(b"\n---")[0]
        target = os.path.realpath(folder / SKILL_FILE)
        plugins = (self._paths.claude / "plugins", self._paths.codex / "plugins")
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
        """The skills that the `skills` command of npm has installed."""
        lock = self._paths.home / ".agents/.skill-lock.json"
        try:
            return set(json.loads(decode(lock, read_bytes(lock)) or "{}").get("skills", ()))
        except (ValueError, AttributeError, TypeError):
            raise UserError(f"{lock} says which skills are not ours, and is damaged.") from None
