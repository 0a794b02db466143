"""Works out each rule's text, scope and status from its evidence and the user's decisions.

The result is a function of those two alone. That is why withdrawing consent takes effect at
once, and why granting it again brings the same rules back.
"""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.learn.language.likeness import overrules, resembles
from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.learn.rules.grouping import Groups, group_evidence
from shadowclone.learn.signals.force import Force
from shadowclone.models.rules import Evidence, Provenance, Rule, Status
from shadowclone.scope import names

SESSIONS_TO_ACTIVATE = 3

_DECIDED_STRENGTH = 1e6
_ECHO_STRENGTH = 0.3


def update_rules(session: Session) -> None:
    with session.no_autoflush:
        rules = {
            rule.id: rule
            for rule in session.scalars(select(Rule).order_by(Rule.created_at, Rule.id))
        }
        groups = group_evidence(session, rules, witnesses(session))
    supported = set(session.scalars(select(Evidence.rule_id).distinct()))
    asserted: dict[str, int] = {}
    for rule in rules.values():
        group = groups.get(rule.id, [])
        summarise(rule, group, had_evidence=rule.id in supported)
        if rule.decided_at is None and (at := asserted_at(group)) is not None:
            asserted[rule.id] = at
    set_statuses(rules, asserted, groups)


def summarise(rule: Rule, group: list[Witness], had_evidence: bool) -> None:
    rule.sessions = len({witness.family for witness in group})
    is_echo = all(witness.evidence.force == Force.ECHO for witness in group)
    best_score = max((witness.evidence.score for witness in group), default=0.0)
    rule.strength = round(rule.sessions * (_ECHO_STRENGTH if is_echo else 1) + best_score, 3)
    if rule.decided_at is None:
        rule.hidden = not group and not rule.proposed
        if best := _best_wording(group):
            rule.text = best.statement
            rule.provenance = Provenance.DISTILLED if best.wording else Provenance.QUOTED
    else:
        rule.strength += _DECIDED_STRENGTH * (2 if rule.provenance == Provenance.DECLARED else 1)
        is_users = rule.status == Status.ACTIVE or rule.provenance == Provenance.DECLARED
        rule.hidden = had_evidence and not group and not is_users
    if not rule.placed:
        rule.scope = _scope_shown_by(group) or rule.scope


def _best_wording(group: list[Witness]) -> Evidence | None:
    def merit(evidence: Evidence) -> tuple[int, ...]:
        meaning, operation = meaning_of(evidence.statement), evidence.operation
        reworded_at = evidence.at if operation == "reword" else -1
        is_whole = bool(meaning.wanted and meaning.unwanted)
        return (
            evidence.says_global,
            operation != "reinforce",
            reworded_at,
            evidence.force,
            bool(evidence.wording),
            is_whole,
        )

    # Of equals the first wins, so that a rule's wording does not drift.
    return max((each.evidence for each in group if each.evidence.quote), key=merit, default=None)


def _scope_shown_by(group: list[Witness]) -> str | None:
    if any(witness.evidence.says_global for witness in group):
        return names.GLOBAL
    for shown in ({each.place.scope for each in group}, {each.owner for each in group}):
        if len(shown) == 1:
            return shown.pop()
    return None


def asserted_at(group: list[Witness]) -> int | None:
    """The latest time since which the evidence alone would activate the rule."""
    said: set[int] = set()
    directed: set[int] = set()
    for witness in reversed(group):
        evidence = witness.evidence
        if evidence.force >= Force.WEAK:
            said.add(witness.family)
        if evidence.force >= Force.DIRECTIVE:
            directed.add(witness.family)
        recurs = len(said) >= SESSIONS_TO_ACTIVATE and len(directed) >= SESSIONS_TO_ACTIVATE - 1
        if recurs or evidence.force == Force.EXPLICIT:
            return evidence.at
    return None


def set_statuses(rules: dict[str, Rule], asserted: dict[str, int], groups: Groups) -> None:
    standing, settled = Catalogue(), set[str]()
    # A model can see a conflict that the words alone do not show.
    opposed = defaultdict(list)
    for rule_id, group in groups.items():
        for target in {witness.evidence.replaces for witness in group} - {None}:
            opposed[rule_id].append(target or "")
            opposed[target or ""].append(rule_id)
    learned = [rule for rule in rules.values() if rule.decided_at is None]
    for rule in rules.values():
        if rule.decided_at is not None and rule.status in (Status.ACTIVE, Status.REJECTED):
            _shelve(standing, rule)
    # Latest first, so that each rule meets only those that would outrank it.
    for rule in sorted(learned, key=lambda each: -asserted.get(each.id, -1)):
        meaning = meaning_of(rule.text)
        # What the user decided for a folder still holds once its repository is known.
        group = [] if rule.scope == names.GLOBAL else groups.get(rule.id, [])
        said_in = {scope for witness in group for scope in witness.scopes}
        shelves = (names.GLOBAL, names.owner_of(rule.scope), *filter(names.is_local, said_in))
        near = [other for other, _ in standing.near(shelves, meaning)]
        rival = next((other for other in near if _stands_against(other, rule, said_in)), None)
        was_refused = any(
            other.status == Status.REJECTED and resembles(meaning, meaning_of(other.text))
            for other in near
        )
        named = [rules[each] for each in opposed[rule.id] if each in rules]
        rival = rival or next((other for other in named if _outranks(other, rule, settled)), None)
        rule.contradicts = rival.id if rival else None
        if rule.id not in asserted or was_refused:
            rule.status = Status.CANDIDATE
        elif rival is None:
            rule.status = Status.ACTIVE
            _shelve(standing, rule)
            settled.add(rule.id)
        else:
            # What comes after the user's own decision only proposes a change to it.
            is_proposal = rival.decided_at is not None and rival.decided_at < asserted[rule.id]
            rule.status = Status.CANDIDATE if is_proposal else Status.RETIRED


def _outranks(other: Rule, rule: Rule, settled: set[str]) -> bool:
    is_standing = other.id in settled or (
        other.decided_at is not None and other.status == Status.ACTIVE
    )
    is_apart = rule.scope == names.GLOBAL != other.scope
    overlap = names.contains(other.scope, rule.scope) or names.contains(rule.scope, other.scope)
    return is_standing and overlap and not is_apart


def _shelve(catalogue: Catalogue, rule: Rule) -> None:
    catalogue.add(names.owner_of(rule.scope), rule, rule.text)


def _stands_against(other: Rule, rule: Rule, said_in: set[str]) -> bool:
    """An exception for some other repository leaves the wider rule standing."""
    reaches = names.contains(other.scope, rule.scope) or other.scope in said_in
    opposed = overrules(meaning_of(other.text), meaning_of(rule.text))
    return other.status == Status.ACTIVE and reaches and opposed
