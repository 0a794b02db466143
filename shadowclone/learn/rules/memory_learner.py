"""The model-free learner, fed one statement at a time and in memory."""

from shadowclone.core.scope import names
from shadowclone.learn.rules.evidence import Witness
from shadowclone.learn.rules.grouping import assign
from shadowclone.learn.rules.rulebook import Rulebook
from shadowclone.learn.rules.statuses import settle
from shadowclone.learn.rules.summary import summarise
from shadowclone.models.rules import Rule, Status


class MemoryLearner:
    """Learns rules from evidence in the order it was said, with no database and no model."""

    def __init__(self) -> None:
        self._book = Rulebook()
        self.rules = self._book.rules
        self.merged: list[Rule] = []
        """The rules that the last statement showed to be the same as its own."""
        self._in_force: dict[str, str] = {}

    def add(self, witness: Witness) -> tuple[Rule, bool]:
        """Learn from one piece of evidence.

        Return its rule, and whether that was already in force in the place where this was said.
        """
        book = self._book
        rule, self.merged = assign(book, witness)
        changed = {each.id: each for each in (rule, *self.merged)}
        scopes = [self._in_force[key] for key in changed if key in self._in_force]
        was_in_force = any(names.contains(s, place) for s in scopes for place in witness.scopes)
        for key, each in changed.items():
            book.groups[key] = _telling(book.groups[key])
            summarise(each, book.groups[key], had_evidence=True)
        for key in settle(book, changed):
            self._in_force.pop(key, None)
            if self.rules[key].status == Status.ACTIVE:
                self._in_force[key] = self.rules[key].scope
        return rule, was_in_force


def _telling(group: list[Witness]) -> list[Witness]:
    """Sort the evidence oldest first, and drop what adds nothing from a long group's middle."""
    group.sort(key=lambda witness: witness.turn)
    if len(group) < 60:
        return group
    kinds: dict[object, int] = {}
    for number, each in enumerate(group):
        evidence = each.evidence
        kinds.setdefault(
            (each.owner, evidence.force, evidence.says_global, evidence.fragment), number
        )
    elsewhere = next((n for n, w in enumerate(group) if w.place.scope != group[0].place.scope), 0)
    return [
        group[n] for n in sorted({*kinds.values(), elsewhere, *range(len(group) - 30, len(group))})
    ]
