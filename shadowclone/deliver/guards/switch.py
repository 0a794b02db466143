"""Lists the guards that are on, and those that could be."""

from typing import NamedTuple

from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact_declared_rule
from shadowclone.core.text import one_line
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.guard import Guard
from shadowclone.deliver.guards.proposals import propose_guard
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.guard_lines import pattern_problem
from shadowclone.profile.rules import list_rules


class Guarded(NamedTuple):
    """A rule together with its guard."""

    rule: Rule
    guard: Guard

    @property
    def state(self) -> str:
        """Return `proposed`, `warn`, `block` or `paused`."""
        return "paused" if self.guard.paused else self.guard.mode or "proposed"


def list_guards(workspace: Workspace) -> list[Guarded]:
    """Return, for each active rule, the guard that is on, or else the one that is proposed."""
    with workspace.database.read() as session:
        rules = list_rules(session, Status.ACTIVE)
    return [Guarded(rule, guard) for rule in rules if (guard := _guard_of(rule))]


def guard_for(rule: Rule, commands: list[str], paths: list[str], adds: bool = False) -> Guarded:
    """Return a rule's guard with the patterns given, or else the stored or the proposed ones.

    With `adds`, the patterns given join those others.
    """
    commands, paths = ([one_line(each) for each in given] for given in (commands, paths))
    if problem := next(filter(None, map(pattern_problem, (*commands, *paths))), None):
        raise UserError(f"That is no guard: {problem}")
    if any(redact_declared_rule(each) != each for each in (*commands, *paths)):
        raise UserError("That pattern seems to hold a secret. Write * in its place.")
    guard = _guard_of(rule)
    if commands or paths:
        kept = guard if guard and adds else Guard(rule.id, [], [], guard.mode if guard else "")
        commands, paths = [*kept.commands, *commands], [*kept.paths, *paths]
        guard = kept._replace(commands=[*dict.fromkeys(commands)], paths=[*dict.fromkeys(paths)])
    if guard is None:
        raise UserError("No guard follows from that rule. Give one with --command or --path.")
    return Guarded(rule, guard)


def _guard_of(rule: Rule) -> Guard | None:
    return Guard(rule.id, **rule.guard) if rule.guard else propose_guard(rule.id, rule.text)
