"""Finds the same preference under two ids, as when two machines have each learned it."""

from collections.abc import Iterable

from msgspec.structs import replace

from shadowclone.core.scope import names
from shadowclone.exchange.replacement import can_replace, words_of
from shadowclone.exchange.sync.merge import Merge, wording_merit
from shadowclone.exchange.sync.own import NOTHING, Own
from shadowclone.exchange.sync.records import Record, State
from shadowclone.learn.habits.asks import stance_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.language.meaning import meaning_of


class _Finder:
    """An index of records, in which to look for the twin of another."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = {each.id: each for each in records}
        self._by_words: dict[str, list[str]] = {}
        self._catalogue = Catalogue()
        for each in self._records.values():
            entry, shelf = Rule(id=each.id, created_at=0), names.top_of(each.scope)
            self._by_words.setdefault(words_of(each.text), []).append(each.id)
            self._catalogue.add(shelf, entry, each.text)
            if stance := stance_of(each.text):
                self._catalogue.add_topic(shelf, entry, stance.topic)

    def twin_of(self, record: Record) -> Record | None:
        shelves, stance = (names.GLOBAL, names.top_of(record.scope)), stance_of(record.text)
        near = [rule for rule, _ in self._catalogue.near(shelves, meaning_of(record.text))]
        near += self._catalogue.about(shelves, stance.topic) if stance else []
        ids = [*self._by_words.get(words_of(record.text), ()), *(each.id for each in near)]
        found = filter(None, map(self._records.get, ids))
        return next((each for each in found if _are_twins(record, each)), None)

    def drop(self, rule_id: str) -> None:
        del self._records[rule_id]


def merge_twins(result: Merge, own: dict[str, Own], remote: dict[str, Record]) -> None:
    """Make one rule of each pair of twins, of which one is on the remote and one is not yet."""
    present = {key: each.record for key, each in own.items() if each.record} | result.wanted
    active = [each for each in present.values() if each.state == State.ACTIVE]
    active = [each for each in active if each.id not in result.staying]
    there = {key for key, each in remote.items() if each.state == State.ACTIVE}
    new = [e for e in active if e.id not in there and not own.get(e.id, NOTHING).was_undone]
    finder = _Finder([each for each in active if each.id in there] if new else ())
    for ours in new:
        if theirs := finder.twin_of(ours):
            finder.drop(theirs.id)
            kept, lost = sorted((ours.id, theirs.id))
            result.wanted[kept] = replace(_joined(ours, theirs), id=kept)
            result.wanted[lost] = Record(lost, State.RETIRED, into=kept)


def covered_candidates(result: Merge, own: dict[str, Own]) -> dict[Rule, str]:
    """Return the candidates that an arriving rule says already, each with that rule's id."""
    arriving = [each for each in result.wanted.values() if each.state == State.ACTIVE]
    rules = (each.rule for key, each in own.items() if each.rule and key not in result.wanted)
    waiting = [e for e in rules if e.status == Status.CANDIDATE and not (e.hidden or e.opinion)]
    finder, found = _Finder(arriving if waiting else ()), {}
    for rule in waiting if arriving else ():
        record = Record(rule.id, State.ACTIVE, rule.scope, rule.text, Provenance(rule.provenance))
        twin = finder.twin_of(record)
        if twin and names.contains(twin.scope, rule.scope) and can_replace(twin, record):
            found[rule] = twin.id
    return found


def _are_twins(one: Record, other: Record) -> bool:
    if one.forked_from or other.forked_from or _scope_of_both(one, other) is None:
        return False
    for name in ("guard", "trigger"):
        first, second = getattr(one, name), getattr(other, name)
        if first and second and first != second:
            return False
    return _wording(one, other) is not None


def _wording(ours: Record, theirs: Record) -> Record | None:
    """Return the one whose words can stand for both. What the user decided on yields to no less."""
    pairs = ((theirs, ours), (ours, theirs))
    fit = (a for a, b in pairs if wording_merit(a) >= wording_merit(b) and can_replace(a, b))
    return next(fit, None)


def _scope_of_both(one: Record, other: Record) -> str | None:
    """Return the scope of the two as one rule. None if that would move what the user placed."""
    scope = names.around(one.scope, other.scope)
    holds_both = all(names.contains(scope, each.scope) for each in (one, other))
    moves = any(each.placed and each.scope != scope for each in (one, other))
    # A rule that was worded for one owner may hold what only that owner should see.
    leaks = scope == names.GLOBAL and one.scope != other.scope
    return scope if holds_both and not (moves or leaks) else None


def _joined(ours: Record, theirs: Record) -> Record:
    return replace(
        _wording(ours, theirs) or theirs,
        scope=_scope_of_both(ours, theirs) or theirs.scope,
        placed=ours.placed or theirs.placed,
        decided=ours.decided or theirs.decided,
        imported=ours.imported or theirs.imported,
        guard=ours.guard or theirs.guard,
        trigger=ours.trigger or theirs.trigger,
        rank=max(ours.rank, theirs.rank),
        asserted=max(ours.asserted, theirs.asserted),
    )
