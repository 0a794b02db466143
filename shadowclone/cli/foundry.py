"""`foundry`."""

from functools import partial
from typing import Annotated

import typer

from shadowclone.cli import options, views
from shadowclone.cli.maintain import show_result
from shadowclone.cli.terminal import JsonOption, print_json, say, workspace_of
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.actions import scope_named
from shadowclone.learn.curation.transaction import refresh
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.skills.foundry.offers import find_tool, propose_tools, tool_json
from shadowclone.skills.foundry.script import files_of, name_of, script_of
from shadowclone.skills.library.actions import create
from shadowclone.skills.maintenance.proposals import TOOL, decide

foundry = typer.Typer()
Key = Annotated[str, typer.Argument(metavar="ID", help="A proposal.")]


@foundry.callback(invoke_without_command=True)
def propose(context: typer.Context, as_json: JsonOption = False) -> None:
    """Propose tools from the commands that keep being retyped."""
    workspace = workspace_of(context)
    refresh(workspace)
    if context.invoked_subcommand:
        return
    tools = propose_tools(workspace)
    if as_json:
        print_json([tool_json(tool) for tool in tools])
        return
    for tool in tools:
        say(f"{tool.id}  {tool.usage}", bold=True)
        facts = f"{tool.uses:,} uses of {len(tool.arguments):,} argument sets"
        say(f"          {facts}, {views.where(workspace, tool.scope)}", dim=True)
    if tools:
        say("\nNext: shadowclone foundry show|accept|reject ID")
    else:
        say("No command is retyped enough. It reads what learn has found in the sources")
        say("agent-commands and shell. See: shadowclone sources")


@foundry.command()
def show(context: typer.Context, key: Key) -> None:
    """Print the script that accepting would write."""
    say(script_of(find_tool(workspace_of(context), key)).rstrip())


@foundry.command()
def accept(
    context: typer.Context,
    key: Key,
    scope: options.ScopeOption = None,
    _yes: options.IdleYes = False,
) -> None:
    """Write a proposal as a skill with a script. The script is not run."""
    workspace = workspace_of(context)
    tool = find_tool(workspace, key)
    target = scope_named(workspace, scope) if scope else tool.scope
    sync = create(workspace, name_of(tool), target, partial(files_of, tool, scope=target))
    _decide(workspace, tool.id, ProposalStatus.APPLIED, sync.skills[0].name)
    show_result(sync)


@foundry.command()
def reject(context: typer.Context, key: Key) -> None:
    """Never propose it again."""
    workspace = workspace_of(context)
    _decide(workspace, find_tool(workspace, key).id, ProposalStatus.REJECTED)
    say("Rejected.")


def _decide(workspace: Workspace, key: str, decision: ProposalStatus, name: str = "") -> None:
    decide(workspace, Proposal(id=key, kind=TOOL, scope=""), decision, name)
