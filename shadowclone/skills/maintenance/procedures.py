"""Finds the procedures that the user has spelled out in several sessions."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from shadowclone.profile.language.meaning import meaning_of
from shadowclone.skills.library import document
from shadowclone.skills.maintenance.steps import Spelling, spelling_in

SESSIONS_TO_DRAFT = 3
_ALIKE = 0.5
_MOST_COMPARED = 200
_SPELLINGS_KEPT = 10


@dataclass
class Procedure:
    first: Spelling
    owner: str
    spellings: list[Spelling] = field(default_factory=list)
    scopes: set[str] = field(default_factory=set)
    sessions: set[int] = field(default_factory=set)
    places: set[int] = field(default_factory=set)

    @property
    def spelling(self) -> Spelling:
        """The one with most of what recurs, and least of what was said only once."""
        said = Counter(term for each in self.spellings for term in each.terms)

        def merit(each: Spelling) -> tuple[int, bool, bool, int]:
            is_generic = not any(character.isdigit() for character in each.title)
            shared = sum(2 if said[term] > 1 else -1 for term in each.terms)
            return shared, is_generic, bool(each.title), len(each.whole)

        return max(self.spellings, key=merit)

    @property
    def scope(self) -> str:
        return min(self.scopes) if len(self.scopes) == 1 else self.owner

    @property
    def name(self) -> str:
        words = (self.spelling.title or " ".join(self.spelling.steps[:2])).split()
        return document.name_from([word for word in words if meaning_of(word).terms][:4])

    def skill_text(self) -> str:
        name, (title, steps, _, whole) = self.name, self.spelling
        when = f'Use when the user asks for this: "{title}".' if title else "Use for that work."
        description = f"The user's own procedure: {'; '.join(steps)[:600]}. {when}"
        lines = whole.splitlines() or [f"{n}. {step}" for n, step in enumerate(steps, 1)]
        words = "".join(
            " " * (len(x) - len(x.lstrip())) + document.escape_for_skill(x) + "\n" for x in lines
        )
        body = (
            f"# {document.escape_for_skill(title or name)}\n\nIn the user's own words:\n\n{words}"
        )
        return document.render(name, description, self.scope, body)


class Procedures:
    """Fed with messages in time order."""

    def __init__(self) -> None:
        self._all: list[Procedure] = []
        self._by_term: dict[tuple[str, int], list[int]] = defaultdict(list)

    def add(self, text: str, scope: str, owner: str, session: int, place: int) -> bool:
        """Return whether it spells out a procedure that recurs."""
        if (spelling := spelling_in(text)) is None:
            return False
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
            self._all.append(procedure := Procedure(spelling, owner))
        procedure.spellings = [*procedure.spellings[1 - _SPELLINGS_KEPT :], spelling]
        procedure.scopes.add(scope)
        procedure.sessions.add(session)
        procedure.places.add(place)
        return len(procedure.sessions) >= SESSIONS_TO_DRAFT

    def recurring(self) -> list[Procedure]:
        return [each for each in self._all if len(each.sessions) >= SESSIONS_TO_DRAFT]


def are_alike(one: frozenset[int], other: frozenset[int]) -> bool:
    return len(one & other) >= _ALIKE * len(one | other)
