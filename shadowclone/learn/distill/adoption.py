"""Applies amendments to the rules, or works out what that would change."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import editing_rules, refresh
from shadowclone.learn.distill.amendments import waiting_amendments
from shadowclone.learn.rules.basis import basis_of, evidence_in
from shadowclone.learn.rules.evidence import evidence_of, witnesses
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.models.index import Place
from shadowclone.models.rules import Amendment, Evidence, Opinion, Provenance, Rule, Status
from shadowclone.profile.ids import new_id
from shadowclone.profile.language.likeness import restates, similarity
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import IN_PROFILE, RuleIds

SUMMARY = "Distil"

_SWEEP_WITH_USER = 3
"""How many rules must be at stake before `--yes` is not enough to retire most of them."""


class Effect(StrEnum):
    ADDED = "added"
    MERGED = "merged"
    REWORDED = "reworded"
    WITHDRAWN = "withdrawn"
    CANDIDATE = "candidate"
    """It adds or rewords a candidate."""
    CLEARED = "cleared"
    """It takes a candidate out of the inbox."""
    NONE = "none"
    """It only adds evidence."""


OF_PROFILE = (Effect.ADDED, Effect.MERGED, Effect.REWORDED, Effect.WITHDRAWN)


class RuleChange(NamedTuple):
    """What one amendment would do."""

    amendment: int
    owner: str
    effect: Effect
    id: str
    text: str
    scope: str
    sessions: int
    quote: str
    before: list[str]
    """The texts of the active rules that it rewords, takes over, replaces or withdraws."""
    lost: int
    """By how many it lessens the rules that were active."""
    reason: str
    challenges: str | None
    """The text of a rule of the user's that it would replace, if they accept it."""
    needs_user: bool


def preview(workspace: Workspace) -> list[RuleChange]:
    """Return what taking every waiting amendment would do, by doing it and rolling that back."""
    refresh(workspace)
    with workspace.database.write() as session:
        if not (amendments := waiting_amendments(session)):
            return []
        texts = dict(session.execute(select(Rule.id, Rule.text)).all())
        active = set(session.scalars(select(Rule.id).where(IN_PROFILE)))
        with session.begin_nested() as trial:
            heads = apply_amendments(session, amendments)
            changes = [
                _change_of(session, amendment, head, texts, active)
                for amendment, head in zip(amendments, heads, strict=True)
            ]
            trial.rollback()
    return sorted(changes, key=lambda each: (list(Effect).index(each.effect), -each.sessions))


def sweeping_owners(workspace: Workspace, changes: list[RuleChange], unattended: bool) -> set[str]:
    """Return the owners who would lose most of their learned rules."""
    learned = select(Place.owner, func.count(Rule.id.distinct())).select_from(Rule)
    learned = learned.join(Evidence, Evidence.rule_id == Rule.id).join(Place)
    learned = learned.where(IN_PROFILE, Place.visible, Rule.decided_at.is_(None))
    with workspace.database.read() as session:
        active = dict(session.execute(learned.group_by(Place.owner)).all())
    lost = Counter[str]()
    for change in changes:
        # With nobody to read it, a rule that is reworded past recognition is as good as lost.
        lost[change.owner] += change.lost + (unattended and _is_unrecognisable(change))
    at_least = 1 if unattended else _SWEEP_WITH_USER
    return {owner for owner, n in lost.items() if n >= at_least and 2 * n > active.get(owner, 0)}


def take_amendments(workspace: Workspace, ids: Collection[int]) -> None:
    """Apply these amendments as one revision."""
    if ids:
        with editing_rules(workspace, SUMMARY, is_told=True) as session:
            amendments = [
                amendment for amendment in waiting_amendments(session) if amendment.id in ids
            ]
            apply_amendments(session, amendments)
            for amendment in amendments:
                session.delete(amendment)


def decline_amendments(workspace: Workspace, ids: Collection[int]) -> None:
    """Keep for good the active rules that these would change, or else reject the new one."""
    if not ids:
        return
    with editing_rules(workspace, "Decline changes", is_told=True) as session:
        for amendment in (each for each in waiting_amendments(session) if each.id in ids):
            named = Rule.id.in_([*amendment.rules, amendment.replaces])
            kept = session.scalars(select(Rule).where(named, IN_PROFILE)).all()
            for rule in kept:
                rule.decided_at = rule.decided_at or workspace.clock()
            if amendment.text and not any(rule.id in amendment.rules for rule in kept):
                head, *_ = _apply_one(session, amendment)
                head.status, head.decided_at = Status.REJECTED, workspace.clock()
            session.delete(amendment)


def leave_to_user(workspace: Workspace, ids: Collection[int]) -> None:
    with workspace.database.write() as session:
        for amendment in session.scalars(select(Amendment).where(Amendment.id.in_(ids))):
            amendment.needs_user = True


def apply_amendments(session: Session, amendments: Sequence[Amendment]) -> list[Rule]:
    """Apply the amendments, and return the rule that each leads to."""
    touched = [_apply_one(session, amendment) for amendment in amendments]
    update_rules(session, {rule.id for rules in touched for rule in rules})
    return [rules[0] for rules in touched]


def _apply_one(session: Session, amendment: Amendment) -> list[Rule]:
    """Return the rules that it touches, the one that takes over the others first."""
    rules = [session.get_one(Rule, key) for key in amendment.rules]
    shown = [each.id for each in evidence_in(session, amendment.basis)]
    observed = witnesses(session, Evidence.id.in_(shown), pending=True)
    if not rules:
        text = amendment.text or observed[0].evidence.quote or ""
        new = Rule(id=new_id(amendment.owner, text, RuleIds(session)), text=text, placed=False)
        new.status, new.provenance = Status.CANDIDATE, Provenance.DISTILLED
        new.scope, new.created_at = observed[0].place.scope, observed[0].evidence.at
        session.add(new)
        session.flush()
        rules = [new]
    head, *others = rules
    for witness in observed:
        each = witness.evidence
        each.rule_id, each.owner, each.pending = head.id, witness.owner, False
    if amendment.text:
        same, replaced = _retired_beside(session, amendment)
        others += same
        for rule in replaced:
            rule.opinion = Opinion.WITHDRAWN
            rule.opinion_until = _known_until(session, amendment.owner)
        rules += same + replaced
    for other in others:
        other.opinion, other.contradicts = Opinion.MERGED, head.id
    if amendment.text or amendment.opinion == Opinion.WITHDRAWN:
        if amendment.text and amendment.text != head.text:
            head.text, head.provenance = amendment.text, Provenance.DISTILLED
        head.opinion, head.opinion_until = amendment.opinion, _known_until(session, amendment.owner)
        head.basis = basis_of([], amendment.basis, *(r.basis for r in (head, *others)))
        head.shelved_opinion = None
        head.replaces = amendment.replaces or head.replaces
    for rule in rules:
        rule.stale = True
    return rules


def _retired_beside(session: Session, amendment: Amendment) -> tuple[list[Rule], list[Rule]]:
    """Return the retired rules that say the same as its text, and those that its rules replaced.

    The model is shown neither, and both would return once the words against them have changed.
    """
    retired = select(Rule).filter_by(status=Status.RETIRED, decided_at=None, hidden=False)
    its_own = select(Evidence.rule_id).join(Place).where(Place.owner == amendment.owner)
    retired = retired.where(Rule.id.in_(its_own), Rule.contradicts.is_not(None))
    rules = [r for r in session.scalars(retired) if not (is_merged(r) or r.id in amendment.rules)]
    meaning, local = meaning_of(amendment.text), [r for r in rules if r.scope != names.GLOBAL]
    same = [rule for rule in local if restates(meaning, meaning_of(rule.text))]
    return same, [r for r in rules if r.contradicts in amendment.rules and r not in same]


def _is_unrecognisable(change: RuleChange) -> bool:
    terms = meaning_of(change.text).terms
    is_rewritten = change.effect in (Effect.REWORDED, Effect.MERGED)
    return is_rewritten and all(terms.isdisjoint(meaning_of(old).terms) for old in change.before)


def _known_until(session: Session, owner: str) -> int:
    latest = select(func.max(func.coalesce(Evidence.likely_at, Evidence.at))).join(Place)
    return session.scalar(latest.where(Place.owner == owner, Evidence.considered)) or 0


def _change_of(
    session: Session, amendment: Amendment, head: Rule, texts: dict[str, str], active: set[str]
) -> RuleChange:
    is_active = head.status == Status.ACTIVE
    covered = [key for key in amendment.rules if key in active]
    rival = session.get(Rule, head.replaces or head.contradicts or "")
    replaced = [rival.id] if rival and rival.id in active and rival.status != Status.ACTIVE else []
    is_same = texts.get(head.id) == head.text
    if covered and not is_active:
        effect = Effect.WITHDRAWN
    elif len(covered) > 1:
        effect = Effect.MERGED
    elif is_active and not covered:
        effect = Effect.ADDED
    elif is_active:
        effect = Effect.WITHDRAWN if replaced else Effect.NONE
        effect = effect if is_same else Effect.REWORDED
    elif head.status == Status.CANDIDATE:
        effect = Effect.CANDIDATE
    else:
        effect = Effect.CLEARED if amendment.opinion == Opinion.WITHDRAWN else Effect.NONE
    changed = [key for key in covered if not (key == head.id and is_active and is_same)]
    quotes = [each.evidence.quote or "" for each in reversed(evidence_of(session, head.id))]
    meaning = meaning_of(head.text)
    is_challenged = rival and rival.decided_at and head.contradicts == rival.id
    reasons = {Status.REJECTED: "rejected", Status.CANDIDATE: "doubtful"}
    return RuleChange(
        *(amendment.id, amendment.owner, effect, head.id, head.text, head.scope, head.sessions),
        quote=max(quotes, key=lambda each: similarity(meaning, meaning_of(each)), default=""),
        before=[texts[key] for key in changed + replaced],
        lost=len(covered + replaced) - (is_active and bool(covered + replaced)),
        reason=amendment.reason or reasons.get(Status(head.status), "taken_back"),
        challenges=rival.text if rival and is_challenged else None,
        needs_user=amendment.needs_user,
    )
