"""Lists the guards that are on, and those that could be."""

import os
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact_declared_rule
from shadowclone.core.scope import names
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.clues import may_match
from shadowclone.deliver.guards.guard import Guard, fits
from shadowclone.deliver.guards.past_runs import PastRuns
from shadowclone.deliver.guards.proposals import propose_guard
from shadowclone.deliver.guards.required_proposals import propose_requirement
from shadowclone.deliver.guards.rule_steps import likely_moments_of
from shadowclone.deliver.guards.shell_effects import acts_of
from shadowclone.deliver.guards.step_words import words_of
from shadowclone.deliver.steps.commands import pasteable, runs_step
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.guard_lines import (
    FROM_THE_TOP,
    LEAD_INS,
    ONE_COMMAND,
    STOP,
    PatternKind,
    pattern_problem,
    stored_form,
)
from shadowclone.profile.rules import list_rules

Patterns = dict[PatternKind, list[str]]
"""The patterns that the user gave, by kind."""


class Guarded(NamedTuple):
    """A rule together with its guard."""

    rule: Rule
    guard: Guard

    @property
    def state(self) -> str:
        """Return `proposed`, `warn`, `block` or `paused`."""
        return "paused" if self.guard.paused else self.guard.mode or "proposed"


class _Proposer:
    """Finds the guards of rules, and reads the history only for one that needs it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._past = workspace, PastRuns(workspace)

    def guard_of(self, rule: Rule) -> Guard | None:
        is_forbidden = partial(self._is_forbidden, rule.scope)
        return _without_history(rule) or propose_requirement(rule, self._past, is_forbidden)

    def _is_forbidden(self, scope: str, command: str) -> bool:
        return any(
            (names.contains(rule.scope, scope) or names.contains(scope, rule.scope))
            and any(fits(pattern, words_of(command)) for pattern in guard.commands)
            for rule, guard in self._bans
        )

    @cached_property
    def _bans(self) -> list[Guarded]:
        return list_guards(self._workspace, reads_history=False)


def list_guards(workspace: Workspace, reads_history: bool = True) -> list[Guarded]:
    """Return, for each active rule, the guard that is on, or else the one that is proposed.

    Without `reads_history` no transcript is opened, and no guard that requires is proposed.
    """
    with workspace.database.read() as session:
        rules = list_rules(session, Status.ACTIVE)
    find = _Proposer(workspace).guard_of if reads_history else _without_history
    return [Guarded(rule, guard) for rule in rules if (guard := find(rule))]


def guard_of(workspace: Workspace, rule: Rule) -> Guard | None:
    """Return the stored or the proposed guard of one rule, which may be a candidate."""
    return _Proposer(workspace).guard_of(rule)


def guard_for(workspace: Workspace, rule: Rule, given: Patterns, adds: bool = False) -> Guarded:
    """Return a rule's guard with the patterns given, or else the stored or the proposed ones.

    With `adds`, the patterns given join those others. Without, the others only supply the missing
    half of a requirement.
    """
    given = {kind: [_checked(each, kind) for each in given[kind]] for kind in given if given[kind]}
    known = _offered(rule) or guard_of(workspace, rule)
    if not (given or known):
        raise UserError(
            "No guard follows from that rule. Give one with --command, --path, or --require "
            "and --before."
        )
    so_far = (known or Guard(rule.id, [], [])).spec
    spec = so_far.copy()
    for kind in LEAD_INS:
        is_kept = adds or not given or kind in _missing_half(given)
        kept = so_far.get(kind, []) if is_kept else []
        spec[kind] = [*dict.fromkeys([*kept, *given.get(kind, [])])]
    if spec["requires"] or spec["changes"]:
        spec["before"] = spec["before"] or likely_moments_of(rule.text) or _triggered_by(rule)
    guard = Guard(rule.id, **spec)
    _check_requirement(guard)
    return Guarded(rule, guard)


def _triggered_by(rule: Rule) -> list[str]:
    return list(rule.trigger["before"]) if rule.trigger else []


def _missing_half(given: Patterns) -> tuple[PatternKind, ...]:
    if "requires" in given or "changes" in given:
        return () if "before" in given else ("before",)
    return ("requires", "changes") if "before" in given else ()


def _checked(pattern: str, kind: PatternKind) -> str:
    pattern = stored_form(one_line(pattern), kind)
    if problem := pattern_problem(pattern, kind):
        advice = ". Repeat the flag for each one." * (problem == ONE_COMMAND)
        raise UserError(f"That is no guard: {problem}{advice}")
    # As in .gitignore, a leading slash alone is no path on the disk.
    if kind == "changes" and os.path.isdir("/".join(pattern.split("/")[:3])) and pattern[0] == "/":
        raise UserError(f"That is no guard: {FROM_THE_TOP}")
    if redact_declared_rule(pattern) != pattern:
        raise UserError("That pattern seems to hold a secret. Write * in its place.")
    return pattern


def _check_requirement(guard: Guard) -> None:
    if guard.before and not (guard.requires or guard.changes):
        raise UserError("Say what must be done first: --require COMMAND, or --require-change GLOB")
    if (guard.requires or guard.changes) and not guard.before:
        raise UserError('Say when it is due: --before "git commit", or --before stop')
    for step in guard.requires:
        acts = acts_of(advised := pasteable(step), "/checkout")
        is_seen = any(runs_step(step, acts.runs[run].words) for run in acts.proven)
        if not (is_seen and may_match(guard.clues, advised)):
            raise UserError(
                f"A run of `{advised}` would not be recognised as that step. Write it as a "
                "program and its arguments, or put it in a script and require that."
            )
    for step, held in product(guard.requires, [*guard.before, *guard.commands]):
        if held != STOP and fits(held, words_of(step)):
            raise UserError(
                f"`{step}` could never run, since the guard would stop it as `{held}`. "
                "Make that pattern narrower."
            )


def _without_history(rule: Rule) -> Guard | None:
    if rule.guard:
        return Guard(rule.id, **rule.guard)
    return _offered(rule) or propose_guard(rule.id, rule.text)


def _offered(rule: Rule) -> Guard | None:
    """Return the guard that has come with the rule from elsewhere, as one that is proposed."""
    spec = rule.offered_guard
    return Guard(rule.id, **spec)._replace(mode="", paused=False) if spec else None
