"""`install` and `uninstall`."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.cli import views
from shadowclone.cli.changes import DryRunOption, show_changes
from shadowclone.cli.rules import folder_named
from shadowclone.cli.terminal import YesOption, approve, say, warn, workspace_of
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.deliveries import record_deliveries
from shadowclone.deliver.installs.installer import (
    InstallPlan,
    plan_install,
    plan_removal,
    plan_silencing,
)
from shadowclone.deliver.installs.records import Install, read_installs
from shadowclone.deliver.installs.repository import root_of
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.rules import Status
from shadowclone.profile.compiler import compile_profile
from shadowclone.profile.rules import list_rules

AgentOption = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="NAME",
        help=f"{', '.join(agents_with('hooks'))} or all. Repeat for more.",
    ),
]
GlobalOption = Annotated[bool, typer.Option("--global", help="For every repository.")]
RepoOption = Annotated[str | None, typer.Option(metavar="DIR", help="For one repository.")]


def install(
    context: typer.Context,
    agent: AgentOption = None,
    everywhere: GlobalOption = False,
    repo: RepoOption = None,
    subagent: Annotated[
        bool, typer.Option("--subagent", help="Add a Claude Code subagent that works your way.")
    ] = False,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Deliver your profile to agents: by default to all that are found, in every repository."""
    workspace = workspace_of(context)
    root = _root(workspace, everywhere, repo)
    agents = _named(agent) or present_agents(workspace)
    able = [
        each for each in agents_with("hooks") if hooks_of(each).subagent_file(workspace.paths, root)
    ]
    if subagent and not agent:
        agents = list(dict.fromkeys([*able, *agents]))
    if not agents:
        raise UserError("No agent was found. Name one, as in: shadowclone install --agent codex")
    if subagent and {*able}.isdisjoint(agents):
        raise UserError(f"The subagent is for {' or '.join(able)}. Add: --agent {able[0]}")
    refresh(workspace)
    _show_delivered_rules(workspace, root)
    install_agents(workspace, agents, root, subagent=subagent, dry_run=dry_run, yes=yes)


def present_agents(workspace: Workspace) -> list[str]:
    return [name for name in agents_with("hooks") if hooks_of(name).is_present(workspace.paths)]


def install_agents(
    workspace: Workspace,
    agents: list[str],
    root: Path | None,
    *,
    subagent: bool = False,
    dry_run: bool = False,
    yes: bool = False,
) -> None:
    outcome = plan_install(workspace, agents, root, subagent)
    if _apply(workspace, outcome, dry_run, yes):
        record_deliveries(workspace, outcome.copied)
        refresh(workspace)
        say(f"Installed for {', '.join(outcome.agents)}. Check it with: shadowclone doctor")
        for name in outcome.agents:
            if advice := hooks_of(name).advice(root):
                say(advice)
    _fail_on_problems(outcome)


def uninstall(
    context: typer.Context,
    agent: AgentOption = None,
    everywhere: GlobalOption = False,
    repo: RepoOption = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Take out what install put in: by default all of it. Your profile is kept."""
    workspace = workspace_of(context)
    root = _root(workspace, everywhere, repo, must_exist=False)
    wanted = [
        Install(name, str(root) if root else None) for name in _named(agent) or agents_with("hooks")
    ]
    chosen = {each.name: each for each in wanted}
    for recorded in read_installs(workspace.paths):
        is_named = any(recorded.agent == each.agent for each in wanted)
        if recorded.name in chosen or (is_named and not (everywhere or repo)):
            chosen[recorded.name] = recorded
    outcome = plan_removal(workspace.paths, chosen.values())
    plan_silencing(workspace.paths, outcome, wanted)
    if outcome.silenced:
        hosts = " or ".join(outcome.silenced)
        where = " in this repository, unless a global install stays" if root else ""
        say(f"If you added the plugin to {hosts}, it will stop too{where}.")
    if _apply(workspace, outcome, dry_run, yes):
        say(f"Uninstalled for {', '.join(dict.fromkeys(outcome.agents or outcome.silenced))}.")
        refresh(workspace)
    warn_of_lost(outcome.lost)
    _fail_on_problems(outcome)


def warn_of_lost(installs: list[Install]) -> None:
    for each in installs:
        names = (name.removeprefix(f"{each.repo}/") for name in each.files)
        warn(f"{each.repo} has gone. If it was moved, our lines are still in {', '.join(names)}.")


def _named(names: list[str] | None) -> list[str]:
    if any(name.lower() == "all" for name in names or []):
        return list(agents_with("hooks"))
    return list(dict.fromkeys(hooks_of(name).name for name in names or []))


def _root(
    workspace: Workspace, everywhere: bool, repo: str | None, must_exist: bool = True
) -> Path | None:
    if everywhere and repo:
        raise UserError("Choose either --global or --repo.")
    if repo is None:
        return None
    folder = folder_named(workspace, repo) if must_exist else workspace.paths.expand(repo)
    root = root_of(workspace.paths, folder)
    if workspace.paths.home.resolve().is_relative_to(root):
        raise UserError(f"Files in {root} reach every repository. Use --global.")
    return root


def _show_delivered_rules(workspace: Workspace, root: Path | None) -> None:
    with workspace.database.read() as session:
        rules = list_rules(session, Status.ACTIVE)
    if root:
        applying = {r.id for r in compile_profile(workspace.paths, workspace.consent, root).rules}
        rules = [rule for rule in rules if rule.id in applying]
    views.show_rules(workspace, "These rules will be delivered, each in its scope", rules, None)
    say("" if rules else "There are no active rules yet. New ones are delivered as they come.")


def _apply(workspace: Workspace, outcome: InstallPlan, dry_run: bool, yes: bool) -> bool:
    if not outcome.plan:
        if not outcome.problems:
            say("Nothing to change.")
        return False
    show_changes(workspace, outcome.plan, diffs=dry_run)
    if dry_run:
        return False
    approve("Change these files?" if outcome.agents else "Stop the plugin?", yes)
    with workspace.changing() as writer:
        writer.apply(outcome.plan)
    return True


def _fail_on_problems(outcome: InstallPlan) -> None:
    for problem in outcome.problems:
        warn(problem)
    if outcome.problems:
        raise typer.Exit(1)
