"""Merges the remote's records with this machine's, by id and three ways. It changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from shadowclone.core.scope import names
from shadowclone.exchange.portable import SECRET, holds_secret
from shadowclone.exchange.sync.base import PARTS, Base, Seen, hashes_of, is_behind
from shadowclone.exchange.sync.own import NOTHING, Own
from shadowclone.exchange.sync.records import Record, State, reads_back
from shadowclone.models.rules import Provenance
from shadowclone.profile.ids import id_for

_UNREADABLE = "it would not read as one rule"


@dataclass
class Merge:
    """What this machine is to take from the remote."""

    wanted: dict[str, Record] = field(default_factory=dict)
    """What each rule that changes is to become."""
    forks: set[str] = field(default_factory=set)
    """The rules whose present form is kept too, under a new id."""
    staying: set[str] = field(default_factory=set)
    """Of the wanted, those that keep a scope or words which the remote does not get."""
    agreed: dict[str, Record] = field(default_factory=dict)
    """The remote's records that become the base."""
    foreign: set[str] = field(default_factory=set)
    """Those in a scope that this machine does not take from this remote."""
    refused: dict[str, str] = field(default_factory=dict)
    """Those that are left where they are, with the reason."""


def merge(
    own: dict[str, Own], remote: dict[str, Record], base: Base, carries: Callable[[str], bool]
) -> Merge:
    result = Merge()
    for rule_id, theirs in remote.items():
        ours, seen = own.get(rule_id, NOTHING), base.seen.get(rule_id)
        if is_behind(theirs, seen):
            continue
        if theirs.scope and not carries(theirs.scope):
            result.foreign.add(rule_id)
            theirs = Record(rule_id, State.RETIRED, versions=theirs.versions)
        # After a force-push, two copies may each have changes that the other never saw.
        common = seen if seen and seen.versions[-1] in theirs.versions else None
        if common and (common.versions[-1], common.hashes) == (
            theirs.versions[-1],
            hashes_of(theirs),
        ):
            continue
        if problem := _problem(theirs):
            result.refused[rule_id] = problem
            continue
        result.agreed[rule_id] = theirs
        if ours.apart:
            wanted, forks = _outcome_apart(ours, ours.apart, theirs, common)
        else:
            wanted, forks = _outcome(ours, theirs, seen, common)
        if wanted:
            result.wanted[rule_id] = wanted
            if ours.apart and content_of(wanted) != content_of(theirs):
                result.staying.add(rule_id)
        if forks:
            result.forks.add(rule_id)
    for rule_id, wanted in list(result.wanted.items()):
        if wanted.state == State.REJECTED and remote[rule_id].into:
            _reject_heir(result, remote, rule_id)
    return result


def _outcome(
    ours: Own, theirs: Record, seen: Seen | None, common: Seen | None
) -> tuple[Record | None, bool]:
    """Return what a rule is to become now that the remote has changed it, and whether it forks."""
    if ours.rule is None and seen and seen.scope_hash and theirs.state == State.REJECTED:
        return _bare(theirs), False  # Words that were forgotten here do not come back for that.
    if ours.record is None or (common and not ours.differs_from(common)):
        return theirs, False
    if seen is None and theirs.text and _is_as_imported(ours.record):
        return _joined(_worded_like(ours.record, theirs), theirs, None)
    if seen is None and ours.record.text and _is_as_imported(theirs):
        return _joined(ours.record, _worded_like(theirs, ours.record), None)
    return _joined(ours.record, theirs, common)


def _is_as_imported(record: Record) -> bool:
    """Return whether it is still as a file gave it. Other words under its id are then an edit."""
    return record.imported and record.id == id_for(record.scope, record.text)


def _worded_like(record: Record, other: Record) -> Record:
    return replace(record, text=other.text, scope=other.scope)


def _outcome_apart(
    ours: Own, apart: Record, theirs: Record, common: Seen | None
) -> tuple[Record | None, bool]:
    """The same for a rule whose scope or words this remote does not get."""
    is_past = any(theirs.versions[-1] in each.versions for each in ours.elsewhere)
    if is_past or theirs.state == State.RETIRED:
        return None, False
    if not theirs.text:
        return theirs, False
    earlier = (each for each in (common, *ours.elsewhere) if each and each.scope_hash)
    shared = [each for each in earlier if each.versions[-1] in theirs.versions]
    common = max(shared, key=lambda each: theirs.versions.index(each.versions[-1]), default=None)
    if common and not Own(apart, ours.rule).differs_from(common):
        return theirs, False
    joined, forks = _joined(apart, theirs, common)
    # What was written for the scopes of one remote is not merged into those of another.
    if not ours.obstacle and content_of(joined) not in (content_of(apart), content_of(theirs)):
        return replace(theirs, state=joined.state, decided=joined.decided), True
    return joined, forks


def content_of(record: Record) -> tuple[object, ...]:
    return record.scope, record.text, record.guard, record.trigger


def _joined(ours: Record, theirs: Record, common: Seen | None) -> tuple[Record, bool]:
    """Return what a rule that both sides have changed becomes, and whether ours is kept too."""
    is_rejected = State.REJECTED in (ours.state, theirs.state)
    if not (ours.text and theirs.text):
        worded = ours if ours.text else theirs
        if is_rejected:
            return replace(worded, state=State.REJECTED, decided=True, into=None), False
        # The user's edit is worth more than its rule's retirement elsewhere. The learner's is not.
        return (worded if worded.decided else theirs if ours.text else ours), False
    joined, forks, mine, others = theirs, False, hashes_of(ours), hashes_of(theirs)
    for part, fields in PARTS.items():
        earlier = common.hashes[part] if common and common.scope_hash else None
        if mine[part] in (others[part], earlier):
            continue
        winner = ours if others[part] == earlier else _winner(part, ours, theirs)
        if winner is None and part == "place" and is_rejected:
            continue
        if winner is None:
            joined, forks = theirs, True
            break
        joined = replace(joined, **{name: getattr(winner, name) for name in fields})
    if is_rejected:
        joined = replace(joined, state=State.REJECTED, decided=True)
    return joined, forks


def _winner(part: str, ours: Record, theirs: Record) -> Record | None:
    """Return the side to take for a part that both have changed. None if only the user can say."""
    if part == "words" and ours.text != theirs.text:
        merits = [wording_merit(each) for each in (ours, theirs)]
        return None if min(merits) == (True, True) else ours if merits[0] > merits[1] else theirs
    if part == "words":
        return ours if ours.provenance == Provenance.DECLARED else theirs
    if part == "place" and ours.placed == theirs.placed:
        wider = replace(theirs, scope=names.around(theirs.scope, ours.scope))
        return None if ours.placed or not names.contains(wider.scope, ours.scope) else wider
    name = PARTS[part][-1]
    if part in ("guard", "trigger") and getattr(ours, name) and getattr(theirs, name):
        return None
    return ours if getattr(ours, name) else theirs


def wording_merit(record: Record) -> tuple[bool, bool]:
    """Return whether the user wrote the record's words, and whether they decided on them."""
    return record.provenance == Provenance.DECLARED, record.decided


def _reject_heir(result: Merge, remote: dict[str, Record], heir_id: str) -> None:
    """Have a rejection hold for the rule that the rejected one was merged into meanwhile."""
    passed = set()
    while (heir := remote.get(heir_id)) and heir.into and heir_id not in passed:
        passed.add(heir_id)
        heir_id = heir.into
    if heir and heir.state == State.ACTIVE and heir_id not in {*result.foreign, *result.refused}:
        result.wanted[heir_id] = replace(heir, state=State.REJECTED, decided=True)


def _bare(record: Record) -> Record:
    return Record(record.id, record.state, digests=record.digests, versions=record.versions)


def _problem(record: Record) -> str:
    if not record.text:
        return ""
    if holds_secret(record.text, record.provenance, record.guard, record.trigger):
        return SECRET
    return "" if reads_back(record) else _UNREADABLE
