"""Describes Gemini CLI's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    allowed = f"--allowed-tools=run_shell_command({task.command})"
    return RehearsalRun(["--skip-trust", allowed, "--prompt", task.prompt])


CLIENT = ClientFacts(
    "Gemini CLI",
    "gemini",
    _rehearsal,
    hooks_since="0.26.0",
    package="@google/gemini-cli",
    seen_version="0.72.0",
    seen=frozenset(Ability),
)
