"""`run`."""

from typing import Annotated

import typer

from shadowclone.agents.protocols.coder import RunLimits
from shadowclone.cli import options
from shadowclone.cli.crossing import settle_crossing
from shadowclone.cli.deep import describe_addition
from shadowclone.cli.runs import PublishOption, approver, finish, watch
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    approve,
    count,
    is_interactive,
    warn,
    workspace_of,
)
from shadowclone.core.config.repos import Action
from shadowclone.core.git import git
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import actions, folders
from shadowclone.dispatch.agent import CodingClient, checked_task
from shadowclone.dispatch.receipt import Receipt
from shadowclone.dispatch.repository import Repository, open_repository
from shadowclone.dispatch.run import Assignment, Run
from shadowclone.engine.vendors import sources_of
from shadowclone.flows import launch

CoderOption = Annotated[str | None, typer.Option(metavar="NAME", help="claude or codex.")]
RepoOption = Annotated[str, typer.Option(metavar="DIR", help="The repository.")]
Minutes = Annotated[
    float, typer.Option(min=0.01, max=1440, help="For the agent, and again for the check.")
]
Turns = Annotated[int, typer.Option(min=1, max=100_000, help="Binds only for claude.")]
Usd = Annotated[
    float,
    typer.Option(min=0.001, max=10_000, help="Binds only for claude. One reply can overshoot."),
]
USUAL = RunLimits()


def run(
    context: typer.Context,
    task: Annotated[str, typer.Argument(help="What the agent is to do.")],
    repo: RepoOption = ".",
    engine: CoderOption = None,
    model: options.ModelOption = None,
    max_minutes: Minutes = USUAL.minutes,
    max_turns: Turns = USUAL.turns,
    max_usd: Usd = USUAL.usd,
    commit: Annotated[bool, typer.Option("--commit", help="Then commit to a new branch.")] = False,
    push: Annotated[bool, typer.Option("--push", help="Then commit and push.")] = False,
    pull_request: Annotated[
        bool, typer.Option("--pull-request", "--pr", help="Then commit, push and open a draft.")
    ] = False,
    yes: YesOption = False,
    publish: PublishOption = False,
    as_json: JsonOption = False,
) -> None:
    """Have an agent do a task by your rules, in a fresh worktree and a sandbox.

    --yes approves the spending, and those actions that you name.
    """
    workspace, task = workspace_of(context), checked_task(task)
    repository = open_repository(workspace, workspace.paths.expand(repo))
    agent = CodingClient(workspace, repository, engine, model)
    limits = RunLimits(max_minutes, max_turns, max_usd)
    assignment = Assignment(workspace, agent, repository, task, limits)
    receipt = assignment.receipt
    settle_crossing(agent.chosen, sources_of(workspace, receipt.rule_ids), yes)
    given = f"{count(len(receipt.rule_ids), 'rule')} and {count(len(receipt.skills), 'skill')}"
    warn(f"To {agent.chosen.destination}: the task, {given}, and whatever the agent reads.")
    describe_start(workspace, repository, agent, limits)
    warn(f"The check: {repository.settings(workspace.paths).check or 'none is configured'}")
    named = [
        a for a, flag in zip(actions.ACTIONS, (commit, push, pull_request), strict=True) if flag
    ]
    for action in actions.up_to(named[-1]) if named else ():
        if reason := actions.objection(workspace, receipt, action):
            warn(f"The {action} will be refused. {reason}")
    approve("Start?", yes)
    with folders.holding(receipt.folder(workspace.paths)):
        try:
            launch.dispatch(Run(workspace, receipt, watch, assignment))
        except BaseException:
            warn(f"Stopped. Its work so far is kept: shadowclone runs show {receipt.id}")
            raise
        is_done = _act(workspace, receipt, named, yes, approver(yes, publish))
    finish(workspace, receipt, as_json, receipt.went_well and is_done)


def describe_start(
    workspace: Workspace, repository: Repository, agent: CodingClient, limits: RunLimits
) -> None:
    describe_addition(agent.chosen)
    warn(f"It starts from commit {repository.commit[:10]}, and may use {agent.coder.TOOLS}.")
    if git(workspace.paths, repository.folder, "status", "--porcelain"):
        warn("Your uncommitted changes are not part of it.")
    shared = repository.settings(workspace.paths).share
    for name in sorted({*shared} - repository.shared_folders(shared).keys()):
        warn(f"{name} is to be shared, but your checkout has none.")
    more = f"{agent.chosen.name} has no limit on turns or money"
    if agent.chosen.facts.reports_cost:
        more = f"{limits.turns} turns; ${limits.usd:g}, which one reply can overshoot"
    warn(f"Limits for each run of the agent: {limits.minutes:g} minutes; {more}.")


def _act(
    workspace: Workspace, receipt: Receipt, named: list[Action], yes: bool, ask: actions.Approve
) -> bool:
    if named and not receipt.went_well:
        for action in named:
            actions.refuse(workspace, receipt, action, "The run or its check did not succeed.")
    elif named:
        return actions.perform(workspace, receipt, named[-1], ask)
    elif receipt.went_well and receipt.files_changed and is_interactive() and not yes:
        allowed = [a for a in actions.ACTIONS if not actions.objection(workspace, receipt, a)]
        if "commit" in allowed:
            warn(f"Changed: {', '.join(receipt.files_changed[:20])}")
            actions.perform(workspace, receipt, allowed[-1], ask)
    return True
