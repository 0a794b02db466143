"""The model-free learner, fed one statement at a time and in memory."""

from collections import defaultdict

from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.learn.rules.evidence import Witness
from shadowclone.learn.rules.grouping import Grouper
from shadowclone.learn.rules.lifecycle import asserted_at, set_statuses, summarise
from shadowclone.models.rules import Rule, Status
from shadowclone.scope import names

_EVERY_OWNER = "*"


class Walk:
    """It gives what `update_rules` would, but works out only what a statement can change."""

    def __init__(self) -> None:
        self.rules: dict[str, Rule] = {}
        self._grouper = Grouper(lambda _: None, self.rules, {})
        self.merged: list[Rule] = []
        """The rules that the last statement showed to be the same as its own."""
        self._catalogue = Catalogue()
        self._in_force: dict[str, str] = {}
        self._asserted: dict[str, int] = {}
        self._telling: dict[str, list[Witness]] = defaultdict(list)

    def add(self, witness: Witness) -> tuple[Rule, bool]:
        """Return its rule, and whether that was in force there before this was said."""
        self.merged = merged = self._grouper.assign(witness)
        rule = self.rules[witness.evidence.rule_id or ""]
        scopes = [self._in_force[each.id] for each in (rule, *merged) if each.id in self._in_force]
        was_in_force = any(names.contains(s, place) for s in scopes for place in witness.scopes)
        for other in merged:
            self._asserted.pop(other.id, None)
            self._telling[rule.id] += self._telling.pop(other.id, [])
        group = self._telling[rule.id] = _telling([*self._telling[rule.id], witness])
        summarise(rule, group, had_evidence=True)
        if (at := asserted_at(group)) is not None:
            self._asserted[rule.id] = at
            self._settle(rule, witness.owner)
        return rule, was_in_force

    def _settle(self, rule: Rule, owner: str) -> None:
        """Only a rule that shares a term with this one can retire it, or be retired by it."""
        is_global = rule.scope == names.GLOBAL
        for shelf in (names.GLOBAL if is_global else owner, _EVERY_OWNER):
            self._catalogue.add(shelf, rule, rule.text)
        shelves = (_EVERY_OWNER,) if is_global else (names.GLOBAL, owner)
        near = [rule, *(each for each, _ in self._catalogue.near(shelves, meaning_of(rule.text)))]
        keys = {key for each in near for key in (each.id, each.contradicts)} & self._asserted.keys()
        rivals = {key: self.rules[key] for key in sorted(filter(None, keys))}
        set_statuses(rivals, self._asserted, {key: self._telling[key] for key in rivals})
        for key, each in rivals.items():
            self._in_force.pop(key, None)
            self._in_force |= {key: each.scope} if each.status == Status.ACTIVE else {}


def _telling(group: list[Witness]) -> list[Witness]:
    """Oldest first, less those in the middle of a long group that add nothing to it."""
    group.sort(key=lambda witness: witness.evidence.at)
    if len(group) < 60:
        return group
    kinds: dict[object, int] = {}
    for number, each in enumerate(group):
        kinds.setdefault((each.owner, each.evidence.force, each.evidence.says_global), number)
    elsewhere = next((n for n, w in enumerate(group) if w.place.scope != group[0].place.scope), 0)
    return [
        group[n] for n in sorted({*kinds.values(), elsewhere, *range(len(group) - 30, len(group))})
    ]
