"""The first screen of `init`: the sources that may be read."""

from collections.abc import Collection
from pathlib import Path

from shadowclone.admin.consent import offered_sources
from shadowclone.agents.registry import all_facts
from shadowclone.agents.shelves import global_shelves
from shadowclone.cli.checklist import Checklist, Row
from shadowclone.cli.keyboard import ENTER
from shadowclone.cli.screen import show_checklist
from shadowclone.core.config.consent import (
    AGENT_COMMANDS,
    AGENT_INSTRUCTIONS,
    AGENT_MEMORIES,
    GIT_METADATA,
    RULE_FILES,
    SHELL,
    SKILLS,
    SSH_HOSTS,
)
from shadowclone.core.config.settings import Settings
from shadowclone.transcripts.sources import ADAPTERS, SOURCE_FACTS, SOURCES, detected_roots

_GIT_BENEFIT = "With it, a rule follows its repository into every clone."


def choose_sources(settings: Settings, named: Collection[str]) -> dict[str, bool] | None:
    """Return whether each source that was offered is allowed, or None if the user quits."""
    allowed = {*named, *settings.consent.sources}
    offered = named or {*offered_sources(settings), *allowed}
    # Those that most people want come first, where a digit reaches them.
    order = [*(e for e in SOURCE_FACTS if e != SHELL), GIT_METADATA, AGENT_COMMANDS, *SOURCES]
    rows = [
        Row(name, name, name in allowed, _where(settings, name), _detail(name))
        for name in dict.fromkeys(order)
        if name in offered
    ]
    introduction = "It reads only what you tick, and keeps what it learns on this machine."
    if show_checklist(Checklist("1 of 3: What may shadowclone read?", introduction, rows)) != ENTER:
        return None
    return {row.name: row.is_on for row in rows}


def _detail(name: str) -> str:
    benefit = SOURCE_FACTS[name].benefit if name in ADAPTERS else ""
    return f"{name}: {SOURCES[name]} {_GIT_BENEFIT if name == GIT_METADATA else benefit}".strip()


def _where(settings: Settings, name: str) -> str:
    paths, found = settings.paths, list[Path]()
    if name in ADAPTERS:
        return ", ".join(map(paths.shorten, detected_roots(name, settings))) or "nothing found"
    if name == SSH_HOSTS:
        found = [paths.ssh_config]
    elif name == SKILLS:
        found = [shelf.path for shelf in global_shelves(paths)]
    elif name == AGENT_INSTRUCTIONS:
        found = [file for each in all_facts().values() for file in each.global_instructions(paths)]
    places = [paths.shorten(path) for path in dict.fromkeys(found) if path.exists()]
    further = {
        GIT_METADATA: [".git in the folders that you worked in"],
        AGENT_COMMANDS: ["in the transcripts that you tick"],
        AGENT_INSTRUCTIONS: ["CLAUDE.md and AGENTS.md in repositories"],
        RULE_FILES: [".cursor/rules, .claude/rules and the like"],
        AGENT_MEMORIES: ["what your agents have noted about you"],
    }
    return ", ".join(places + further.get(name, [])) or "nothing found"
