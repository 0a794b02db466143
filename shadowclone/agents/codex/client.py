"""Describes Codex's program, and how `doctor --try` starts it."""

import json

from shadowclone.agents.protocols.client import Ability, ClientFacts, RehearsalRun, RehearsalTask


def _rehearsal(task: RehearsalTask) -> RehearsalRun:
    # Without this, Codex would store in the user's config that the folder is trusted.
    trust = f'projects={{{json.dumps(task.folder, ensure_ascii=False)}={{trust_level="trusted"}}}}'
    options = ["exec", "--ephemeral", "--sandbox", "workspace-write", "-c", trust, "-"]
    return RehearsalRun(options, task.prompt)


CLIENT = ClientFacts("Codex", "codex", _rehearsal, seen_version="0.177.3", seen=frozenset(Ability))
