"""The sources that hold transcripts. A new agent is one module and one line here."""

import os
from pathlib import Path

from shadowclone.config.paths import Paths
from shadowclone.observe import claude_code, codex
from shadowclone.observe.source import Source

ADAPTERS: dict[str, Source] = {"claude-code": claude_code, "codex": codex}


def detected_roots(source: str, paths: Paths) -> list[Path]:
    """The source's folders that hold anything, which is all we may know before consent."""
    roots = ADAPTERS[source].roots(paths) if source in ADAPTERS else []
    return [root for root in roots if _holds_anything(root)]


def _holds_anything(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is not None
    except OSError:
        return False
