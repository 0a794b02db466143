"""Keeps evidence where a consolidation's opinions put it, for as long as they hold."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.learn.rules.basis import basis_of, borrows, evidence_in
from shadowclone.learn.rules.evidence import IS_GONE, IS_VISIBLE, standing, witnesses
from shadowclone.models.rules import Evidence, Opinion, Provenance, Rule, Status

_SHELVED = ("text", "provenance", "opinion", "opinion_until", "basis", "replaces")


def is_merged(rule: Rule) -> bool:
    return rule.opinion == Opinion.MERGED and rule.decided_at is None


def follow_opinions(session: Session, changed: Collection[str]) -> set[str]:
    """Move the evidence of the changed rules as needed, and return the rules that this touches."""
    touched: set[str] = set()
    shelved = select(Rule).where(Rule.shelved_opinion.is_not(None), Rule.decided_at.is_(None))
    for rule in session.scalars(shelved).all():
        touched |= _restore_opinion(session, rule)
    ids = select(Rule.id).where(Rule.opinion.is_not(None), Rule.decided_at.is_(None))
    keys = [key for key in session.scalars(ids) if key in changed or key in touched]
    judged = [session.get_one(Rule, key) for key in keys]
    for rule in filter(is_merged, judged):
        touched |= _hand_over(session, rule)
    # After an undo, a wording must be checked against the evidence that returns to it.
    touched |= _part_unmerged(session)
    for rule in judged:
        if rule.opinion and not is_merged(rule):
            for each in evidence_in(session, rule.basis, Evidence.rule_id == rule.id):
                each.pending = False
            touched |= _follow_consent(session, rule)
    touched |= _part_unmerged(session)
    # Only a model or the user can say that an observation supports a rule. One that no longer
    # counts still names its rule, for an undo that brings the opinion back.
    plain = select(Rule.id).filter_by(opinion=None, decided_at=None, restored=False, received=False)
    observed = select(Evidence).where(Evidence.wording.is_not(None), ~Evidence.pending)
    for evidence in session.scalars(observed.where(Evidence.rule_id.in_(plain))).all():
        touched.update(filter(None, [evidence.rule_id]))
        evidence.pending = True
    session.flush()
    return touched


def drop_opinions_on_commands(session: Session) -> None:
    """Drop each opinion whose wording names a command that only an agent's run of it showed."""
    naming = select(Rule, Evidence.seen_command).join(Evidence, Evidence.rule_id == Rule.id)
    naming = naming.where(Rule.opinion.is_not(None), Rule.text.contains(Evidence.seen_command))
    for rule, command in session.execute(naming.where(Rule.decided_at.is_(None))).all():
        quotes = session.scalars(select(Evidence.quote).filter_by(rule_id=rule.id))
        if not any(str(command) in (quote or "") for quote in quotes):
            drop_opinion(session, rule)
    commands = select(Evidence.id).where(
        Rule.shelved_opinion["text"].as_string().contains(Evidence.seen_command)
    )
    shelving = select(Rule).where(Rule.shelved_opinion.is_not(None), commands.exists())
    for rule in session.scalars(shelving).all():
        rule.shelved_opinion = None


def drop_opinion(session: Session, rule: Rule) -> set[str]:
    """Put the rule back into the user's own words, until the next consolidation."""
    group, until = witnesses(session, Evidence.rule_id == rule.id), rule.opinion_until
    was_withdrawn = rule.opinion == Opinion.WITHDRAWN
    for each in group:
        each.evidence.considered = False
    rule.text = next(filter(None, (each.evidence.quote for each in group)), rule.text)
    rule.provenance, rule.replaces = Provenance.QUOTED, None
    rules = [rule, *_merged_into(session, rule)]
    for each_rule in rules:
        each_rule.opinion, each_rule.opinion_until, each_rule.basis = None, None, None
        each_rule.stale = True
    own = [each.evidence for each in group if each.evidence.former_rule_id is None]
    if own and all(each.wording for each in own) and not was_withdrawn:
        # The learner without a model makes nothing of observations, so it waits in the inbox.
        rule.opinion, rule.opinion_until = Opinion.DOUBTFUL, until
        rule.text, rule.basis = own[0].quote or rule.text, basis_of(own[:1])
    return {each.id for each in rules}


def _follow_consent(session: Session, rule: Rule) -> set[str]:
    """Keep the rule with one owner, and drop a wording that rests on what it can no longer see."""
    group, parted = witnesses(session, Evidence.rule_id == rule.id), []
    is_global = any(each.evidence.says_global for each in group)
    if not is_global and len({o for w in group for o in (w.owner, w.evidence.owner)}) > 1:
        ((owner, _),) = Counter(each.owner for each in group).most_common(1)
        parted = [each.evidence for each in group if each.owner != owner]
        for each in group:
            each.evidence.owner, each.evidence.considered = each.owner, False
            each.evidence.rule_id = rule.id if each.owner == owner else None
    gone = evidence_in(session, rule.basis, IS_GONE) + parted
    kept = [each.evidence for each in standing(group) if each.evidence not in parted]
    if kept and gone and borrows(rule.text, gone, kept):
        if not (parted or rule.shelved_opinion):
            merged = {each.id: each.contradicts for each in _merged_into(session, rule)}
            rule.shelved_opinion = {name: getattr(rule, name) for name in _SHELVED}
            rule.shelved_opinion |= {"merged": merged}
        return drop_opinion(session, rule)
    return set()


def _restore_opinion(session: Session, rule: Rule) -> set[str]:
    """Give the rule its shelved opinion back, if all that it rests on is visible again."""
    shelved = rule.shelved_opinion or {}
    if is_merged(rule) or evidence_in(session, shelved["basis"], IS_GONE):
        return set()
    for name in _SHELVED:
        setattr(rule, name, shelved[name])
    rule.shelved_opinion = None
    for evidence in evidence_in(session, rule.basis):
        evidence.considered = True
    untouched = select(Rule).filter_by(opinion=None, decided_at=None)
    merged = session.scalars(untouched.where(Rule.id.in_(shelved["merged"]))).all()
    for other in merged:
        other.opinion, other.contradicts = Opinion.MERGED, shelved["merged"][other.id]
    return {each.id for each in (rule, *merged)}


def _merged_into(session: Session, rule: Rule) -> list[Rule]:
    merged = select(Rule).filter_by(opinion=Opinion.MERGED, contradicts=rule.id, decided_at=None)
    direct = session.scalars(merged).all()
    return [*direct, *(each for one in direct for each in _merged_into(session, one))]


def _hand_over(session: Session, rule: Rule) -> set[str]:
    heir: Rule | None = rule
    while heir and is_merged(heir):
        heir = session.get(Rule, heir.contradicts) if heir.contradicts else None
    if heir is None:
        rule.opinion = None
        return set()
    for each in session.scalars(select(Evidence).filter_by(rule_id=rule.id).where(IS_VISIBLE)):
        each.rule_id, each.former_rule_id = heir.id, each.former_rule_id or rule.id
    former = witnesses(session, Evidence.former_rule_id == rule.id)
    # Its text may be any one of its quotes.
    is_hidden = select(Evidence.id).filter_by(former_rule_id=rule.id).where(~IS_VISIBLE)
    rule.status, rule.hidden = Status.RETIRED, not former or bool(session.scalar(is_hidden))
    return {heir.id}


def _part_unmerged(session: Session) -> set[str]:
    """Give each rule that is no longer merged its evidence back."""
    parted = select(Evidence.former_rule_id).where(Evidence.former_rule_id.is_not(None))
    touched: set[str] = set()
    for rule in session.scalars(select(Rule).where(Rule.id.in_(parted))).all():
        touched |= set() if is_merged(rule) else _take_back(session, rule)
    return touched


def _take_back(session: Session, rule: Rule) -> set[str]:
    ids = [rule.id, *(each.id for each in _merged_into(session, rule))]
    touched = {rule.id}
    for each in session.scalars(select(Evidence).where(Evidence.former_rule_id.in_(ids))).all():
        touched.update(filter(None, [each.rule_id]))
        each.rule_id = rule.id
        each.former_rule_id = None if each.former_rule_id == rule.id else each.former_rule_id
    return touched
