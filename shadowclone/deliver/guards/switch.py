"""Lists guards, and turns them on and off. Only the user does that."""

from collections.abc import Callable
from typing import NamedTuple

from shadowclone.agents.registry import hooks_of
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.guard import Guard, encode_guards, read_guards
from shadowclone.deliver.guards.proposals import propose_guard
from shadowclone.deliver.installs.installer import plan_install
from shadowclone.deliver.installs.records import read_installs
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.markdown import id_for
from shadowclone.profile.rules import find_rule, list_rules


class Guarded(NamedTuple):
    """A rule together with its guard."""

    rule: Rule
    guard: Guard

    @property
    def state(self) -> str:
        """Return `proposed`, `warn`, `block`, or `paused` if the rule has been reworded since."""
        if not self.guard.mode:
            return "proposed"
        return self.guard.mode if self.guard.wording == id_for("", self.rule.text) else "paused"


def list_guards(workspace: Workspace) -> list[Guarded]:
    """Return, for each active rule, the guard that is on, or else the one that is proposed."""
    stored = {guard.rule: guard for guard in read_guards(workspace.paths)}
    with workspace.database.read() as session:
        rules = list_rules(session, Status.ACTIVE)
    found = ((rule, stored.get(rule.id) or propose_guard(rule.id, rule.text)) for rule in rules)
    return [Guarded(rule, guard) for rule, guard in found if guard]


def guard_for(workspace: Workspace, key: str, commands: list[str], paths: list[str]) -> Guarded:
    """Return a rule's guard with the patterns given, or else the stored or the proposed ones."""
    with workspace.database.read() as session:
        rule = find_rule(session, key)
    for pattern in (*commands, *paths):
        if not pattern.split() or {"|", "&&", ";", "||"}.intersection(pattern.split()):
            raise UserError('A pattern is one command, such as: --command "git push --force|-f"')
    stored = next((guard for guard in read_guards(workspace.paths) if guard.rule == rule.id), None)
    # A rule that was reworded may now mean the opposite of its old patterns.
    current = stored if stored and stored.wording == id_for("", rule.text) else None
    own = Guard(rule.id, commands, paths) if commands or paths else None
    if (guard := own or current or propose_guard(rule.id, rule.text)) is None:
        raise UserError("No guard follows from that rule. Give one with --command or --path.")
    return Guarded(
        rule, guard._replace(mode=stored.mode if stored else "", wording=id_for("", rule.text))
    )


def turn_off(workspace: Workspace, key: str) -> None:
    found = [g.rule for g in read_guards(workspace.paths) if key and g.rule.startswith(key.lower())]
    if len(found) != 1:
        raise UserError(f"No single guard that is on fits '{key}'. See: shadowclone guard")
    save_guard(workspace, "Turn a guard off", found[0], None)


def save_guard(workspace: Workspace, summary: str, rule_id: str, guard: Guard | None) -> None:
    """Store the guard of one rule, or remove it if `guard` is None."""

    def replaced(guards: list[Guard]) -> list[Guard]:
        return [each for each in guards if each.rule != rule_id] + ([guard] if guard else [])

    save_guards(workspace, summary, replaced)


def save_guards(
    workspace: Workspace,
    summary: str,
    change: Callable[[list[Guard]], list[Guard]],
    derived: bool = False,
) -> None:
    """Apply `change` to the stored guards, then update the hook files that depend on them."""
    with workspace.changing() as writer:
        plan = Plan(summary, derived)
        plan.write(workspace.paths.guards, encode_guards(change(read_guards(workspace.paths))))
        writer.apply(plan)
        agents = [each.agent for each in read_installs(workspace.paths) if not each.repo]
        late = [agent for agent in agents if hooks_of(agent).hooks_tools_only_for_guards]
        plan = plan_install(workspace, late, None, False).plan
        plan.derived = True
        writer.apply(plan)
