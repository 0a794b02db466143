"""Describes Copilot CLI's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    allowed = f"--allow-tool=shell({task.command.split()[0]})"
    return RehearsalRun([allowed, "--silent", "--prompt", task.prompt])


CLIENT = ClientFacts(
    "Copilot CLI",
    "copilot",
    _rehearsal,
    hooks_since="1.0.55",
    additions={"1.0.65": "new rules in an open session, and the guidance again after a compaction"},
    package="@github/copilot",
    seen_version="1.0.102",
    seen=frozenset(Ability),
)
