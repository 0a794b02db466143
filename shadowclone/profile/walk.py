"""The model-free learner, fed one statement at a time and in memory."""

from collections import defaultdict

from shadowclone.models.rules import Rule, Status
from shadowclone.profile.evidence import Witness
from shadowclone.profile.grouping import Grouper
from shadowclone.profile.lifecycle import asserted_at, set_statuses, summarise
from shadowclone.scope import names


class Walk:
    """It gives what `update_rules` would, but works out only what a statement can change."""

    def __init__(self) -> None:
        self.rules: dict[str, Rule] = {}
        self._grouper = Grouper(lambda _: None, self.rules, {})
        self.merged: list[Rule] = []
        """The rules that the last statement showed to be the same as its own."""
        self._asserted: dict[str, int] = {}
        self._telling: dict[str, list[Witness]] = defaultdict(list)

    def add(self, witness: Witness) -> tuple[Rule, bool]:
        """Return its rule, and whether that was in force there before this was said."""
        active = {
            key: self.rules[key].scope
            for key in self._asserted
            if self.rules[key].status == Status.ACTIVE
        }
        merged = self._grouper.assign(witness)
        rule = self.rules[witness.evidence.rule_id or ""]
        self.merged = merged
        scopes = [active[each.id] for each in (rule, *merged) if each.id in active]
        was_in_force = any(names.contains(s, place) for s in scopes for place in witness.scopes)
        for other in merged:
            self._asserted.pop(other.id, None)
            self._telling[rule.id] += self._telling.pop(other.id, [])
        group = self._telling[rule.id] = _telling([*self._telling[rule.id], witness])
        summarise(rule, group, had_evidence=True)
        if (at := asserted_at(group)) is not None:
            self._asserted[rule.id] = at
            owners = (names.GLOBAL, witness.owner)
            near = {
                k: self.rules[k]
                for k in self._asserted
                if names.owner_of(self.rules[k].scope) in owners
            }
            rivals = (
                {k: self.rules[k] for k in self._asserted} if rule.scope == names.GLOBAL else near
            )
            set_statuses(rivals, self._asserted, {key: self._telling[key] for key in rivals})
        return rule, was_in_force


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
