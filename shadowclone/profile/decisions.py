"""Records each change to a rule as a decision, and reverses decisions for `undo`."""

from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import event, select, update
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.models.decisions import Action, Decider, Decision
from shadowclone.models.revisions import Revision
from shadowclone.models.rules import Provenance, Rule, Status

State = dict[str, Any]

_DECIDED = ("decided_at", "guard", "trigger")
_FIELDS = ("text", "status", "scope", "provenance", "placed", "contradicts", *_DECIDED)
_SHARED = ("received", "imported_elsewhere")
_BESIDE = ("opinion", "opinion_until", "basis", "replaces", "forked_from", *_SHARED)
"""These are restored along with the others, and a change to them alone is no decision."""


class Journal:
    """Records changes to the rules that a session loads or adds. Make it before any is loaded."""

    def __init__(self, session: Session, now: int) -> None:
        self._session, self._now = session, now
        self._states: dict[Rule, State | None] = {}
        event.listen(session, "loaded_as_persistent", self._loaded)
        event.listen(session, "transient_to_pending", self._added)

    def record(self, decider: Decider, undoing: int | None = None) -> set[str]:
        """Record what has changed since the last call, and return those rules' ids.

        `undoing` is the revision of an undo. A candidate that the program merely ranks or rewords
        is no decision, unless a model had it do so.
        """
        self._session.flush()
        changed = set()
        for rule, before in list(self._states.items()):
            if (after := _state_of(rule)) == before:
                continue
            self._states[rule] = after
            changed.add(rule.id)
            if before and all(before[name] == after[name] for name in _FIELDS):
                continue
            is_users = undoing is not None or (decider is Decider.USER and bool(rule.decided_at))
            was_or_is_active = Status.ACTIVE in (after["status"], before and before["status"])
            is_offer = before is None and bool(rule.imported_from) and not was_or_is_active
            if is_users or was_or_is_active or is_offer or _is_models(before, after):
                action = Action.UNDO if undoing else _action(before, after, rule.hidden, is_users)
                action = Action.IMPORT if is_offer else action
                by = Decider.USER if is_users else Decider.PROGRAM
                made = {"at": self._now, "rule_id": rule.id, "revision_id": undoing}
                self._session.add(
                    Decision(**made, action=action, decider=by, before=before, after=after)
                )
        return changed

    def _loaded(self, _session: Session, row: object) -> None:
        if isinstance(row, Rule):
            self._states[row] = _state_of(row)

    def _added(self, _session: Session, row: object) -> None:
        if isinstance(row, Rule):
            self._states[row] = None


def has_unclaimed(session: Session) -> bool:
    """Return whether any decision belongs to no revision yet."""
    return session.scalar(select(Decision.id).filter_by(revision_id=None).limit(1)) is not None


def claim(session: Session, revision: int) -> None:
    """Assign to the revision every decision that belongs to none yet."""
    session.execute(update(Decision).filter_by(revision_id=None).values(revision_id=revision))


def decisions_in(session: Session, revision: int) -> list[Decision]:
    return list(
        session.scalars(select(Decision).filter_by(revision_id=revision).order_by(Decision.id))
    )


def check_reversible(session: Session, revision: int) -> None:
    """Raise `UserError` if the user has changed one of the revision's rules since."""
    for rule_id, last in {each.rule_id: each for each in decisions_in(session, revision)}.items():
        rule = session.get(Rule, rule_id)
        after = {"trigger": None, **last.after}  # Before there were any, it was not recorded.
        if rule and any(getattr(rule, name) != after[name] for name in after.keys() & _DECIDED):
            raise UserError(
                f"You have changed rule {rule_id} since revision {revision}, so nothing was "
                "undone. Undo that first: see shadowclone history"
            )


def reverse(
    session: Session,
    revision: int,
    added: Collection[str],
    count_evidence: Callable[[Session, str], int],
) -> None:
    """Give each rule that the revision changed its earlier state.

    `added` holds the ids of the rules whose bullets the revision wrote.
    """
    earlier = {each.rule_id: _earlier(each) for each in reversed(decisions_in(session, revision))}
    holds = _was_learned(session, revision)
    # A revision from before decisions were recorded shows only which bullets it added.
    for rule_id, before in (
        earlier or dict.fromkeys(_never_accepted(session, revision, added))
    ).items():
        rule = session.get(Rule, rule_id)
        if rule is None and before and (before.get("decided_at") or before.get("received")):
            made = before["decided_at"] or session.get_one(Revision, revision).at
            session.add(rule := Rule(id=rule_id, created_at=made, **before))
        if rule is None:
            continue
        is_distilled = rule.opinion and rule.provenance == Provenance.DISTILLED
        provenance = Provenance.DISTILLED if is_distilled else Provenance.QUOTED
        unmade: State = {"status": Status.CANDIDATE, "provenance": provenance, "placed": False}
        unmade |= {"decided_at": None, "contradicts": None, "guard": None, "trigger": None}
        unmade |= {"received": False, "offered_guard": None}
        if rule.imported_from:
            unmade |= {"proposed": False, "imported_from": None}
        for name, value in (before or unmade).items():
            setattr(rule, name, value)
        rule.restored, rule.shelved_opinion = rule.restored and before is not None, None
        if rule_id in added:
            # Its bullet has gone. That is no deletion, and one with the same words is another's.
            rule.written_text = None
        if holds and rule.decided_at is None:
            rule.held = count_evidence(session, rule_id)
        rule.stale = True


def _earlier(decision: Decision) -> State | None:
    """Return what to restore. Of a guard from `guards.json`, no more is known than the guard."""
    before = decision.before
    return {"guard": before["guard"]} if before and "decided_at" not in before else before


def _was_learned(session: Session, number: int) -> bool:
    """Return whether the revision, or the one that it undoes or redoes, was the program's alone.

    If so, its rules must be held, or the change would be learned again at once. What followed
    from the user's own decision is reversed along with that decision.
    """
    while undone := session.get_one(Revision, number).undoes:
        number = undone
    return all(each.decider == Decider.PROGRAM for each in decisions_in(session, number))


def _never_accepted(session: Session, number: int, added: Collection[str]) -> list[str]:
    """Return the rules in `added` that the user has not accepted since the revision.

    In an earlier release, accepting an active rule left no revision. Such a rule stays, and is
    marked here to be written again.
    """
    since = session.get_one(Revision, number).at
    accepts = select(Decision.rule_id).filter_by(revision_id=0, action=Action.ACCEPT)
    kept = set(session.scalars(accepts.where(Decision.at > since))) & set(added)
    session.execute(update(Rule).where(Rule.id.in_(kept)).values(written_text=None))
    return [each for each in added if each not in kept]


def _state_of(rule: Rule) -> State:
    return {name: getattr(rule, name) for name in (*_FIELDS, *_BESIDE)} | {
        name: bool(getattr(rule, name)) for name in _SHARED
    }


def _is_models(before: State | None, after: State) -> bool:
    changed = before and any(before[name] != after[name] for name in ("opinion", "text"))
    return bool(changed and after["opinion"])


def _action(before: State | None, after: State, is_hidden: bool, is_users: bool) -> Action:
    status = after["status"]
    if status == Status.REJECTED and (before is None or before["status"] != status):
        return Action.REJECT
    if status != Status.ACTIVE and (before is None or before["status"] != status):
        if after["contradicts"] or is_users:
            return Action.RETIRE
        return Action.HIDE if is_hidden else Action.WITHDRAW
    if before is None:
        return Action.DECLARE if is_users else Action.ACTIVATE
    if before["text"] != after["text"] and (is_users or before["guard"] != after["guard"]):
        return Action.EDIT if is_users else Action.REWORD
    if before["scope"] != after["scope"] and (is_users or before["status"] == status):
        return Action.MOVE
    if before["guard"] != after["guard"] and before["status"] == status:
        return Action.GUARD
    if before["trigger"] != after["trigger"] and before["status"] == status:
        return Action.TRIGGER
    if is_users:
        return Action.ACCEPT
    return Action.REWORD if before["status"] == status else Action.ACTIVATE
