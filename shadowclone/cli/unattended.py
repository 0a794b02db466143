"""`unattended`: standing consent."""

from typing import Annotated

import typer

from shadowclone.admin.model_approval import grant_standing_consent, withdraw_standing_consent
from shadowclone.cli.options import EngineOption
from shadowclone.cli.terminal import YesOption, say, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.errors import UserError

unattended = typer.Typer()


@unattended.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Show or change what may happen without asking."""
    if not context.invoked_subcommand:
        for name, value in workspace_of(context).consent.standing._asdict().items():
            if name != "route":
                say(f"{name}: {'on' if value is True else value or 'off'}")


@unattended.command()
def enable(
    context: typer.Context,
    deep: Annotated[bool, typer.Option("--deep", help="Also distil, on a daily budget.")] = False,
    skills: Annotated[
        bool, typer.Option("--skills", help="Also sync and maintain skills.")
    ] = False,
    sync: Annotated[bool, typer.Option("--sync", help="Also sync with your remotes.")] = False,
    engine: EngineOption = None,
    yes: YesOption = False,
) -> None:
    """Learn after each session of an installed agent."""
    if engine and not deep:
        raise UserError("That option is about calling a model. Add --deep.")
    grant_standing_consent(workspace_of(context), user_of(context, yes), deep, skills, engine, sync)
    say("Allowed. Withdraw it with: shadowclone unattended disable")


@unattended.command()
def disable(context: typer.Context) -> None:
    """Withdraw all standing consent. A schedule goes on learning without a model."""
    withdraw_standing_consent(workspace_of(context))
    say("Nothing is sent, and no worker is started, unless you ask.")
