"""Lists the agents, and imports each module of an agent's folder when it is first asked for."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from shadowclone.core.errors import UserError

if TYPE_CHECKING:
    from shadowclone.agents.protocols.client import ClientFacts
    from shadowclone.agents.protocols.facts import AgentFacts, SourceFacts
    from shadowclone.agents.protocols.hooks import Hooks
    from shadowclone.agents.protocols.instructions import Instructions

# Each has a folder of that name, with underscores. Lists that the user sees are in this order.
AGENTS = (
    "claude-code",
    "codex",
    "cursor",
    "antigravity",
    "gemini-cli",
    "copilot-cli",
    "opencode",
    "pi",
)


def part_of(agent: str, part: str) -> ModuleType:
    """Import one module of an agent's folder, such as `transcripts` or `engine`."""
    return import_module(_module_name(agent, part))


def has_part(agent: str, part: str) -> bool:
    return find_spec(_module_name(agent, part)) is not None


@cache
def agents_with(part: str) -> tuple[str, ...]:
    """Return the agents whose folder holds that module."""
    return tuple(agent for agent in AGENTS if has_part(agent, part))


def facts_of(agent: str) -> "AgentFacts":
    facts: AgentFacts = part_of(agent, "facts").FACTS
    return facts


def client_of(agent: str) -> "ClientFacts | None":
    return part_of(agent, "client").CLIENT if has_part(agent, "client") else None


def instructions_of(agent: str) -> "Instructions":
    """Return where an agent finds the user's instructions, which may be nowhere."""
    from shadowclone.agents.protocols.instructions import Instructions

    if not has_part(agent, "instructions"):
        return Instructions()
    instructions: Instructions = part_of(agent, "instructions").INSTRUCTIONS
    return instructions


@cache
def all_facts() -> dict[str, "AgentFacts"]:
    return {agent: facts_of(agent) for agent in AGENTS}


@cache
def agent_sources() -> dict[str, "SourceFacts"]:
    """Return every agent's sources by name. Logs come first, since they say the most."""
    sources = (each for facts in all_facts().values() for each in facts.sources.items())
    return dict(sorted(sources, key=lambda each: not each[1].is_log))


@cache
def hooks_of(name: str) -> "Hooks":
    """Return how to deliver to an agent. The user may also name it by its client's program."""
    agent = name.lower()
    if agent not in AGENTS:
        clients = (a for a in AGENTS if (client := client_of(a)) and client.program == agent)
        agent = next(clients, agent)
    if agent not in AGENTS or not has_part(agent, "hooks"):
        choices = ", ".join(agents_with("hooks"))
        raise UserError(f"There is no agent '{agent}'. Choose from: {choices}.")
    hooks: Hooks = part_of(agent, "hooks").HOOKS(agent)
    return hooks


def _module_name(agent: str, part: str) -> str:
    return f"{__package__}.{agent.replace('-', '_')}.{part}"
