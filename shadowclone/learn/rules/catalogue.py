"""Finds the rules that a wording might restate or contradict, without comparing it with all."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from shadowclone.learn.language.likeness import distinctive, rivals_of
from shadowclone.learn.language.meaning import Meaning, meaning_of
from shadowclone.models.rules import Rule

_WORDINGS_PER_RULE = 8
# Bounds on one look-up, so that the cost of learning stays linear in the evidence.
_ENTRIES_PER_TERM = 300
_ENTRIES_COMPARED = 40


class Catalogue:
    """Wordings are shelved by owner, and a look-up sees only the shelves that it names."""

    def __init__(self) -> None:
        self._entries: list[tuple[Rule, Meaning]] = []
        self._shelves: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._known: dict[tuple[str, str], set[Meaning]] = defaultdict(set)

    def add(self, owner: str, rule: Rule, text: str) -> None:
        meaning, known = meaning_of(text), self._known[owner, rule.id]
        if meaning not in known and len(known) < _WORDINGS_PER_RULE:
            known.add(meaning)
            for term in _keys(meaning):
                self._shelves[owner, term].append(len(self._entries))
            self._entries.append((rule, meaning))

    def near(self, owners: Iterable[str], meaning: Meaning) -> list[tuple[Rule, Meaning]]:
        """Closest first, and of equally close ones the oldest."""
        shared: Counter[int] = Counter()
        terms = _keys(meaning)
        for owner in set(owners):
            for term in terms.union(*map(rivals_of, terms)):
                shared.update(self._shelves.get((owner, term), [])[-_ENTRIES_PER_TERM:])
        ranked = sorted(shared, key=lambda n: (-shared[n], len(self._entries[n][1].terms), n))
        return [self._entries[number] for number in ranked[:_ENTRIES_COMPARED]]


def _keys(meaning: Meaning) -> frozenset[str]:
    return distinctive(meaning.terms) or meaning.terms
