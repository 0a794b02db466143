"""Describes Antigravity's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import ClientFacts, TrialRun, TrialTask


def _trial(task: TrialTask) -> TrialRun:
    # Without a folder named, it works in one of its own.
    return TrialRun(["--add-dir", task.folder, "-p", task.prompt])


CLIENT = ClientFacts("Antigravity", "agy", _trial)
