"""Describes Claude Code's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import Ability, ClientFacts, TrialRun, TrialTask


def _trial(task: TrialTask) -> TrialRun:
    only = ["--tools", "Bash", "--allowedTools", f"Bash({task.command})", "--strict-mcp-config"]
    return TrialRun(["--print", "--no-session-persistence", *only], task.prompt)


CLIENT = ClientFacts(
    "Claude Code", "claude", _trial, seen_version="2.1.358", seen=frozenset(Ability)
)
