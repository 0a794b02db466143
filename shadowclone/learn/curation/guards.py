"""Turns a rule's guard on and off. Only the user does that."""

from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.switch import Guarded, Patterns, guard_for
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.guard_lines import BLOCK
from shadowclone.profile.rules import find_rule


def turn_guards_on(
    workspace: Workspace,
    keys: list[str],
    mode: str | None,
    given: Patterns,
    adds: bool = False,
) -> list[Guarded]:
    """Turn guards on. That accepts their rules, so that learning no longer rewords them."""
    turned = []
    with editing_rules(workspace, "Turn a guard on") as session:
        for rule in dict.fromkeys(find_rule(session, key) for key in keys):
            guard = guard_for(workspace, rule, given, adds).guard
            if rule.status != Status.ACTIVE:
                advice = f"First run: shadowclone rules accept {rule.id}"
                raise UserError(f"That rule is not active. {advice}")
            offered = rule.offered_guard["mode"] if rule.offered_guard else BLOCK
            guard = guard._replace(mode=mode or guard.mode or offered, paused=False)
            rule.guard, rule.offered_guard = guard.spec, None
            rule.decided_at = rule.decided_at or workspace.clock()
            turned.append(Guarded(rule, guard))
    return turned


def turn_guards_off(workspace: Workspace, keys: list[str]) -> list[Rule]:
    with editing_rules(workspace, "Turn a guard off") as session:
        rules = list(dict.fromkeys(find_rule(session, key) for key in keys))
        for rule in rules:
            if not rule.guard:
                raise UserError(f"No guard is on for {rule.id}. See: shadowclone guard")
            rule.guard = rule.offered_guard = None
    return rules
