"""`runs`: receipts, and what can still be done with each."""

from typing import Annotated

import msgspec
import typer

from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    approve,
    count,
    is_interactive,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.core.config.repos import Action
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.workspace import Workspace
from shadowclone.dispatch import actions, folders
from shadowclone.dispatch.receipt import FILE, RUNNING, Receipt, find_receipt, read_receipts
from shadowclone.dispatch.run import Run
from shadowclone.dispatch.sandbox import require_sandbox
from shadowclone.dispatch.worktree import remove_folder
from shadowclone.flows import launch

runs = typer.Typer()
RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, or the start of it.")]
AnyRun = Annotated[str | None, typer.Argument(metavar="[ID]", help="By default, the latest.")]
PublishOption = Annotated[
    bool,
    typer.Option(
        actions.PUBLISH_MY_COMMITS, help="Push even if that publishes unpushed commits of yours."
    ),
]


@runs.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: JsonOption = False) -> None:
    """List, show, act on and clean what run has left."""
    if not context.invoked_subcommand:
        listing(context, as_json)


@runs.command("list")
def listing(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the receipts, oldest first."""
    workspace = workspace_of(context)
    receipts = read_receipts(workspace.paths)
    if as_json:
        print_json([_receipt_json(workspace, each) for each in receipts])
        return
    for each in receipts:
        status = "check failed" if each.check and not each.check.passed else each.status
        what = f"{each.repository.folder.name}: {each.task.splitlines()[0][:50]}"
        say(f"{each.id}  {each.started_at}  {status:<12}  {what}")
    if not receipts:
        say('There is no run yet. Start one with: shadowclone run "TASK"')


@runs.command()
def show(
    context: typer.Context,
    key: AnyRun = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print what it changed instead.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print a receipt."""
    workspace = workspace_of(context)
    receipt, paths = find_receipt(workspace.paths, key), workspace.paths
    if diff:
        with folders.holding(receipt.folder(paths)):
            say(redact(receipt.worktree(paths).diff(receipt.present_tree(paths))))
    else:
        finish(workspace, receipt, as_json, True)


@runs.command()
def resume(context: typer.Context, key: RunId, as_json: JsonOption = False) -> None:
    """Run the check on what a run has left. The agent is not started again."""
    workspace = workspace_of(context)
    receipt = find_receipt(workspace.paths, key)
    require_sandbox(workspace.paths)
    with folders.holding(receipt.folder(workspace.paths)):
        receipt.present_tree(workspace.paths)  # Refuses a worktree that was never whole.
        launch.dispatch(Run(workspace, receipt, watch))
    finish(workspace, receipt, as_json, receipt.went_well)


@runs.command()
def commit(context: typer.Context, key: RunId, yes: YesOption = False) -> None:
    """Commit a run's work to a new branch of your repository."""
    _perform(workspace_of(context), key, "commit", approver(yes))


@runs.command()
def push(
    context: typer.Context, key: RunId, yes: YesOption = False, publish: PublishOption = False
) -> None:
    """Commit it, and push that branch to origin."""
    _perform(workspace_of(context), key, "push", approver(yes, publish))


@runs.command("pull-request")
def pull_request(
    context: typer.Context, key: RunId, yes: YesOption = False, publish: PublishOption = False
) -> None:
    """Commit and push it, and open a draft pull request with gh."""
    _perform(workspace_of(context), key, "pull-request", approver(yes, publish))


@runs.command()
def clean(
    context: typer.Context,
    key: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Name one to discard uncommitted work.")
    ] = None,
    yes: YesOption = False,
) -> None:
    """Delete worktrees and receipts. Branches stay."""
    paths, removed = workspace_of(context).paths, 0
    for receipt in [find_receipt(paths, key)] if key else read_receipts(paths):
        if receipt.status == RUNNING and not key:
            continue
        with folders.holding(receipt.folder(paths)):
            if receipt.has_uncommitted_work(paths):
                if not key:
                    say(f"Kept for its uncommitted work: shadowclone runs clean {receipt.id}")
                    continue
                approve(f"{receipt.id} holds uncommitted work. Discard it for good?", yes)
            remove_folder(receipt.folder(paths))
            removed += 1
    say(f"Removed {count(removed, 'run')}.")


def watch(line: str) -> None:
    say(line, dim=True, err=True)


def approver(yes: bool, publish: bool = False) -> actions.Approve:
    given = {"--yes": yes, actions.PUBLISH_MY_COMMITS: publish}

    def ask(question: str, flag: str = "--yes") -> bool:
        facts, _, last = question.rpartition("\n")
        if facts:
            warn(facts)
        if not given[flag] and is_interactive():
            return typer.confirm(last, err=True)
        warn(f"{last} {'Yes.' if given[flag] else f'There is no terminal to ask at. Add {flag}.'}")
        return given[flag]

    return ask


def finish(workspace: Workspace, receipt: Receipt, as_json: bool, is_success: bool) -> None:
    print_json(_receipt_json(workspace, receipt)) if as_json else _show(workspace, receipt)
    if not is_success:
        raise typer.Exit(1)


def _perform(workspace: Workspace, key: str, action: Action, ask: actions.Approve) -> None:
    folder = find_receipt(workspace.paths, key).folder(workspace.paths)
    with folders.holding(folder):
        receipt = folders.load(folder / FILE, Receipt)
        before = len(receipt.actions)
        is_done = actions.perform(workspace, receipt, action, ask)
    lines = [f"{act.action}: {act.outcome}. {act.detail}" for act in receipt.actions[before:]]
    if not is_done:
        raise UserError(" ".join(lines))
    say("\n".join(lines) or "That is done already.")


def _receipt_json(workspace: Workspace, receipt: Receipt) -> dict[str, object]:
    inner = ("agent_outcome", "tree", "is_prepared", "worked_until", "repository")
    fields = {k: v for k, v in msgspec.to_builtins(receipt).items() if k not in inner}
    where = {"repository": receipt.repository.root, "base_commit": receipt.repository.commit}
    return {**fields, **where, "worktree": str(receipt.worktree(workspace.paths).folder)}


def _show(workspace: Workspace, receipt: Receipt) -> None:
    def listed(items: list[str] | None) -> str:
        return "unknown" if items is None else ", ".join(items) or "none"

    check, base = receipt.check, receipt.repository
    rows = {
        "Task": receipt.task,
        "Engine": f"{receipt.engine}, {receipt.version or 'version unknown'}",
        "Base": f"{base.commit[:12]} in {workspace.paths.shorten(base.root)}",
        "Profile": f"{receipt.profile_sha256[:12]}, rules: {listed(receipt.rule_ids)}",
        "Changed": listed(receipt.files_changed),
        "Check": f"{'passed' if check.passed else 'FAILED'}: {check.command}"
        if check
        else "not run",
        "Denied": listed(receipt.denials),
        "Cost": "unknown" if receipt.cost_usd is None else f"${receipt.cost_usd:.2f}",
        "Turns": "unknown" if receipt.turns is None else str(receipt.turns),
        "Worktree": workspace.paths.shorten(receipt.worktree(workspace.paths).folder),
    }
    say(f"Run {receipt.id}: {receipt.status}. {receipt.detail}".strip(), bold=True)
    for label, value in rows.items():
        say(f"  {label:<9} {value}")
    if receipt.guards_broken:
        say(f"  It went against the guards of: {listed(receipt.guards_broken)}")
    for act in receipt.actions:
        say(f"  {act.action}: {act.outcome}. {act.detail}")
    if check and not check.passed:
        say(f"\n{check.output or 'The check printed nothing.'}", dim=True)
    if receipt.message:
        say(f"\n{receipt.message}")
    if receipt.files_changed and not receipt.commit:
        then = "commit" if receipt.went_well else "resume"
        say(f"\nNext: shadowclone runs show {receipt.id} --diff, then: runs {then} {receipt.id}")
