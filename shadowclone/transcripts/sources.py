"""Lists the sources, and finds the adapter that reads each one that holds transcripts."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import cast

from shadowclone.agents.protocols.facts import SourceFacts
from shadowclone.agents.protocols.transcripts import LogSource, Source, StoreSource
from shadowclone.agents.registry import agent_sources, all_facts, part_of
from shadowclone.core.config.consent import OTHER_SOURCES, SHELL
from shadowclone.core.config.settings import Settings

SOURCE_FACTS = {**agent_sources(), SHELL: SourceFacts(OTHER_SOURCES[SHELL])}
"""The facts of each source that holds transcripts, including the shell's history."""
SOURCES = {name: facts.reads for name, facts in SOURCE_FACTS.items()} | OTHER_SOURCES
"""What is read of each source, as the user is told."""
ADAPTERS = frozenset(SOURCE_FACTS)


@cache
def adapter(source: str) -> Source:
    """Import a source's adapter on first use, so that one that is off costs no start-up time."""
    if source == SHELL:
        return cast(Source, import_module(f"{__package__}.shell"))
    agent = next(agent for agent, facts in all_facts().items() if source in facts.sources)
    return cast(Source, part_of(agent, SOURCE_FACTS[source].module))


def log_adapter(source: str) -> LogSource:
    return cast(LogSource, adapter(source))


def store_adapter(source: str) -> StoreSource:
    return cast(StoreSource, adapter(source))


def detected_roots(source: str, settings: Settings) -> list[Path]:
    """Return the source's roots that hold anything, which is all we may know before consent."""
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
