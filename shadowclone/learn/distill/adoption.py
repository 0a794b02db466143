"""Applies drafts to the rules, or works out what that would change."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import editing_rules, refresh
from shadowclone.learn.distill.drafts import waiting_drafts
from shadowclone.learn.rules.evidence import evidence_of, witnesses
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.index import Place
from shadowclone.models.rules import Draft, Evidence, Opinion, Provenance, Rule, Status
from shadowclone.profile.hand_edits import RuleIds
from shadowclone.profile.language.likeness import similarity
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.markdown import new_id
from shadowclone.profile.publish import IN_PROFILE

SUMMARY = "Distil"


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
    """What one draft would do."""

    draft: int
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
    """Return what taking every waiting draft would do, by doing it and rolling that back."""
    refresh(workspace)
    with workspace.database.write() as session:
        if not (drafts := waiting_drafts(session)):
            return []
        texts = dict(session.execute(select(Rule.id, Rule.text)).all())
        active = set(session.scalars(select(Rule.id).where(IN_PROFILE)))
        with session.begin_nested() as trial:
            heads = apply_drafts(session, drafts)
            changes = [
                _change_of(session, draft, head, texts, active)
                for draft, head in zip(drafts, heads, strict=True)
            ]
            trial.rollback()
    return sorted(changes, key=lambda each: (list(Effect).index(each.effect), -each.sessions))


def sweeping_owners(workspace: Workspace, changes: list[RuleChange], at_least: int) -> set[str]:
    """Return the owners who would lose most of their learned rules, and at least so many."""
    learned = select(Place.owner, func.count(Rule.id.distinct())).select_from(Rule)
    learned = learned.join(Evidence, Evidence.rule_id == Rule.id).join(Place)
    learned = learned.where(IN_PROFILE, Place.visible, Rule.decided_at.is_(None))
    with workspace.database.read() as session:
        active = dict(session.execute(learned.group_by(Place.owner)).all())
    lost = Counter[str]()
    for change in changes:
        lost[change.owner] += change.lost
    return {owner for owner, n in lost.items() if n >= at_least and 2 * n > active.get(owner, 0)}


def take_drafts(workspace: Workspace, ids: Collection[int]) -> None:
    """Apply these drafts as one revision."""
    if ids:
        with editing_rules(workspace, SUMMARY) as session:
            drafts = [draft for draft in waiting_drafts(session) if draft.id in ids]
            apply_drafts(session, drafts)
            for draft in drafts:
                session.delete(draft)


def decline_drafts(workspace: Workspace, ids: Collection[int]) -> None:
    """Keep for good the active rules that these drafts would change, or else reject the new one."""
    if not ids:
        return
    with editing_rules(workspace, "Decline changes") as session:
        for draft in (each for each in waiting_drafts(session) if each.id in ids):
            named = Rule.id.in_([*draft.rules, draft.replaces])
            kept = session.scalars(select(Rule).where(named, IN_PROFILE)).all()
            for rule in kept:
                rule.decided_at = rule.decided_at or workspace.clock()
            if draft.text and not any(rule.id in draft.rules for rule in kept):
                head, *_ = _apply_one(session, draft)
                head.status, head.decided_at = Status.REJECTED, workspace.clock()
            session.delete(draft)


def leave_to_user(workspace: Workspace, ids: Collection[int]) -> None:
    with workspace.database.write() as session:
        for draft in session.scalars(select(Draft).where(Draft.id.in_(ids))):
            draft.needs_user = True


def apply_drafts(session: Session, drafts: Sequence[Draft]) -> list[Rule]:
    """Apply the drafts, and return the rule that each leads to."""
    touched = [_apply_one(session, draft) for draft in drafts]
    update_rules(session, {rule.id for rules in touched for rule in rules})
    return [rules[0] for rules in touched]


def _apply_one(session: Session, draft: Draft) -> list[Rule]:
    """Return the rules that it touches, the one that takes over the others first."""
    rules = [session.get_one(Rule, key) for key in draft.rules]
    observed = witnesses(session, Evidence.id.in_(draft.evidence), pending=True)
    if not rules:
        text = draft.text or observed[0].evidence.statement
        new = Rule(id=new_id(draft.owner, text, RuleIds(session)), text=text, placed=False)
        new.status, new.provenance = Status.CANDIDATE, Provenance.DISTILLED
        new.scope, new.created_at = observed[0].place.scope, observed[0].evidence.at
        session.add(new)
        session.flush()
        rules = [new]
    head, *others = rules
    for witness in observed:
        each = witness.evidence
        each.rule_id, each.owner, each.pending = head.id, witness.owner, False
    for other in others:
        if other.status == Status.ACTIVE:
            other.opinion, other.contradicts = Opinion.MERGED, head.id
        else:
            other.opinion = None
            for witness in witnesses(session, Evidence.rule_id == other.id, withdrawn=True):
                witness.evidence.rule_id = head.id
    if draft.text or draft.opinion == Opinion.WITHDRAWN:
        if draft.text and draft.text != head.text:
            head.text, head.provenance = draft.text, Provenance.DISTILLED
        head.opinion, head.opinion_until = draft.opinion, _known_until(session, draft.owner)
        head.replaces = draft.replaces or head.replaces
    for rule in rules:
        rule.stale = True
    return rules


def _known_until(session: Session, owner: str) -> int:
    latest = select(func.max(func.coalesce(Evidence.likely_at, Evidence.at))).join(Place)
    return session.scalar(latest.where(Place.owner == owner, Evidence.considered)) or 0


def _change_of(
    session: Session, draft: Draft, head: Rule, texts: dict[str, str], active: set[str]
) -> RuleChange:
    is_active = head.status == Status.ACTIVE
    covered = [key for key in draft.rules if key in active]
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
        effect = Effect.CLEARED if draft.opinion == Opinion.WITHDRAWN else Effect.NONE
    changed = [key for key in covered if not (key == head.id and is_active and is_same)]
    quotes = [each.evidence.quote or "" for each in reversed(evidence_of(session, head.id))]
    meaning = meaning_of(head.text)
    is_challenged = rival and rival.decided_at and head.contradicts == rival.id
    reasons = {Status.REJECTED: "rejected", Status.CANDIDATE: "doubtful"}
    return RuleChange(
        *(draft.id, draft.owner, effect, head.id, head.text, head.scope, head.sessions),
        quote=max(quotes, key=lambda each: similarity(meaning, meaning_of(each)), default=""),
        before=[texts[key] for key in changed + replaced],
        lost=len(covered + replaced) - (is_active and bool(covered + replaced)),
        reason=draft.reason or reasons.get(Status(head.status), "taken_back"),
        challenges=rival.text if rival and is_challenged else None,
        needs_user=draft.needs_user,
    )
