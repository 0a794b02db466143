"""Gathers what `status` shows. It starts no flow, and a part that cannot be read is None."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from sqlalchemy import func, select
from sqlalchemy.exc import DatabaseError

from shadowclone.admin.doctor import examine
from shadowclone.admin.doctor.finding import Finding
from shadowclone.admin.doctor.learning import EXPIRY, STANDING, is_wanted
from shadowclone.admin.failures import health_of_flows
from shadowclone.admin.schedule.inspection import ScheduleState, inspect_schedule
from shadowclone.admin.unread import Unread, find_unread
from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.core.clock import DAY
from shadowclone.core.config.consent import Consent
from shadowclone.core.errors import UserError
from shadowclone.core.health import OBSERVE, Health
from shadowclone.core.notices import headline
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.compliance import Catches
from shadowclone.deliver.hooks.plugin import is_silenced
from shadowclone.deliver.hooks.sessions import last_claim
from shadowclone.deliver.installs.records import read_installs
from shadowclone.deliver.installs.wanted_files import copies_of, holder_of
from shadowclone.engine.budget import BudgetLimits
from shadowclone.engine.choice import ENGINES
from shadowclone.engine.options import ModelOptions
from shadowclone.engine.standing_consent import daily_budget
from shadowclone.learn.rules.inbox import awaits_review, inbox
from shadowclone.models.decisions import Decision
from shadowclone.models.deliveries import Delivery
from shadowclone.models.rules import Amendment, Status
from shadowclone.profile.rules import list_rules
from shadowclone.skills.maintenance import proposals

T = TypeVar("T")

_URGENT = (EXPIRY, STANDING, "consent")


class Waiting(NamedTuple):
    """What waits for the user's answer."""

    candidates: int
    amendments: int
    proposals: int
    sync: int


class AgentState(NamedTuple):
    name: str
    is_installed: bool
    """By an install, or by the plugin if that has delivered anything."""
    is_working: bool
    """Whether `doctor` finds no problem with it."""
    delivered_at: int | None
    has_copy: bool


class DailyBudget(NamedTuple):
    left: BudgetLimits
    limits: BudgetLimits
    reports_cost: bool


class Week(NamedTuple):
    """How the profile differs from that of seven days ago, in rules."""

    added: int
    changed: int
    removed: int


class NextStep(NamedTuple):
    command: str
    reason: str


@dataclass(frozen=True)
class Overview:
    now: int
    findings: list[Finding]
    """The problems and then the warnings of `doctor`."""
    rules: dict[str, int] | None
    """The active ones by scope, the largest first."""
    waiting: Waiting | None
    agents: list[AgentState] | None
    schedule: ScheduleState | None
    consent: Consent | None
    flows: dict[str, Health]
    unread: Unread | None
    budget: DailyBudget | None
    week: Week | None
    caught: str | None
    """What guards have stopped, in a sentence. Empty if they never have."""

    @property
    def is_ok(self) -> bool:
        return all(each.status != "problem" for each in self.findings)

    @property
    def reached(self) -> set[str]:
        """The agents that run our hooks."""
        return {each.name for each in self.agents or () if each.is_installed and each.is_working}

    @property
    def learns_after_sessions(self) -> bool | None:
        consent = self.consent
        return consent and consent.standing.learn and not consent.sources.isdisjoint(self.reached)

    @property
    def next_step(self) -> NextStep | None:
        """Return the most pressing thing to do: what is broken, what may be lost, what waits."""
        pressing = (f for f in self.findings if f.status == "problem" or f.check in _URGENT)
        if first := next(pressing, None):
            return _step_for(first)
        waiting = self.waiting or Waiting(0, 0, 0, 0)
        is_automatic = self.schedule or self.learns_after_sessions
        is_behind = self.unread and self.unread.transcripts
        steps = (
            (is_behind and not is_automatic, "learn", "there is history to read"),
            (self.rules and not self.reached, "install", "no agent gets your rules"),
            (waiting.amendments, "learn --deep", "a model's changes wait for your answer"),
            (waiting.sync, "sync", "changes from another machine wait for your answer"),
            (waiting.candidates, "review", "rules wait for your answer"),
            (waiting.proposals, "skills pending", "proposals wait for your answer"),
        )
        for is_due, command, reason in steps:
            if is_due:
                return NextStep(f"shadowclone {command}", reason)
        if self.findings:
            return _step_for(self.findings[0])
        if not is_automatic:
            return NextStep("shadowclone schedule install", "nothing is learned until you ask")
        return None


def build_overview(workspace: Workspace, sync_questions: Callable[[Workspace], int]) -> Overview:
    found = [each for each in examine(workspace, asks_clients=False) if each.status != "ok"]
    if notice := headline(workspace.paths):
        found.append(Finding("notices", "warning", notice, "shadowclone doctor"))
    found.sort(key=lambda each: (each.status != "problem", each.check not in _URGENT))
    consent = _if_readable(lambda: workspace.consent)
    flows = {
        flow: health
        for flow, health in health_of_flows(workspace.paths).items()
        if flow == OBSERVE
        or (
            (health.succeeded_at or health.failures)
            and (not consent or is_wanted(consent, flow, health))
        )
    }
    return Overview(
        workspace.clock(),
        found,
        _if_readable(lambda: _rules(workspace)),
        _if_readable(lambda: _waiting(workspace, sync_questions(workspace))),
        _if_readable(lambda: _agents(workspace, found)),
        _if_readable(lambda: inspect_schedule(workspace.paths, workspace.clock())),
        consent,
        flows,
        _if_readable(lambda: find_unread(workspace)),
        _if_readable(lambda: _budget(workspace)),
        _if_readable(lambda: _week(workspace)),
        _if_readable(lambda: Catches(workspace).overall.headline),
    )


def _if_readable(read: Callable[[], T]) -> T | None:
    with suppress(UserError, OSError, DatabaseError):  # `examine` has named the cause.
        return read()
    return None


def _step_for(finding: Finding) -> NextStep:
    return NextStep(finding.fix or "shadowclone doctor", finding.check)


def _rules(workspace: Workspace) -> dict[str, int]:
    with workspace.database.read() as session:
        return dict(
            Counter(rule.scope for rule in list_rules(session, Status.ACTIVE)).most_common()
        )


def _waiting(workspace: Workspace, sync: int) -> Waiting:
    with workspace.database.read() as session:
        unplaced = sum(map(awaits_review, list_rules(session, Status.ACTIVE)))
        candidates = len(inbox(session, workspace.clock())) + unplaced
        amendments = session.scalar(select(func.count(Amendment.id))) or 0
    return Waiting(candidates, amendments, len(proposals.waiting(workspace)), sync)


def _agents(workspace: Workspace, findings: list[Finding]) -> list[AgentState]:
    paths, states = workspace.paths, []
    with workspace.database.read() as session:
        query = select(Delivery.agent, func.max(Delivery.at)).group_by(Delivery.agent)
        recorded = dict(session.execute(query).all())
    broken = {each.check for each in findings if each.status == "problem"}
    every = read_installs(paths)
    for name in agents_with("hooks"):
        installs = [each for each in every if each.agent == name]
        if installs or hooks_of(name).is_present(paths):
            copies = [(c.path, each) for each in installs for c in copies_of(paths, each)]
            holders = filter(None, (holder_of(*copy, every) for copy in copies))
            times = [recorded.get(each) for each in (name, *(h.agent for h in holders))]
            # The database has only the first delivery of each day.
            at = max(filter(None, (*times, last_claim(paths, name))), default=None)
            is_working = broken.isdisjoint([name, *(each.label(paths) for each in installs)])
            has_copy = any(os.path.exists(path) for path, _ in copies)
            has_plugin = at and hooks_of(name).hosts_plugin and not is_silenced(paths, name, Path())
            states.append(AgentState(name, bool(installs or has_plugin), is_working, at, has_copy))
    return states


def _budget(workspace: Workspace) -> DailyBudget | None:
    standing = workspace.consent.standing
    if not (engine := standing.distill or standing.maintain):
        return None
    budget = daily_budget(workspace, "distill", ModelOptions())
    calls, minutes, dollars = budget.left()
    left = BudgetLimits(max(0, calls), max(0, minutes), max(0, dollars))
    return DailyBudget(left, budget.limits, engine in ENGINES and ENGINES[engine].reports_cost)


def _week(workspace: Workspace) -> Week:
    recent = select(Decision).where(Decision.at > workspace.clock() - 7 * DAY)
    with workspace.database.read() as session:
        active = {rule.id: rule for rule in list_rules(session, Status.ACTIVE)}
        # Newest first, so that each rule's earliest state is the one that stays.
        before = {d.rule_id: d.before for d in session.scalars(recent.order_by(Decision.id.desc()))}
    was = {
        key: state for key, state in before.items() if state and state["status"] == Status.ACTIVE
    }
    changed = sum(
        any(
            state.get(fact) != getattr(rule, fact) for fact in ("text", "scope", "guard", "trigger")
        )
        for key, state in was.items()
        if (rule := active.get(key))
    )
    return Week(len((before.keys() - was) & active.keys()), changed, len(was.keys() - active))
