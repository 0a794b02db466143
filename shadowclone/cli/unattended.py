"""`unattended`: standing consent."""

from typing import Annotated

import typer

from shadowclone.cli.crossing import settle_crossing
from shadowclone.cli.deep import WHAT_IS_SENT, describe_addition
from shadowclone.cli.options import EngineOption
from shadowclone.cli.terminal import YesOption, approve, say, workspace_of
from shadowclone.core.config import edits
from shadowclone.core.errors import UserError
from shadowclone.engine.choice import choose_engine
from shadowclone.engine.standing_consent import route_of
from shadowclone.engine.vendors import allowed_agents
from shadowclone.skills.library.sync import require_consent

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
    engine: EngineOption = None,
    yes: YesOption = False,
) -> None:
    """Learn after each session of an installed agent."""
    workspace = workspace_of(context)
    workspace.consent.policy.require("unattended")
    if engine and not deep:
        raise UserError("That option is about calling a model. Add --deep.")
    choices: dict[str, bool | str] = {"learn": True}
    say("When a session ends, a worker reads it and updates your rules.")
    if deep:
        workspace.consent.policy.require("distill")
        chosen, daily = choose_engine(workspace, engine), workspace.settings.options.distill
        chosen = settle_crossing(chosen, allowed_agents(workspace.consent), yes, can_leave_out=True)
        maintains = workspace.consent.standing.maintain == chosen.name
        choices |= {"distill": chosen.name, "maintain": maintains and chosen.name}
        choices |= {"route": route_of(chosen), "cross_vendor": chosen.cross_vendor}
        say(f"It also sends {WHAT_IS_SENT}, to {chosen.destination}.")
        whose = "any agent that you allow" if chosen.cross_vendor else f"{chosen.name} alone"
        say(f"That covers what you type to {whose}.")
        describe_addition(chosen)
        if problem := chosen.context.routing.problem:
            say(f"It cannot send yet. {problem}")
        money = f", and about ${daily.daily_usd:g}" if chosen.facts.reports_cost else ""
        say(f"In any 24 hours: {daily.daily_calls} calls, {daily.daily_minutes:g} minutes{money}.")
    if skills:
        require_consent(workspace)
        choices |= {"skills": True, "maintain": choices.get("distill", False)}
        say("It also spreads edits between your skills, but no deletions, and checks them.")
    if choices.get("maintain"):
        say("It also sends each SKILL.md, redacted, to the same engine on the same budget.")
    approve("Allow this from now on?", yes)
    workspace.configure("Allow unattended learning", edits.set_table("unattended", choices))
    say("Allowed. Withdraw it with: shadowclone unattended disable")


@unattended.command()
def disable(context: typer.Context) -> None:
    """Withdraw all standing consent. A schedule goes on learning without a model."""
    workspace = workspace_of(context)
    off = dict.fromkeys(workspace.consent.standing._fields, False)
    workspace.configure("Stop unattended learning", edits.set_table("unattended", off))
    say("Nothing is sent, and no worker is started, unless you ask.")
