"""What one call is about: one owner's moments, and what is known already."""

import re
from typing import Literal, NamedTuple

import msgspec

from shadowclone.agents.protocols.engine import Question
from shadowclone.engine.prompts import build_question
from shadowclone.profile.language.sentences import without_fences

_TYPED_CHARACTERS = 1500
_LEAD_CHARACTERS = 300
# Fenced, indented, quoted and tabled lines, and long code spans, are where agents repeat files.
_NOT_PROSE = re.compile(
    r"(```|~~~).*?(?:\1|\Z)|^(?: {4}|\t|[ \t]*+[>|])[^\n]*+|`[^`\n]{40,}+`|\"[^\"\n]{80,}+\"",
    re.DOTALL | re.MULTILINE,
)


class Moment(NamedTuple):
    key: int
    place_id: int
    at: int
    typed: str
    lead: str


class KnownRule(NamedTuple):
    id: str
    text: str
    status: str


class Citation(msgspec.Struct):
    moment: str
    quote: str


class ProposedLesson(msgspec.Struct, kw_only=True):
    operation: Literal["add", "reinforce", "reword", "narrow", "contradict"]
    rule_id: str = ""
    text: str = ""
    lasting: bool = False
    everywhere: bool = False
    evidence: list[Citation]


class Proposals(msgspec.Struct):
    proposals: list[ProposedLesson]


class Batch(NamedTuple):
    owner: str
    moments: dict[str, Moment]
    """By an id that means nothing outside the batch."""
    rules: list[KnownRule]
    instructions: list[str]

    @property
    def question(self) -> Question:
        return build_question(
            __package__,
            "distill",
            Proposals,
            rules=[rule._asdict() for rule in self.rules],
            instructions=self.instructions,
            moments=[
                {"moment": name, "agent_said_before": moment.lead, "typed": moment.typed}
                for name, moment in self.moments.items()
            ],
        )


def numbered(moments: list[Moment]) -> dict[str, Moment]:
    return {f"m{number}": moment for number, moment in enumerate(moments, 1)}


def typed_part(text: str) -> str:
    """People put what they want before a paste or after it, so both ends are kept."""
    text, half = without_fences(text).strip(), _TYPED_CHARACTERS // 2
    return text if len(text) <= _TYPED_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"


def prose_part(text: str) -> str:
    return " ".join(_NOT_PROSE.sub(" ", without_fences(text)).split())[-_LEAD_CHARACTERS:]
