"""Describes OpenCode's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    # It would put quotes round a prompt that came as an argument.
    return RehearsalRun(["run", "--dir", task.folder, "--title", "shadowclone doctor"], task.prompt)


CLIENT = ClientFacts(
    "OpenCode",
    "opencode",
    _rehearsal,
    hooks_since="1.1.65",
    package="opencode-ai",
    seen_version="1.19.5",
    seen=frozenset(Ability),
)
