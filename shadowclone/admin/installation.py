"""Decides which agents and places an install or an uninstall is for, and asks before it writes."""

from pathlib import Path

from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.agents.versions import version_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.deliveries import record_deliveries
from shadowclone.deliver.installs.hook_lines import write_hook_script
from shadowclone.deliver.installs.install_plan import InstallPlan
from shadowclone.deliver.installs.installer import plan_install
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.deliver.installs.repository import root_of
from shadowclone.deliver.installs.uninstaller import plan_removal, plan_silencing
from shadowclone.deliver.installs.wanted_files import captures_live
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.compiler import EVERY_TRIGGER, compile_profile
from shadowclone.profile.rules import list_rules


def present_agents(paths: Paths) -> list[str]:
    return [name for name in agents_with("hooks") if hooks_of(name).is_present(paths)]


def repository_root(paths: Paths, folder: Path) -> Path:
    """Return where an install for one repository goes, unless that would reach all of them."""
    root = root_of(paths, folder)
    if paths.home.resolve().is_relative_to(root):
        raise UserError(f"Files in {root} reach every repository. Use --global.")
    return root


def agents_to_install(paths: Paths, names: list[str], subagent: bool) -> list[str]:
    """Return the agents that are named, or else those that are found or have a global install."""
    installed = [each.agent for each in read_installs(paths) if not each.repo]
    agents = _named(names) or list(dict.fromkeys([*present_agents(paths), *installed]))
    able = [each for each in agents_with("hooks") if hooks_of(each).subagent_file(paths, None)]
    if subagent and not names:
        agents = list(dict.fromkeys([*able, *agents]))
    if not agents:
        raise UserError("No agent was found. Name one, as in: shadowclone install --agent codex")
    if subagent and {*able}.isdisjoint(agents):
        raise UserError(f"The subagent is for {' or '.join(able)}. Add: --agent {able[0]}")
    return agents


def rules_to_deliver(workspace: Workspace, root: Path | None) -> list[Rule]:
    refresh(workspace)
    with workspace.database.read() as session:
        rules = list_rules(session, Status.ACTIVE)
    if root is None:
        return rules
    guidance = compile_profile(workspace.paths, workspace.consent, root, waits=EVERY_TRIGGER)
    applying = {rule.id for rule in (*guidance.rules, *guidance.waiting)}
    return [rule for rule in rules if rule.id in applying]


def install_agents(
    workspace: Workspace,
    user: User,
    agents: list[str],
    root: Path | None,
    subagent: bool = False,
    dry_run: bool = False,
    live: bool | None = None,
    mcp: bool | None = None,
) -> InstallPlan:
    """Install for these agents. With `live` None, a user who can answer is offered live capture."""
    if live:
        _require_live(workspace, agents)
    elif live is None and not dry_run and _accepts_live(workspace, user, agents):
        live = True
    versions = {agent: version_of(workspace.paths, agent) for agent in agents}
    planned = plan_install(workspace, agents, root, subagent, live, mcp, versions)
    is_applied = _apply(workspace, user, planned, dry_run)
    if planned.agents and not dry_run:
        with workspace.lock("changes"):
            write_hook_script(workspace.paths)
    if is_applied:
        workspace.reload_settings()
        record_deliveries(workspace, planned.copied)
        refresh(workspace)
    return planned


def live_agents(workspace: Workspace) -> dict[str, bool]:
    """Return each agent whose hook may make rules of prompts, and whether its source is allowed."""
    installs = read_installs(workspace.paths) if workspace.consent.standing.live else []
    seeing = (
        e for e in installs if e.live or (hooks_of(e.agent).has_turn_hook and not e.old_client)
    )
    able = (each.agent for each in seeing if captures_live(workspace.paths, each.agent))
    return {agent: agent in workspace.consent.sources for agent in able}


def _require_live(workspace: Workspace, agents: list[str]) -> None:
    workspace.consent.policy.require("unattended")
    able = [each for each in agents_with("hooks") if captures_live(workspace.paths, each)]
    if {*able}.isdisjoint(agents):
        raise UserError(f"Live capture is for {' or '.join(able)}. Add: --agent {able[0]}")


def _accepts_live(workspace: Workspace, user: User, agents: list[str]) -> bool:
    """Offer live capture if it is off and would work. `--yes` is no answer to that."""
    consent = workspace.consent
    if user.yes or consent.standing.live or consent.policy.forbidding_file("unattended"):
        return False
    able = [e for e in agents if e in consent.sources and captures_live(workspace.paths, e)]
    if not (able and user.can_answer):
        return False
    user.say(
        f'Live capture: when you type a rule into {" or ".join(able)}, such as "From now on, '
        'always ...", it holds at once, in every open session. You see each one, and can undo it.'
    )
    return user.confirm("Turn live capture on?")


def uninstall_agents(
    workspace: Workspace,
    user: User,
    names: list[str],
    root: Path | None,
    everywhere: bool,
    dry_run: bool,
) -> InstallPlan:
    """Take out the installs in one repository or the global ones, or with `everywhere` all."""
    agents = _named(names) or agents_with("hooks")
    wanted = [Install(name, str(root) if root else None) for name in agents]
    chosen = {each.name: each for each in wanted}
    for recorded in read_installs(workspace.paths):
        if recorded.name in chosen or (everywhere and recorded.agent in agents):
            chosen[recorded.name] = recorded
    planned = plan_removal(workspace.paths, chosen.values())
    plan_silencing(workspace.paths, planned, wanted)
    if hosts := " or ".join(planned.silenced):
        where = " in this repository, unless a global install stays" if root else ""
        user.say(f"If you added the plugin to {hosts}, it will stop too{where}.")
    if _apply(workspace, user, planned, dry_run):
        refresh(workspace)
    return planned


def _named(names: list[str]) -> list[str]:
    if any(name.lower() == "all" for name in names):
        return list(agents_with("hooks"))
    return list(dict.fromkeys(hooks_of(name).name for name in names))


def _apply(workspace: Workspace, user: User, planned: InstallPlan, dry_run: bool) -> bool:
    if not planned.plan:
        if not planned.problems:
            user.say("Nothing to change.")
        return False
    user.preview(planned.plan, diffs=dry_run)
    if not dry_run:
        user.approve("Change these files?" if planned.agents else "Stop the plugin?")
        with workspace.changing() as writer:
            writer.apply(planned.plan)
        planned.is_applied = True
    return planned.is_applied
