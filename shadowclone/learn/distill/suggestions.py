"""Checks what a consolidation proposes, and stores it as amendments."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.core.text import one_line
from shadowclone.learn.distill.consolidation import Consolidation, ProposedRule, Withdrawal
from shadowclone.learn.distill.entries import Entry, EntryKind
from shadowclone.learn.distill.replies import ReplyItems, is_safe
from shadowclone.learn.rules.basis import basis_of, exceeds_global_words
from shadowclone.learn.rules.evidence import Witness, bare, is_same_quote, witnesses
from shadowclone.models.index import Place
from shadowclone.models.rules import Amendment, Evidence, Opinion, Rule, Status
from shadowclone.profile.language.triggers import OCCASIONS, stated_occasion, trigger_of

_GLOB = re.compile(r"[\w.*-]+(?:/[\w.*-]*)*")


@dataclass
class Suggestion:
    opinion: Opinion
    entries: list[Entry]
    """If one is not open, it comes first."""
    text: str = ""
    reason: str = ""
    replaces: str | None = None


@dataclass
class CheckedReply:
    is_cut_off: bool
    kept: list[Suggestion] = field(default_factory=list)
    dropped: int = 0

    def __bool__(self) -> bool:
        return bool(self.kept)


def check_suggestions(consolidation: Consolidation, reply: Any) -> CheckedReply:
    """Raise `msgspec.ValidationError` if nothing in the reply can be read."""
    items = ReplyItems(reply, "rules", "withdraw")
    checked, free = CheckedReply(items.is_cut_off), dict(consolidation.entries)
    rules, withdrawals = items.of("rules", ProposedRule), items.of("withdraw", Withdrawal)
    named = {*(name for each in rules for name in each.covers), *(w.rule for w in withdrawals)}
    if (items.dropped or items.is_cut_off or named) and named.isdisjoint(free):
        raise msgspec.ValidationError
    for name in dict.fromkeys(each.replaces for each in rules if each.replaces not in each.covers):
        # What only an amendment would add is no rule yet, so no rule can name it as its rival.
        if name in free and free[name].amendments and not free[name].rules:
            checked.kept.append(Suggestion(Opinion.WITHDRAWN, [free.pop(name)], "", "taken_back"))
    for rule in rules:
        if suggestion := _checked_rule(rule, free, consolidation.entries):
            free = {k: e for k, e in free.items() if not (e.is_open and e in suggestion.entries)}
            same = [p for p in checked.kept if p.text and bare(p.text) == bare(suggestion.text)]
            if same:
                same[0].entries += suggestion.entries
            else:
                checked.kept.append(suggestion)
        else:
            checked.dropped += 1
    for withdrawal in withdrawals:
        entry = free.get(withdrawal.rule)
        if entry and entry.kind is EntryKind.LEARNED:
            checked.kept.append(Suggestion(Opinion.WITHDRAWN, [entry], reason=withdrawal.reason))
            del free[withdrawal.rule]
        else:
            checked.dropped += not (entry and entry.is_open)
    checked.dropped += items.dropped
    return checked


def store_suggestions(
    session: Session, consolidation: Consolidation, checked: CheckedReply, needs_user: bool
) -> None:
    """Store an amendment for each suggestion, and mark the evidence that has been dealt with."""
    owner = consolidation.owner
    dealt = [entry for each in checked.kept for entry in each.entries]
    old = {amendment.id for entry in dealt for amendment in entry.amendments}
    session.execute(delete(Amendment).where(Amendment.id.in_(old)))
    taken = {key for rules in session.scalars(select(Amendment.rules)) for key in rules}
    taken |= {rule.id for entry in dealt for rule in entry.rules}
    # What was forgotten while the call ran must not come back with its answer.
    visible = set(session.scalars(select(Evidence.id).join(Place).where(Place.visible)))
    for each in checked.kept:
        said = [w for entry in each.entries if entry.is_open for w in entry.said]
        if not visible.issuperset(w.evidence.id for w in said):
            continue
        amendment = amendment_of(session, owner, each, taken)
        earlier = [one for entry in each.entries for one in entry.amendments]
        amendment.needs_user = needs_user or any(one.needs_user for one in earlier)
        session.add(amendment)
    dealt += [] if checked.is_cut_off else consolidation.new
    seen = update(Evidence).values(considered=True)
    for entry in dealt:
        session.execute(seen.where(Evidence.id.in_([w.evidence.id for w in entry.said])))
    if consolidation.is_last and not checked.is_cut_off:
        # Or the weak candidates that now reach the inbox would call for another round.
        weak = select(Rule.id).filter_by(status=Status.CANDIDATE)
        places = select(Place.id).where(Place.visible, Place.owner == owner)
        session.execute(seen.where(Evidence.rule_id.in_(weak), Evidence.place_id.in_(places)))


def _checked_rule(
    rule: ProposedRule, free: dict[str, Entry], shown: dict[str, Entry]
) -> Suggestion | None:
    text, replaced = one_line(rule.text), shown.get(rule.replaces)
    named = [free[name] for name in dict.fromkeys(rule.covers) if name in free]
    if replaced and not replaced.is_open:
        named = [each for each in named if each is not replaced]
    if any(each.is_open for each in named):
        named += [e for e in free.values() if bare(e.text) == bare(text) and e not in named]
    covered = [each for each in named if each.is_open]
    if not covered:
        return None
    opinion = Opinion.LASTING if rule.lasting else Opinion.DOUBTFUL
    if head := next((e for e in named if not e.is_open and _reaches(e, covered)), None):
        return Suggestion(opinion, [head, *covered])
    text = _with_trigger(text or covered[0].text, rule)
    if (everywhere := [e for e in covered if e.is_global]) and not _is_fit_for_all(text, covered):
        # The other entries stay as they are, since the rule's text cannot speak for them.
        covered, text = everywhere[:1], _global_text(everywhere[0])
    source = " ".join(
        t for e in covered for t in (e.text, *(w.evidence.quote or "" for w in e.said))
    )
    if not is_safe(text, source):
        return None
    rivals = replaced.rules if replaced and replaced not in covered else []
    earlier = (amendment.replaces for entry in covered for amendment in entry.amendments)
    replaces = rivals[0].id if rivals else next(filter(None, earlier), None)
    return Suggestion(opinion, covered, text, replaces=replaces)


def _is_fit_for_all(text: str, entries: list[Entry]) -> bool:
    """Return whether a text shows other owners nothing but what was said for every project."""
    return not exceeds_global_words(text, [w.evidence for entry in entries for w in entry.said])


def _global_text(entry: Entry) -> str:
    quotes = [each.evidence.quote or "" for each in entry.said if each.evidence.says_global]
    return entry.text if _is_fit_for_all(entry.text, [entry]) else quotes[-1]


def _reaches(head: Entry, covered: list[Entry]) -> bool:
    """Return whether a rule that a model cannot change applies wherever the entries were said."""
    rule = head.rules[0]
    if head.kind is EntryKind.REJECTED or rule.scope == names.GLOBAL:
        return True
    said = [witness for entry in covered for witness in entry.said]
    return not any(each.is_global for each in covered) and (
        not rule.placed or all(any(names.contains(rule.scope, s) for s in w.scopes) for w in said)
    )


def _with_trigger(text: str, rule: ProposedRule) -> str:
    """Add a model's trigger to a text that leaves it out. Only the user makes the rule wait."""
    trigger, additions = trigger_of(text), []
    occasion, plain = OCCASIONS.get(rule.when), text.lower()
    is_timed = stated_occasion(plain.replace("'", "")) or (trigger and trigger.before)
    if occasion and occasion.command and not (is_timed or re.search(occasion.named_by, plain)):
        additions.append(occasion.wording)
    is_placed = rule.path.strip("*/") in text or (trigger and trigger.paths)
    if _GLOB.fullmatch(rule.path) and not is_placed:
        condition = f"when you edit `{rule.path}`"
        additions += [condition] if trigger_of(condition) else []
    return f"{text.rstrip('.')} ({', '.join(additions)})" if additions else text


def _duplicates(session: Session, said: list[Witness], taken: set[str]) -> list[Rule]:
    """Return the rules that no model has judged, and that rest mostly on the very same quotes."""
    quoted = defaultdict(list)
    for each in (witness.evidence for witness in said if witness.evidence.wording):
        quoted[each.event_key].append(each.quote)
    plain = select(Rule).filter_by(opinion=None, decided_at=None, held=None)
    plain = plain.filter_by(restored=False, received=False, hidden=False)
    nearby = select(Evidence.rule_id).where(Evidence.event_key.in_(quoted))
    found = []
    for rule in session.scalars(plain.where(Rule.id.in_(nearby), Rule.scope != names.GLOBAL)):
        group = [each.evidence for each in witnesses(session, Evidence.rule_id == rule.id)]
        shared = sum(_is_among(each.quote, quoted.get(each.event_key, [])) for each in group)
        found += [rule] if rule.id not in taken and 2 * shared > len(group) else []
    return found


def _rejected_for(session: Session, owner: str, said: list[Witness]) -> list[Rule]:
    """Return the rule that the user rejected when it rested on most of these quotes, if any."""
    rejected = Evidence.rule_id.in_(select(Rule.id).filter_by(status=Status.REJECTED))
    quotes = defaultdict(list)
    for witness in witnesses(session, rejected, Place.owner == owner):
        quotes[witness.evidence.rule_id].append(witness.evidence.quote)
    return [
        session.get_one(Rule, key)
        for key, theirs in quotes.items()
        if 2 * sum(_is_among(each.evidence.quote, theirs) for each in said) > len(said)
    ]


def _is_among(quote: str | None, quotes: list[str | None]) -> bool:
    return any(is_same_quote(quote, each) for each in quotes)


def amendment_of(
    session: Session, owner: str, suggestion: Suggestion, taken: set[str]
) -> Amendment:
    """Return a suggestion's amendment. `taken` holds the rules that others cover, and grows."""
    said = [witness for entry in suggestion.entries if entry.is_open for witness in entry.said]
    fixed = [rule for entry in suggestion.entries if not entry.is_open for rule in entry.rules]
    learned = [rule for entry in suggestion.entries if entry.is_open for rule in entry.rules]
    if suggestion.text and not any(rule.status == Status.ACTIVE for rule in learned):
        fixed = (fixed or _rejected_for(session, owner, said))[:1]
    learned += _duplicates(session, said, taken | {suggestion.replaces or ""})
    taken.update(rule.id for rule in learned)
    # The first keeps its id, so that is the one that agents have been given.
    learned.sort(key=lambda rule: (rule.status != Status.ACTIVE, not rule.opinion, -rule.strength))
    return Amendment(
        owner=owner,
        opinion=suggestion.opinion,
        text="" if fixed else suggestion.text,
        reason=suggestion.reason,
        rules={rule.id: rule.decided_at for rule in fixed + learned},
        basis=basis_of(witness.evidence for witness in said),
        replaces=suggestion.replaces,
        needs_user=False,
    )
