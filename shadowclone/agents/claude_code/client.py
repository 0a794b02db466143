"""Describes Claude Code's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    only = ["--tools", "Bash", "--allowedTools", f"Bash({task.command})", "--strict-mcp-config"]
    return RehearsalRun(["--print", "--no-session-persistence", *only], task.prompt)


CLIENT = ClientFacts(
    "Claude Code", "claude", _rehearsal, seen_version="2.1.358", seen=frozenset(Ability)
)
