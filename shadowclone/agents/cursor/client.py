"""Describes Cursor's program, and how `doctor --try` starts it."""

from shadowclone.agents.protocols.client import ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    allowed = {"permissions": {"allow": [f"Shell({task.command.split()[0]})"], "deny": []}}
    options = ["--print", "--output-format", "text", "--trust", "--workspace", task.folder]
    return RehearsalRun(options, task.prompt, {".cursor/cli.json": allowed})


CLIENT = ClientFacts("Cursor", "cursor-agent", _rehearsal)
