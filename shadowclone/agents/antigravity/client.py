"""Describes Antigravity's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    # Without a folder named, it works in one of its own.
    return RehearsalRun(["--add-dir", task.folder, "-p", task.prompt])


CLIENT = ClientFacts("Antigravity", "agy", _rehearsal)
