"""Lists the shelves: the folders in which agents look for skills, and which agents read each."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shadowclone.agents.protocols.facts import SkillFolder
from shadowclone.agents.registry import all_facts
from shadowclone.core.config.paths import Paths

SKILL_FILE = "SKILL.md"
SKILL_FACTS = {agent: facts.skills for agent, facts in all_facts().items() if facts.skills}
"""The `SkillFacts` of each agent that takes skills."""


class Shelf(NamedTuple):
    """A folder of skills, and the agents that read it."""

    label: str
    path: Path
    readers: frozenset[str] = frozenset()
    repo: Path | None = None


def global_shelves(paths: Paths) -> list[Shelf]:
    """Return the user's shelves in the order of the registry, in which they are also filled."""
    return _merged(
        (agent, each) for agent, facts in SKILL_FACTS.items() for each in facts.folders(paths)
    )


def repository_shelves(repo: Path) -> list[Shelf]:
    shelves = _merged((a, each) for a, facts in SKILL_FACTS.items() for each in facts.in_repository)
    return [shelf._replace(path=repo / shelf.path, repo=repo) for shelf in shelves]


def _merged(folders: Iterable[tuple[str, SkillFolder]]) -> list[Shelf]:
    shelves: dict[str, Shelf] = {}
    for agent, (label, path, is_read) in folders:
        shelf = shelves.setdefault(label, Shelf(label, path))
        if is_read:
            shelves[label] = shelf._replace(readers=shelf.readers | {agent})
    return list(shelves.values())
