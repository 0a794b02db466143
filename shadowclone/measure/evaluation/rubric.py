"""The rules that trials are scored by."""

from hashlib import sha256
from pathlib import Path

import msgspec

from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.breaches import breaches
from shadowclone.deliver.guards.guard import Guard
from shadowclone.deliver.guards.switch import list_guards
from shadowclone.profile.compiler import Guidance

FOLLOWED, BROKEN, NOT_APPLICABLE, UNKNOWN = OUTCOMES = (
    "followed",
    "broken",
    "not_applicable",
    "unknown",
)


class Criterion(msgspec.Struct):
    id: str
    text: str
    commands: list[str] = []
    paths: list[str] = []

    @property
    def is_coded(self) -> bool:
        return bool(self.commands or self.paths)

    def score(self, commands: list[str], files: list[str]) -> str:
        """Score a trial by the rule's guard. An attempt counts, even if the sandbox stopped it."""
        guards, root = [Guard(self.id, self.commands, self.paths)], "/worktree"
        acts = [("", files), *((command, []) for command in commands)]
        if any(any(breaches(guards, *act, root, Path(root))) for act in acts):
            return BROKEN
        had_occasion = (self.commands and commands) or (self.paths and files)
        return FOLLOWED if had_occasion else NOT_APPLICABLE


def rubric_of(workspace: Workspace, guidance: Guidance) -> list[Criterion]:
    guards = {each.rule.id: each.guard for each in list_guards(workspace) if each.state != "paused"}
    return [
        Criterion(rule.id, redact(rule.text), guard.commands, guard.paths)
        for rule in sorted(guidance.rules, key=lambda rule: rule.id)
        for guard in [guards.get(rule.id, Guard(rule.id, [], []))]
    ]


def digest_of(rubric: list[Criterion]) -> str:
    return sha256(msgspec.json.encode(rubric)).hexdigest()
