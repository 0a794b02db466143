"""Lists rules for the user: all of them, those worth a look, and those shared between owners."""

from collections import Counter

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from shadowclone.core.clock import DAY
from shadowclone.core.scope import names
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.models.index import Event, Place
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.language.likeness import restates, similarity
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import list_rules
from shadowclone.transcripts.index.owners import Owners

SHOWN_AT_A_TIME = 10
"""How many candidates are shown for each scope."""


_MOST_LISTED = 25
_WORTH_A_LOOK = 0.26
_LASTS_ALONE = 0.6
_FADES_AFTER = 90 * DAY
_SIMILAR = 0.3


def inbox(session: Session, now: int) -> list[Rule]:
    """Return the candidates that are worth a look, the likeliest to be accepted first."""
    query = select(Rule).filter_by(status=Status.CANDIDATE, hidden=False)
    query = query.where((Rule.chance >= _WORTH_A_LOOK) | Rule.contradicts.is_not(None))
    candidates = session.scalars(query.order_by(Rule.chance.desc(), Rule.id)).all()
    rejected = Catalogue()
    for rule in list_rules(session, Status.REJECTED) if candidates else ():
        rejected.add(names.top_of(rule.scope), rule, rule.text)
    latest = _latest_activity(session, now) if any(map(_may_fade, candidates)) else {}
    ranked, unlowered = [], Counter[str]()
    for rule in (each for each in candidates if not each.imported_from):
        has_faded = _may_fade(rule) and rule.created_at < latest.get(rule.scope, 0) - _FADES_AFTER
        # Nothing further down can rise above a full list.
        if has_faded or unlowered[rule.scope] >= _MOST_LISTED:
            continue
        chance = rule.chance * (1 - _likeness_to(rejected, rule) / 2)
        unlowered[rule.scope] += chance == rule.chance
        ranked.append((-chance, -rule.strength, rule.id, rule))
    listed, counts = [], Counter[str]()
    for *_, rule in sorted(ranked):
        counts[rule.scope] += 1
        listed += [rule] if counts[rule.scope] <= _MOST_LISTED else []
    # The user has asked for these, so none is cut off. They keep the order of their files.
    imported = [each for each in candidates if each.imported_from]
    return listed + sorted(imported, key=lambda each: each.created_at)


def listed_rules(session: Session, now: int, everything: bool) -> list[Rule]:
    """Return the rules by status, with the inbox for candidates. `everything` adds the rest."""
    waiting = inbox(session, now)
    if everything:
        waiting = list(dict.fromkeys(waiting + list_rules(session, Status.CANDIDATE)))
    return [
        rule
        for status in Status
        for rule in (waiting if status is Status.CANDIDATE else list_rules(session, status))
    ]


def best_of_each_scope(candidates: list[Rule]) -> dict[str, list[Rule]]:
    best: dict[str, list[Rule]] = {}
    for rule in candidates:
        best.setdefault(rule.scope, []).append(rule)
    return {scope: rules[:SHOWN_AT_A_TIME] for scope, rules in best.items()}


def shared_between_owners(session: Session) -> list[list[Rule]]:
    """Return the sets of active rules that say the same under several owners.

    They are only shown: the user decides.
    """
    catalogue = Catalogue()
    sets: dict[str, list[Rule]] = {}
    for rule in list_rules(session, Status.ACTIVE):
        if rule.scope == names.GLOBAL:
            continue
        meaning = meaning_of(rule.text)
        near = catalogue.near([names.GLOBAL], meaning)
        first = next((other for other, wording in near if restates(meaning, wording)), None)
        if first is None:
            catalogue.add(names.GLOBAL, rule, rule.text)
        sets.setdefault((first or rule).id, []).append(rule)
    owners = Owners(session)
    return [like for like in sets.values() if len({owners.of(rule.scope) for rule in like}) > 1]


def next_for_review(session: Session, now: int, seen: set[str]) -> dict[str, list[Rule]]:
    """Return the best rules of each scope that wait for review and have not been seen."""
    rules = [*filter(awaits_review, list_rules(session, Status.ACTIVE)), *inbox(session, now)]
    return best_of_each_scope([rule for rule in rules if rule.id not in seen])


def awaits_review(rule: Rule) -> bool:
    """Return whether it is a candidate, or is active but reaches no agent until it is placed."""
    is_unplaced = rule.status == Status.ACTIVE and names.is_unknown(rule.scope)
    return not rule.hidden and (rule.status == Status.CANDIDATE or is_unplaced)


def _may_fade(rule: Rule) -> bool:
    """Return whether the rule is a single weak mention, which leaves the inbox in time.

    Its evidence stays.
    """
    return rule.sessions == 1 and rule.chance < _LASTS_ALONE and not rule.proposed


def _latest_activity(session: Session, now: int) -> dict[str, int]:
    """Return when the user was last active in each scope.

    A candidate's age is counted up to then, so that a holiday empties no inbox.
    """
    query = select(Place.scope, func.max(Event.at)).join_from(Event, Place)
    dated = query.where(Event.score.is_not(None), Event.at <= now)
    return dict(session.execute(dated.group_by(Place.scope)).all())


def _likeness_to(rejected: Catalogue, rule: Rule) -> float:
    meaning = meaning_of(rule.text)
    near = rejected.near((names.GLOBAL, names.top_of(rule.scope)), meaning)
    closest = max((similarity(meaning, wording) for _, wording in near), default=0.0)
    return closest if closest >= _SIMILAR else 0.0
