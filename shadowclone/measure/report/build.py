"""Gathers the report's figures from the index, the rules and the guards."""

import os
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import func, select

from shadowclone.core.clock import DAY
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.backtest import past_matches
from shadowclone.deliver.guards.switch import Guarded, list_guards
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.measure.report.effect import ScopedSession, compare, made_at
from shadowclone.measure.report.history import SessionsByScope, Steering, steering_over_time
from shadowclone.measure.report.statistics import Comparison, Rate
from shadowclone.models.deliveries import Delivery
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import list_rules
from shadowclone.skills.foundry.ranking import ToolGroup
from shadowclone.skills.foundry.tools import propose_tools
from shadowclone.transcripts.index.texts import commands

IDLE_DAYS = 60
FEWEST_PROMPTS = 50


@dataclass
class RuleReport:
    """What the report says of one rule."""

    rule: Rule
    evidence: list[Witness]
    delivered_at: int | None
    guard: Guarded | None
    repeats: Comparison | None = None
    matches: Comparison | None = None
    """The sessions with a command that its guard matches, before and after delivery.

    None unless it was delivered, has a guard for commands, and commands are known.
    """
    dead: str | None = None
    """Why the rule seems to be of no use any more, if it does."""

    @property
    def verdict(self) -> str:
        return self.repeats.verdict if self.repeats else "not delivered"

    @property
    def is_still_repeated(self) -> bool:
        return self.repeats is not None and self.repeats.after.hits > 1 and self.verdict != "fewer"

    @property
    def quotes(self) -> list[Witness]:
        return [witness for witness in self.evidence if witness.evidence.quote]

    @property
    def advice(self) -> tuple[str, str]:
        """Return what to try if the user still repeats the rule, and the command for that."""
        key, state = self.rule.id, self.guard.state if self.guard else None
        if state and state != "block":
            return "A guard can enforce it.", f"shadowclone guard on {key} --mode block"
        other = (w.evidence.quote for w in self.quotes[::-1] if w.evidence.quote != self.rule.text)
        later = f' You later put it as "{quote}".' if (quote := next(other, None)) else ""
        advice = f"Reword it to say when it applies, and what to do instead.{later}"
        return advice, f"shadowclone rules edit {key} TEXT"


@dataclass
class Report:
    scope: str
    sessions: int
    steering: Steering
    rules: list[RuleReport]
    tools: list[ToolGroup] | None
    """The tools that the foundry proposes. None if no command is known."""
    since: int

    @property
    def overall(self) -> Rate:
        rates = [period.rate for period in self.steering.total]
        return Rate(sum(rate.hits for rate in rates), sum(rate.total for rate in rates))

    @property
    def gaps(self) -> list[str]:
        """Return a sentence on each lack of data that limits the report."""
        found = []
        if not self.sessions:
            return ["Too little data: no session is indexed there. See: shadowclone learn"]
        if self.overall.total < FEWEST_PROMPTS:
            found.append(f"Too little data to trust a trend: under {FEWEST_PROMPTS} prompts.")
        if not self.rules:
            found.append("No rule is active yet. See those that wait: shadowclone review")
        elif not any(each.delivered_at for each in self.rules):
            found.append("No rule has reached an agent yet. That takes an install, and a session.")
        elif all(each.verdict in ("too little data", "not delivered") for each in self.rules):
            found.append("Too little data to judge any rule: that needs 10 sessions on each side.")
        return found


def build_report(workspace: Workspace, scope: str = names.GLOBAL) -> Report:
    """Build the report. With a narrower `scope`, nothing from outside it is counted or quoted."""
    evidence: dict[str | None, list[Witness]] = defaultdict(list)
    delivered: dict[str, dict[str, int]] = defaultdict(dict)
    with workspace.database.read() as session:
        sittings, steering = SessionsByScope(session, scope), steering_over_time(session, scope)
        rules = [
            rule
            for rule in list_rules(session, Status.ACTIVE)
            if (names.contains(scope, rule.scope) or names.contains(rule.scope, scope))
            and not workspace.consent.excludes(rule.scope)
        ]
        for witness in witnesses(session):
            if names.contains(scope, witness.place.scope):
                evidence[witness.evidence.rule_id].append(witness)
        firsts = select(Delivery.rule_id, Delivery.agent, func.min(Delivery.at))
        for rule_id, agent, at in session.execute(
            firsts.group_by(Delivery.rule_id, Delivery.agent)
        ):
            delivered[rule_id][agent] = at
    history = [said for said in commands(workspace) if names.contains(scope, said.scope)]
    guards = {each.rule.id: each for each in list_guards(workspace)}
    matches = past_matches(list(guards.values()), history, workspace)
    with_commands = {said.session for said in history}
    latest = max((each.start for each in sittings.within(names.GLOBAL)), default=0)
    reports = []
    for rule in rules:
        said, given, seen = evidence[rule.id], delivered[rule.id], sittings.within(rule.scope)
        report = RuleReport(rule, said, min(given.values(), default=None), guards.get(rule.id))
        if given:
            report.repeats = _repeats(rule, said, seen, sittings.undistilled, given)
        if given and history and report.guard and report.guard.guard.commands:
            known = (each for each in seen if each.family in with_commands)
            since = made_at(seen, {witness.family for witness in said}, min(given.values()))
            report.matches = compare(known, {m.session for m in matches[rule.id]}, given, since)
        report.dead = _why_dead(report, seen, latest)
        reports.append(report)
    everyone = len(starts := [each.start for each in sittings.within(names.GLOBAL)])
    tools, since = propose_tools(workspace, history) if history else None, min(starts, default=0)
    return Report(scope, everyone, steering, reports, tools, since)


def _repeats(
    rule: Rule,
    said: list[Witness],
    seen: list[ScopedSession],
    undistilled: set[int],
    given: dict[str, int],
) -> Comparison:
    """Compare how often the user repeated a rule before and after it was delivered.

    Both sides must have been searched alike, and a model has not read every session.
    """
    if rule.provenance == Provenance.DISTILLED:
        seen = [each for each in seen if each.family not in undistilled]
    else:
        said = [witness for witness in said if not witness.evidence.wording]
    hits = {witness.family for witness in said}
    return compare(seen, hits, given, made_at(seen, hits, min(given.values())))


def _why_dead(report: RuleReport, seen: list[ScopedSession], latest: int) -> str | None:
    """Return why a rule seems to be of no use any more, or None.

    Silence alone is no sign: a rule that works is never repeated.
    """
    rule, long_ago = report.rule, latest - IDLE_DAYS * DAY
    if names.is_local(rule.scope) and not os.path.isdir(rule.scope.removeprefix(names.LOCAL)):
        return "Its folder is gone."
    if max([rule.created_at, *(each.start for each in seen)]) < long_ago:
        return f"You have not worked there in {IDLE_DAYS} days."
    before = report.repeats.before if report.repeats else Rate(0, 0)
    last_said = max((witness.evidence.at for witness in report.evidence), default=latest)
    # A ban such as "never push to main" is worth keeping however rarely it is needed.
    is_idle = before.total >= 20 and not before.hits and not meaning_of(rule.text).unwanted
    if last_said < long_ago and is_idle and rule.decided_at is None:
        return f"It never came up again, even in {before.total} sessions before it was delivered."
    return None
