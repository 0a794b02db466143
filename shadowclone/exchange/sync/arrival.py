"""Changes this machine's rules to what a merge has decided."""

from collections.abc import Collection

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.core.clock import DAY
from shadowclone.exchange.sync.base import Base, HeldGuard, hash_of, joined_versions, seen_as
from shadowclone.exchange.sync.merge import Merge
from shadowclone.exchange.sync.own import NOTHING, Own
from shadowclone.exchange.sync.records import Record, State
from shadowclone.exchange.sync.twins import covered_candidates
from shadowclone.learn.rules.refusals import Refusals
from shadowclone.models.exchange import Alias, Refusal
from shadowclone.models.rules import Opinion, Rule, Status
from shadowclone.profile.guard_lines import GuardSpec
from shadowclone.profile.ids import new_id

_COPIED = ("text", "scope", "provenance", "placed", "guard", "offered_guard", "trigger")


def new_guards(result: Merge, own: dict[str, Own], base: Base) -> dict[str, Record]:
    """Return the active records whose guard the user has not yet been shown on this machine."""
    waiting = (
        own.get(key, NOTHING).standing for key, held in base.held.items() if not held.is_declined
    )
    records = {each.id: each for each in waiting if each} | result.wanted
    known = _known_guards(result, own)
    found = {}
    for key, record in records.items():
        rule, held = own.get(key, NOTHING).rule, base.held.get(key)
        is_declined = rule and held and held.is_declined and rule.offered_guard == record.guard
        if record.guard and record.guard not in known.get(key, ()) and not is_declined:
            found[key] = record
    return {key: record for key, record in found.items() if record.state == State.ACTIVE}


def outranked(own: dict[str, Own], remote: dict[str, Record]) -> list[tuple[Rule, Record]]:
    """Return the rules that rank higher, or were said later, on another machine."""
    return [
        (ours.rule, theirs)
        for key, theirs in remote.items()
        if (ours := own.get(key, NOTHING)).rule and ours.record and ours.record.text
        if theirs.rank > ours.record.rank
        or theirs.asserted * DAY > max(ours.record.asserted * DAY, ours.rule.shared_at)
    ]


class Arrival:
    """Applies one merge within `editing_rules`, and moves the base along with it."""

    def __init__(self, session: Session, own: dict[str, Own], base: Base, now: int) -> None:
        self._session, self._own, self._base, self._now = session, own, base, now
        self._rules = {key: each.rule for key, each in own.items() if each.rule}

    def apply(self, result: Merge, remote: dict[str, Record], approved: Collection[str]) -> None:
        """`approved` holds the hashes of the guards that may take effect, each with its id."""
        covered, known = covered_candidates(result, self._own), _known_guards(result, self._own)
        taken = {*self._own, *remote}
        for rule_id in sorted(result.forks):
            self._fork(result.wanted[rule_id], taken)
        for record in (new_guards(result, self._own, self._base) | result.wanted).values():
            if record.text:
                rule = self._take(record)
                is_known = record.guard is None or record.guard in known.get(record.id, ())
                self._take_guard(rule, record, is_known or approval_of(record) in approved)
            else:
                self._end(record)
        for rule, heir_id in covered.items():
            _merge_into(rule, heir_id)
        for rule, theirs in outranked(self._own, remote):
            _raise_rank(rule, theirs)
        self._note_agreed(result)

    def _fork(self, wanted: Record, taken: set[str]) -> None:
        rule = self._rules[wanted.id]
        fork = Rule(id=new_id(rule.scope, rule.text, taken), created_at=self._now)
        for name in _COPIED:
            setattr(fork, name, getattr(rule, name))
        fork.status, fork.decided_at, fork.forked_from = wanted.state, self._now, rule.id
        fork.imported_elsewhere = rule.is_imported
        if rule.id in self._base.held:
            self._base.held[fork.id] = self._base.held.pop(rule.id)
        taken.add(fork.id)
        self._session.add(fork)

    def _take(self, record: Record) -> Rule:
        rule, ours = self._rules.get(record.id), self._own.get(record.id, NOTHING).standing
        if rule is None:
            rule = self._rules[record.id] = Rule(id=record.id, created_at=self._now)
            self._session.add(rule)
        # The same words may be spelled with the home folder here.
        if not ours or ours.text != record.text:
            rule.text, rule.opinion, rule.basis, rule.shelved_opinion = (
                record.text,
                None,
                None,
                None,
            )
        decided_at = rule.decided_at if rule.status == record.state else None
        rule.decided_at = (decided_at or self._now) if record.decided else None
        rule.status, rule.scope, rule.provenance = record.state, record.scope, record.provenance
        rule.placed, rule.trigger, rule.forked_from = (
            record.placed,
            record.trigger,
            record.forked_from,
        )
        rule.received, rule.hidden, rule.proposed, rule.stale = True, False, False, True
        rule.imported_elsewhere = bool(rule.imported_elsewhere or record.imported)
        rule.held = rule.contradicts = rule.resembles = None
        _raise_rank(rule, record)
        return rule

    def _take_guard(self, rule: Rule, record: Record, is_approved: bool) -> None:
        if is_approved:
            rule.guard, rule.offered_guard = record.guard, None
            self._base.held.pop(rule.id, None)
        elif rule.offered_guard != record.guard or rule.id not in self._base.held:
            rule.offered_guard = record.guard
            self._base.held[rule.id] = HeldGuard(hash_of(rule.guard))

    def _end(self, record: Record) -> None:
        rule = self._rules.get(record.id)
        if record.into:
            self._session.merge(Alias(id=record.id, rule_id=record.into))
        if rule is None or rule.status == record.state:
            return
        if record.into:
            _merge_into(rule, record.into)
        elif record.state == State.REJECTED or rule.status != Status.CANDIDATE:
            rule.status, rule.decided_at, rule.contradicts = record.state, self._now, None

    def _note_agreed(self, result: Merge) -> None:
        session, base = self._session, self._base
        standing = select(Rule.id).where(Rule.status.in_([Status.ACTIVE, Status.REJECTED]))
        session.execute(delete(Alias).where(Alias.id.in_(standing)))
        session.execute(delete(Refusal).where(Refusal.rule_id.in_(result.agreed)))
        for key, theirs in result.agreed.items():
            rule, earlier = self._rules.get(key), base.seen.get(key)
            base.seen[key] = seen = seen_as(theirs, rule.decided_at if rule else None)
            seen.versions = joined_versions(earlier.versions if earlier else (), theirs)
            seen.bare = None if key in result.foreign else seen.bare
            session.add_all(Refusal(digest=e, rule_id=key, at=self._now) for e in {*theirs.digests})
        if any(each.digests for each in result.agreed.values()):
            refusals = Refusals(session)
            for rule in self._rules.values():
                if rule.decided_at is None and refusals.time_of(rule):
                    rule.status, rule.decided_at, rule.contradicts = (
                        Status.REJECTED,
                        self._now,
                        None,
                    )


def approval_of(record: Record) -> str:
    return f"{record.id} {hash_of(record.guard)}"


def _known_guards(result: Merge, own: dict[str, Own]) -> dict[str, list[GuardSpec]]:
    """Return the guards that each rule has here already, or gets from a rule that it absorbs."""
    known: dict[str, list[GuardSpec]] = {}
    for key, ours in own.items():
        if ours.rule and ours.rule.guard:
            heir = result.wanted[key].into if key in result.wanted else None
            known.setdefault(heir or key, []).append(ours.rule.guard)
    return known


def _merge_into(rule: Rule, heir_id: str) -> None:
    """Retire a rule so that its evidence goes to the heir, and comes back with an undo."""
    rule.status, rule.opinion, rule.contradicts = Status.RETIRED, Opinion.MERGED, heir_id
    rule.decided_at, rule.received, rule.proposed, rule.stale = None, False, False, True


def _raise_rank(rule: Rule, record: Record) -> None:
    rule.shared_rank = max(rule.shared_rank or 0, record.rank)
    rule.shared_at, rule.stale = max(rule.shared_at or 0, record.asserted * DAY), True
