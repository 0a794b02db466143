"""Asks a model how a skill falls short of the profile, and checks what it says."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from shadowclone.agents.protocols.engine import Question
from shadowclone.core.redact.secrets import PLACEHOLDER, redact
from shadowclone.engine.prompts import build_question
from shadowclone.profile.compiled import CompiledRule
from shadowclone.skills.library.document import faults_of
from shadowclone.skills.library.sync import Skill
from shadowclone.skills.maintenance.checks import MAX_CHARACTERS, text_of
from shadowclone.skills.maintenance.proposals import source_of


class Edit(msgspec.Struct):
    rule_id: str
    old: str
    new: str


class ReviewReply(msgspec.Struct):
    add: list[str]
    edits: list[Edit]


@dataclass
class Advice:
    rules: list[CompiledRule] = field(default_factory=list)
    """Those that the skill should state."""
    text: str = ""
    """The skill with the edits made, or empty if there are none."""
    grounds: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.rules or self.text)


class Review(NamedTuple):
    skill: Skill
    rules: list[CompiledRule]

    @property
    def question(self) -> Question:
        return build_question(
            __package__,
            "review",
            ReviewReply,
            rules=[{"id": rule.id, "text": redact(rule.text)} for rule in self.rules],
            skill=redact(text_of(self.skill))[:MAX_CHARACTERS],
        )

    @property
    def digest(self) -> str:
        return sha256(f"{self.skill.is_managed} {self.question.text}".encode()).hexdigest()

    def judge(self, data: Any) -> Advice:
        reply, rules = msgspec.convert(data, ReviewReply), {rule.id: rule for rule in self.rules}
        advice, text = Advice(), source_of(self.skill) or ""
        advice.rules = [
            rule
            for rule in rules.values()
            if rule.id in reply.add
            and rule.text not in text
            and not rule.holds_secret
            and redact(rule.text) == rule.text
        ]
        for edit in reply.edits:
            old, new = (_like(text, each) for each in (edit.old, edit.new))
            edited = text.replace(old, new)
            is_safe = PLACEHOLDER not in new and redact(new) == new and old != new
            if edit.rule_id in rules and old and text.count(old) == 1 and is_safe:
                faults = [len(faults_of(self.skill.name, t.encode())) for t in (edited, text)]
                if faults[0] <= faults[1]:
                    advice.text = text = edited
                    advice.grounds.append(edit.rule_id)
        return advice


def _like(text: str, piece: str) -> str:
    piece = piece.encode(errors="replace").decode().replace("\r\n", "\n")
    return piece.replace("\n", "\r\n") if "\r\n" in text else piece
