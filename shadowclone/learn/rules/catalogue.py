"""Finds the rules that a wording might restate or contradict, without comparing it with all."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from shadowclone.models.rules import Rule
from shadowclone.profile.language.likeness import distinctive, rivals_of
from shadowclone.profile.language.meaning import Meaning, meaning_of

_WORDINGS_PER_RULE = 8
# Bounds on one look-up, so that the cost of learning stays linear in the evidence.
_ENTRIES_PER_TERM = 300
ENTRIES_COMPARED = 40


class Catalogue:
    """An index of rules by the terms of their wordings, and by topic.

    Wordings are shelved by owner, and a look-up sees only the shelves that it names.
    """

    def __init__(self) -> None:
        self._entries: list[tuple[Rule, Meaning]] = []
        self._ties: list[tuple[int, int, str]] = []
        self._shelves: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._known: dict[tuple[str, str], set[Meaning]] = defaultdict(set)
        self._topics: dict[tuple[str, str], dict[str, Rule]] = defaultdict(dict)
        self.keys: dict[str, set[tuple[str, str]]] = defaultdict(set)
        """The shelves and terms under which each rule stands."""

    def add(self, owner: str, rule: Rule, text: str) -> None:
        known = self._known[owner, rule.id]
        if len(known) < _WORDINGS_PER_RULE and (meaning := meaning_of(text)) not in known:
            known.add(meaning)
            for term in _keys(meaning):
                self._shelves[owner, term].append(len(self._entries))
                self.keys[rule.id].add((owner, term))
            self._entries.append((rule, meaning))
            self._ties.append((len(meaning.terms), rule.created_at, rule.id))

    def add_topic(self, owner: str, rule: Rule, topic: str) -> None:
        self._topics[owner, topic][rule.id] = rule
        self.keys[rule.id].add((owner, topic))

    def near(self, owners: Iterable[str], meaning: Meaning) -> list[tuple[Rule, Meaning]]:
        """Return the rules and wordings that share most terms: closest first, then oldest."""
        shared: Counter[int] = Counter()
        for owner in set(owners):
            for term in terms_to_seek(meaning):
                shared.update(self._shelves.get((owner, term), [])[-_ENTRIES_PER_TERM:])
        fewest = min((count for _, count in shared.most_common(ENTRIES_COMPARED)), default=0)
        ranked = sorted((-k, self._ties[n], n) for n, k in shared.items() if k >= fewest)
        return [self._entries[number] for *_, number in ranked[:ENTRIES_COMPARED]]

    def about(self, owners: Iterable[str], topic: str) -> list[Rule]:
        """Return the owners' rules on a topic, oldest first."""
        found = (rule for each in set(owners) for rule in self._topics[each, topic].values())
        return sorted(found, key=lambda rule: (rule.created_at, rule.id))


def terms_to_seek(meaning: Meaning) -> frozenset[str]:
    """Return the terms by which to look a meaning up: its own, and their rivals."""
    terms = _keys(meaning)
    return terms.union(*map(rivals_of, terms))


def _keys(meaning: Meaning) -> frozenset[str]:
    return distinctive(meaning.terms) or meaning.terms
