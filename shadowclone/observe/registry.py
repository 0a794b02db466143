"""The sources that hold transcripts. A new agent is one adapter and one line here."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from shadowclone.config.settings import Settings
from shadowclone.observe.adapter import LogSource, Source, StoreSource

LOGS = frozenset({"claude-code", "codex"})
STORES = frozenset(
    {
        "claude-prompts",
        "cursor",
        "antigravity",
        "gemini-cli",
        "copilot-cli",
        "opencode",
        "pi",
        "shell",
    }
)
ADAPTERS = LOGS | STORES


@cache
def adapter(source: str) -> Source:
    """Imported on first use, so that a source that is off costs no start-up time."""
    module: Source = import_module(f"{__package__}.{source.replace('-', '_')}")
    return module


def log_adapter(source: str) -> LogSource:
    return cast(LogSource, adapter(source))


def store_adapter(source: str) -> StoreSource:
    return cast(StoreSource, adapter(source))


def detected_roots(source: str, settings: Settings) -> list[Path]:
    """The source's roots that hold anything, which is all we may know before consent."""
    roots = adapter(source).roots(settings) if source in ADAPTERS else []
    return [root for root in roots if _holds_anything(root)]


def _holds_anything(root: Path) -> bool:
    try:
        if root.is_file():
            return root.stat().st_size > 0
        with os.scandir(root) as entries:
            return next(entries, None) is not None
    except OSError:
        return False


if TYPE_CHECKING:
    from shadowclone.observe import (
        antigravity,
        claude_code,
        claude_prompts,
        codex,
        copilot_cli,
        cursor,
        gemini_cli,
        opencode,
        pi,
        shell,
    )

    # Holds each adapter to its protocol, which an import by name would not.
    _logs: list[LogSource] = [claude_code, codex]
    _stores: list[StoreSource] = [antigravity, claude_prompts, copilot_cli, cursor]
    _stores += [gemini_cli, opencode, pi, shell]
