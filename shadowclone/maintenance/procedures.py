"""Finds the procedures that the user has spelled out in several sessions."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from shadowclone.observe.source import stable_hash
from shadowclone.redact.secrets import PLACEHOLDER
from shadowclone.scope import names
from shadowclone.signal.meaning import meaning_of
from shadowclone.signal.sentences import mask_quotes, own_words
from shadowclone.skills import document

SESSIONS_TO_DRAFT = 3
_FEWEST_STEPS, _MOST_STEPS, _FEWEST_TERMS = 3, 20, 6
_ALIKE = 0.5
_MOST_COMPARED = 200
_ITEM = re.compile(
    r"(?:^[ \t]*+(?:[-*•]|(?:step )?\d{1,2}[.):])|(?<=\s)\d[.)](?= \w))[ \t]+", re.I | re.M
)
_ORDER = r"(?:first(?:ly)?|then|next|after that|afterwards|finally|lastly|at the end)"
_SEQUENCE = re.compile(rf"(?:^|[,;.:] +|\band )(?:and )?{_ORDER}\b|\bthen\b|->|→", re.I)
_BREAK = re.compile(
    rf"(?:[,;.]\s+|\n+|\s*(?:->|→)\s*|\s+(?=(?:and )?then\b)|\s+(?=and {_ORDER}\b))", re.I
)
_LEAD_IN = re.compile(rf"^(?:(?:and|please|{_ORDER})\b[\s,:]*)+", re.I)
# A step tells the agent to do something. These begin a story or a bug report.
_NARRATES = re.compile(
    r"(?:i|it|its|the|this|that|there|they|he|she|a|an|my|nothing|when|if|but|so|why|what)\b", re.I
)


class Spelling(NamedTuple):
    """A procedure as one message gives it."""

    title: str
    steps: list[str]
    terms: frozenset[int]


@dataclass
class Procedure:
    spelling: Spelling
    """The fullest one."""
    first: Spelling
    owner: str
    scopes: set[str] = field(default_factory=set)
    sessions: set[int] = field(default_factory=set)
    places: set[int] = field(default_factory=set)

    @property
    def scope(self) -> str:
        return min(self.scopes) if len(self.scopes) == 1 else self.owner

    @property
    def name(self) -> str:
        words = (self.spelling.title or " ".join(self.spelling.steps[:2])).split()
        return document.name_from([word for word in words if meaning_of(word).terms][:4])

    def skill_text(self, name: str, scope: str) -> str:
        title, steps, _ = self.spelling
        summary = "; ".join(steps)[:600]
        when = f'Use when the user asks for this: "{title}".' if title else "Use for that work."
        listed = "".join(f"{n}. {document.inert(step)}\n" for n, step in enumerate(steps, 1))
        body = f"# {document.inert(title or name)}\n\nDo these in order.\n\n{listed}"
        return document.render(name, f"The user's own procedure: {summary}. {when}", scope, body)


class Procedures:
    """Fed with messages in time order."""

    def __init__(self) -> None:
        self._all: list[Procedure] = []
        self._by_term: dict[tuple[str, int], list[int]] = defaultdict(list)

    def add(self, text: str, scope: str, session: int, place: int) -> None:
        if (spelling := spelling_in(text)) is None:
            return
        owner = names.owner_of(scope)
        shared = Counter(
            number
            for term in sorted(spelling.terms)
            for number in self._by_term[owner, term][-_MOST_COMPARED:]
        )
        near = (self._all[number] for number, _ in shared.most_common(10))
        procedure = next((p for p in near if are_alike(p.first.terms, spelling.terms)), None)
        if procedure is None:
            for term in spelling.terms:
                self._by_term[owner, term].append(len(self._all))
            self._all.append(procedure := Procedure(spelling, spelling, owner))
        fullness = [(len(each.steps), bool(each.title)) for each in (spelling, procedure.spelling)]
        if fullness[0] >= fullness[1]:
            procedure.spelling = spelling
        procedure.scopes.add(scope)
        procedure.sessions.add(session)
        procedure.places.add(place)

    def recurring(self) -> list[Procedure]:
        return [each for each in self._all if len(each.sessions) >= SESSIONS_TO_DRAFT]


def are_alike(one: frozenset[int], other: frozenset[int]) -> bool:
    return len(one & other) >= _ALIKE * len(one | other)


def spelling_in(text: str) -> Spelling | None:
    text = own_words(text)
    masked = mask_quotes(text)
    if len(items := list(_ITEM.finditer(masked))) >= _FEWEST_STEPS:
        title = text[: items[0].start()]
        steps = [piece.partition("\n")[0] for piece in _between(text, items)[1:]]
    elif marker := _SEQUENCE.search(masked):
        start = masked.rfind(": ", 0, marker.end()) + 1
        title = text[:start]
        steps = _between(text[start:], list(_BREAK.finditer(masked[start:])))
        if not title and re.match(
            r"\s*(?:to|when|whenever|before|for|every time)\b", steps[0], re.I
        ):
            title = steps.pop(0)
    else:
        return None
    steps = [step for each in steps if (step := _LEAD_IN.sub("", each.strip()).strip(" .,;"))]
    orders = [step for step in steps if not _NARRATES.match(step)]
    is_plain = all(len(step) <= 300 and PLACEHOLDER not in step for step in steps)
    if not (is_plain and _FEWEST_STEPS <= len(orders) <= _MOST_STEPS):
        return None
    terms = frozenset(stable_hash(term) for step in steps for term in meaning_of(step).terms)
    title = re.split(r"[.!?]\s|\n", title.strip())[-1].strip(" :,")
    title = "" if PLACEHOLDER in title or len(title) > 120 else title
    is_enough = len(terms) >= _FEWEST_TERMS and 3 * len(orders) >= 2 * len(steps)
    return Spelling(title, steps, terms) if is_enough else None


def _between(text: str, marks: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(m.end() for m in marks)], [*(m.start() for m in marks), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
