"""`install` and `uninstall`."""

from pathlib import Path
from typing import Annotated

import typer

from shadowclone.admin.installation import (
    agents_to_install,
    install_agents,
    live_agents,
    repository_root,
    rules_to_deliver,
    uninstall_agents,
)
from shadowclone.agents.registry import agents_with, hooks_of
from shadowclone.cli import views
from shadowclone.cli.changes import DryRunOption
from shadowclone.cli.rule_options import folder_named
from shadowclone.cli.terminal import YesOption, say, warn, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.install_plan import InstallPlan
from shadowclone.deliver.installs.records import Install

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
    live: Annotated[
        bool | None,
        typer.Option("--live/--no-live", help="Make a rule as soon as you type one, or stop that."),
    ] = None,
    mcp: Annotated[
        bool | None,
        typer.Option("--mcp/--no-mcp", help="Add the MCP server where an install can, or not."),
    ] = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Deliver your profile to agents: by default to all that are found, in every repository."""
    workspace = workspace_of(context)
    _refuse_both(everywhere, repo)
    root = (
        None
        if repo is None
        else repository_root(workspace.paths, folder_named(workspace.paths, repo))
    )
    agents = agents_to_install(workspace.paths, agent or [], subagent)
    rules = rules_to_deliver(workspace, root)
    views.show_rules(
        workspace.paths, "These rules will be delivered, each in its scope", rules, None
    )
    say("" if rules else "There are no active rules yet. New ones are delivered as they come.")
    user = user_of(context, yes)
    outcome = install_agents(workspace, user, agents, root, subagent, dry_run, live, mcp)
    show_installed(workspace, outcome, root)


def show_installed(workspace: Workspace, outcome: InstallPlan, root: Path | None) -> None:
    if outcome.is_applied:
        say(f"Installed for {', '.join(outcome.agents)}. Check it with: shadowclone doctor")
        for name, is_allowed in live_agents(workspace).items():
            lack = "" if is_allowed else f", once you run: shadowclone sources enable {name}"
            say(f"Live capture is on for {name}{lack or '.'}")
        for name in outcome.untrusted:
            say(f"The hooks have changed, so {name} skips them until you trust them again.")
        for name in outcome.agents:
            version = outcome.old_clients.get(name)
            old = f"{name} {version} is too old for hooks, so it gets its rules from a file."
            if advice := old if version else hooks_of(name).advice(root):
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
    _refuse_both(everywhere, repo)
    root = None if repo is None else repository_root(workspace.paths, workspace.paths.expand(repo))
    user, is_all = user_of(context, yes), not (everywhere or repo)
    outcome = uninstall_agents(workspace, user, agent or [], root, is_all, dry_run)
    if outcome.is_applied and (outcome.agents or not outcome.problems):
        say(f"Uninstalled for {', '.join(dict.fromkeys(outcome.agents or outcome.silenced))}.")
    warn_of_lost(outcome.lost)
    _fail_on_problems(outcome)


def warn_of_lost(installs: list[Install]) -> None:
    for each in installs:
        names = (name.removeprefix(f"{each.repo}/") for name in each.files)
        warn(f"{each.repo} has gone. If it was moved, our lines are still in {', '.join(names)}.")


def _refuse_both(everywhere: bool, repo: str | None) -> None:
    if everywhere and repo:
        raise UserError("Choose either --global or --repo.")


def _fail_on_problems(outcome: InstallPlan) -> None:
    for problem in outcome.problems:
        warn(str(problem))
    if outcome.problems:
        raise typer.Exit(1)
