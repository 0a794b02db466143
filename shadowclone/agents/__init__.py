"""How each agent is reached. Standard library only: hooks use it."""

from importlib import import_module
from typing import cast

from shadowclone.agents.shapes import Agent
from shadowclone.errors import UserError

AGENTS = ("claude-code", "codex", "cursor", "antigravity")


def agent_named(name: str) -> Agent:
    name = {"claude": "claude-code"}.get(name.lower(), name.lower())
    if name not in AGENTS:
        raise UserError(f"There is no agent '{name}'. Choose from: {', '.join(AGENTS)}.")
    return cast(Agent, import_module(f"shadowclone.agents.{name.replace('-', '_')}"))
