"""Gives learned rules their status, and follows each change to the rules that it affects."""

import heapq
from collections.abc import Collection
from itertools import product

from shadowclone.core.scope import names
from shadowclone.learn.habits.asks import stance_of
from shadowclone.learn.rules.evidence import standing
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.learn.rules.rulebook import EVERY_OWNER, Rulebook
from shadowclone.learn.rules.support import asserting_evidence
from shadowclone.models.rules import Opinion, Provenance, Rule, Status
from shadowclone.profile.language.likeness import overrules, resembles
from shadowclone.profile.language.meaning import meaning_of

Turn = tuple[int, int]

_LONG_AGO, _NEVER, _BY_THE_USER = (-1, 0), (-2, 0), (1 << 62, 0)


def settle(book: Rulebook, changed: Collection[str]) -> set[str]:
    """Set the status of the changed rules, and of the rules that they affect.

    Return the ids of all the rules that were looked at.
    """
    return _Settling(book).run(changed)


class _Settling:
    def __init__(self, book: Rulebook) -> None:
        self._book = book
        self._turns: dict[str, Turn] = {}
        self._queue: list[tuple[int, int, str]] = []
        self._queued: set[str] = set()

    def run(self, changed: Collection[str]) -> set[str]:
        """Settle the rules latest first, so that each meets only those that would outrank it."""
        for rule_id in changed:
            self._enqueue(self._book.rules[rule_id])
        while self._queue:
            rule = self._book.rules[heapq.heappop(self._queue)[-1]]
            before = rule.status
            if rule.decided_at is None and not is_merged(rule):
                self._decide(rule)
            self._book.shelve_claim(rule)
            if rule.status != before or rule.id in changed:
                for other in self._affected_by(rule, before):
                    self._enqueue(other)
        return self._queued

    def _enqueue(self, rule: Rule) -> None:
        if rule.id not in self._queued:
            self._queued.add(rule.id)
            said, at = self._turn(rule)
            heapq.heappush(self._queue, (-said, -at, rule.id))

    def _turn(self, rule: Rule) -> Turn:
        """Return when the rule was last asserted."""
        if rule.id not in self._turns:
            witness = asserting_evidence(rule, standing(self._book.groups[rule.id]))
            is_held = rule.held is not None
            stands = rule.status == Status.ACTIVE if is_held else rule.restored or rule.received
            if rule.decided_at is not None:
                turn = _BY_THE_USER
            elif rule.hidden or (is_held and not stands):
                turn = _NEVER
            else:
                turn = witness.turn if witness else _LONG_AGO if stands else _NEVER
                turn = max(turn, (rule.shared_at, rule.shared_at)) if rule.received else turn
            self._turns[rule.id] = turn
        return self._turns[rule.id]

    def _decide(self, rule: Rule) -> None:
        book, turn = self._book, self._turn(rule)
        if refused_at := book.refusals.time_of(rule):
            rule.status, rule.decided_at, rule.contradicts = Status.REJECTED, refused_at, None
            return
        group = standing(book.groups[rule.id])
        # What the user decided for a folder still holds once its repository is known.
        said_in = set() if rule.scope == names.GLOBAL else {s for w in group for s in w.scopes}
        shelves = (names.GLOBAL, names.top_of(rule.scope), *filter(names.is_local, said_in))
        found = (o for text in book.claims_of(rule) for o in book.claims_near(shelves, text))
        near = [other for other in dict.fromkeys(found) if other is not rule]
        if group and rule.scope != names.GLOBAL:
            near = [other for other in near if book.bears_on(other, group[0].owner)]
        rivals = [o for o in near if _applies_to(o, rule, said_in) and self._opposes(o, rule)]
        rivals = [o for o in rivals if not self._were_compared(o, rule)] + self._named_rivals(rule)
        said_first = group[0].turn[0] if group else 0
        rivals = [other for other in rivals if not _is_exception_to(other, rule, said_first)]
        rival = next((other for other in rivals if self._outranks(other, rule)), None)
        refused = next((other for other in near if _is_refusal_of(other, rule)), None)
        rule.contradicts = rival.id if rival else None
        rule.resembles = refused.id if refused else None
        if turn == _NEVER or refused:
            is_withdrawn = not any(w.topic or not w.evidence.fragment for w in group)
            is_withdrawn |= rule.opinion == Opinion.WITHDRAWN
            is_held = rule.held is not None and rule.status == Status.RETIRED
            stays = is_held or (is_withdrawn and book.groups[rule.id] and not rule.hidden)
            rule.status = Status.RETIRED if stays else Status.CANDIDATE
        elif rival is None:
            rule.status = Status.ACTIVE
        else:
            # What comes after the user's own decision only proposes a change to it.
            is_proposal = rival.decided_at is not None and (
                rival.decided_at < turn[1] or rule.replaces == rival.id
            )
            rule.status = Status.CANDIDATE if is_proposal else Status.RETIRED

    def _opposes(self, later: Rule, earlier: Rule) -> bool:
        """Return whether they conflict. Against a quoted rule, reworded statements count too."""

        def claims(rule: Rule, other: Rule) -> list[str]:
            is_quoted = other.opinion is None and other.decided_at is None
            return self._book.claims_of(rule) if is_quoted else [rule.text]

        pairs = product(claims(later, earlier), claims(earlier, later))
        return any(_conflicts(*pair) for pair in pairs)

    def _were_compared(self, one: Rule, other: Rule) -> bool:
        """Return whether a model knew both rules. Their words then cannot show a conflict.

        That never holds against the user's own words or a rule that only they have decided on.
        """
        if one.provenance == Provenance.DECLARED or (one.decided_at and not one.opinion):
            return False
        if bool(one.opinion) == bool(other.opinion):
            return bool(one.opinion)
        judged, plain = (one, other) if one.opinion else (other, one)
        said = [each.turn[0] for each in standing(self._book.groups[plain.id])]
        return max(said, default=0) <= (judged.opinion_until or 0)

    def _outranks(self, other: Rule, rule: Rule) -> bool:
        """Return whether `other` is active and was asserted later than `rule`.

        Of two that were asserted in one message, the one that was settled first stands.
        """
        theirs, ours = self._turn(other), self._turn(rule)
        is_first = theirs > ours or (theirs == ours and other.id < rule.id)
        return other.status == Status.ACTIVE and is_first

    def _named_rivals(self, rule: Rule) -> list[Rule]:
        """Return the rules, in an overlapping scope, that a model says conflict with this one.

        A model can see a conflict that the words alone do not show.
        """
        return [
            other
            for other in self._book.opposed_to(rule)
            if not rule.scope == names.GLOBAL != other.scope
            and (names.contains(other.scope, rule.scope) or names.contains(rule.scope, other.scope))
        ]

    def _affected_by(self, rule: Rule, before: str) -> list[Rule]:
        book = self._book
        if (
            Status.CANDIDATE == rule.status == before
            and rule.decided_at is None
            and not rule.hidden
        ):
            return []
        found = [book.rules[each] for each in book.dependents_of(rule)] + book.opposed_to(rule)
        if rule.status in (Status.ACTIVE, Status.REJECTED):
            owner = names.top_of(rule.scope)
            is_wide = rule.scope == names.GLOBAL or names.is_local(rule.scope)
            shelves = [EVERY_OWNER if is_wide else owner]
            near = [o for text in book.claims_of(rule) for o in book.claims_near(shelves, text)]
            near += book.wordings_near([owner], rule.text)
            found += [
                other for other in near if _is_refusal_of(rule, other) or self._opposes(rule, other)
            ]
        return [other for other in found if other.decided_at is None]


def _is_refusal_of(other: Rule, rule: Rule) -> bool:
    is_rejected = other.status == Status.REJECTED
    return is_rejected and resembles(meaning_of(rule.text), meaning_of(other.text))


def _is_exception_to(other: Rule, rule: Rule, said_first: int) -> bool:
    """Return whether `rule` was there before the user decided on `other` for a wider scope."""
    is_wider = other.scope != rule.scope and names.contains(other.scope, rule.scope)
    return is_wider and other.decided_at is not None and said_first <= other.decided_at


def _applies_to(other: Rule, rule: Rule, said_in: set[str]) -> bool:
    """Return whether `other` is active, and applies where `rule` does.

    An exception for some other repository leaves the wider rule standing.
    """
    reaches = names.contains(other.scope, rule.scope) or other.scope in said_in
    return other.status == Status.ACTIVE and reaches


def _conflicts(later: str, earlier: str) -> bool:
    one, other = stance_of(later), stance_of(earlier)
    if one and other and one.topic == other.topic and one.is_wanted != other.is_wanted:
        return True
    return overrules(meaning_of(later), meaning_of(earlier))
