"""`run`."""

from typing import Annotated

import typer

from shadowclone.agents.protocols.coder import RunLimits
from shadowclone.cli import options
from shadowclone.cli.runs import PublishOption, finish
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    warn,
    workspace_of,
)
from shadowclone.cli.user import user_of
from shadowclone.dispatch import actions
from shadowclone.dispatch.assignment import Setup, approved_assignment
from shadowclone.dispatch.store import runs_of
from shadowclone.flows.launch import Launcher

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
    workspace, user = workspace_of(context), user_of(context, yes)
    limits = RunLimits(max_minutes, max_turns, max_usd)
    setup = Setup(workspace.paths.expand(repo), engine, model, limits)
    flags = zip(actions.ACTIONS, (commit, push, pull_request), strict=True)
    named = [action for action, is_named in flags if is_named]
    assignment = approved_assignment(workspace, user, task, setup, named)
    run_id, runs = assignment.receipt.id, runs_of(workspace)
    try:
        Launcher(workspace, user).dispatch(run_id, assignment)
    except BaseException:
        if assignment.is_started:
            warn(f"Stopped. Its work so far is kept: shadowclone runs show {run_id}")
        raise
    is_done = actions.act_after_run(workspace, run_id, named, actions.Approver(user, publish))
    receipt = runs.load(run_id)
    finish(workspace.paths, receipt, as_json, receipt.went_well and is_done)
