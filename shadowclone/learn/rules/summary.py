"""Works out a rule's text, scope and rank from its evidence."""

from collections import defaultdict

from shadowclone.core.scope import names
from shadowclone.learn.habits.practices import SESSIONS_TO_ACTIVATE
from shadowclone.learn.habits.wording import HabitRequest, habit_text
from shadowclone.learn.rules.evidence import Witness, standing
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.learn.rules.rulebook import is_block
from shadowclone.learn.rules.support import activating_evidence, chance_by_opinion, chance_of
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.rules import Evidence, Provenance, Rule, Status
from shadowclone.profile.language.meaning import Meaning, meaning_of

_DECIDED_STRENGTH = 1e6
_PROPOSAL_CHANCE, _IMPORT_CHANCE = 0.6, 0.3


def summarise(rule: Rule, visible: list[Witness], had_evidence: bool) -> None:
    """Set a rule's text, scope, rank and visibility from the evidence that consent covers.

    `had_evidence` says whether it has any evidence at all, visible or not.
    """
    if is_merged(rule):
        return
    group = standing(visible)
    rule.sessions = len({witness.family for witness in group or visible})
    floor = _IMPORT_CHANCE if rule.imported_from else _PROPOSAL_CHANCE
    rule.chance = max(chance_of(group), floor if rule.proposed else 0)
    if rule.opinion and group:
        rule.chance = chance_by_opinion(rule.opinion, rule.sessions)
    rule.strength = max(round(rule.sessions + rule.chance, 3), rule.shared_rank or 0)
    if rule.received and not rule.placed:
        rule.scope = names.around(rule.scope, _scope_shown_by(group) or rule.scope)
    if rule.decided_at is not None:
        rule.strength += _DECIDED_STRENGTH * (2 if rule.provenance == Provenance.DECLARED else 1)
        is_users = rule.status == Status.ACTIVE or rule.provenance == Provenance.DECLARED
        rule.hidden = had_evidence and not visible and not (is_users or rule.received)
        if not (rule.placed or rule.received):
            rule.scope = _scope_shown_by(visible) or rule.scope
        return
    if rule.held is not None and len(group) > rule.held:
        rule.held, rule.restored = None, rule.restored and rule.status == Status.ACTIVE
    if rule.received:
        rule.hidden = False
        return
    worded = None if rule.opinion else _wording(group)
    # If the wording differs, the user may have edited the bullet before the database was lost.
    if rule.restored and activating_evidence(group) and worded and worded[0] == rule.text:
        rule.restored = False
    rule.hidden = not (visible or rule.proposed or (rule.restored and not had_evidence))
    if rule.restored or (rule.held == len(group) and rule.status == Status.ACTIVE):
        return
    if worded:
        rule.text, rule.provenance = worded
    elif group and not rule.opinion:
        # Fragments are evidence, and never a rule. One that was delivered stays on record.
        rule.hidden = rule.status == Status.CANDIDATE
    shown = _scope_shown_by(group or visible) or rule.scope
    # One that was read back from the profile may stand where the user had put it.
    rule.scope = shown if not rule.placed or names.contains(shown, rule.scope) else rule.scope


def rank_of(rule: Rule) -> float:
    """Return the part of a rule's strength that comes from its evidence."""
    return round((rule.strength or 0) % _DECIDED_STRENGTH, 3)


def _wording(group: list[Witness]) -> tuple[str, Provenance] | None:
    best = _best_statement(group)
    topic = next((w.topic for w in group if w.topic and not is_block(w)), None)
    if topic and not (best and _is_better_quoted(best, group)):
        requests = [
            HabitRequest(w.family, e.quote or "", e.occasion, e.seen_occasion, e.seen_command)
            for w in group
            for e in [w.evidence]
        ]
        if text := habit_text(topic, requests):
            return text, Provenance.HABIT
    return (best.statement, Provenance.QUOTED) if best else None


def _is_better_quoted(best: Evidence, group: list[Witness]) -> bool:
    """Return whether the user's own sentence serves better than a template."""
    meaning, everywhere = meaning_of(best.statement), len({each.family for each in group})
    if best.says_global:
        return True
    if everywhere < SESSIONS_TO_ACTIVATE:
        return best.force == Firmness.EXPLICIT or bool(meaning.unwanted)
    terms, stated = meaning.terms, (each for each in group if not each.evidence.fragment)
    alike = {each.family for each in stated if meaning_of(each.evidence.statement).terms == terms}
    return 2 * len(alike) > everywhere


def _best_statement(group: list[Witness]) -> Evidence | None:
    usable = [w for w in group if w.evidence.quote and not w.evidence.fragment]
    sessions: dict[Meaning, set[int]] = defaultdict(set)
    for witness in usable:
        sessions[meaning_of(witness.evidence.statement)].add(witness.family)

    def merit(evidence: Evidence) -> tuple[int, ...]:
        meaning = meaning_of(evidence.statement)
        return (
            evidence.says_global,
            evidence.force,
            bool(meaning.wanted and meaning.unwanted),
            len(sessions[meaning]) >= SESSIONS_TO_ACTIVATE,
        )

    # Of equals the first wins, so that a rule's wording does not drift.
    return max((witness.evidence for witness in usable), key=merit, default=None)


def _scope_shown_by(group: list[Witness]) -> str | None:
    if any(witness.evidence.says_global for witness in group):
        return names.GLOBAL
    for shown in ({each.place.scope for each in group}, {each.owner for each in group}):
        if len(shown) == 1:
            return shown.pop()
    return None
