"""Describes Pi's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    return RehearsalRun(["--no-session", "--print", task.prompt])


CLIENT = ClientFacts(
    "Pi",
    "pi",
    _rehearsal,
    hooks_since="0.47.0",
    additions={"0.87.0": "a required step before it finishes", "0.99.0": "MCP"},
    package="@earendil-works/pi-coding-agent",
    seen_version="1.10.0",
    seen=frozenset(Ability),
)
