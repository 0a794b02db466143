"""`schedule`."""

from typing import Annotated

import typer

from shadowclone.admin.schedule.control import (
    install_schedule,
    read_schedule,
    remove_schedule,
)
from shadowclone.admin.schedule.entries import SCHEDULERS, render_entry, usual_scheduler
from shadowclone.cli.changes import DryRunOption
from shadowclone.cli.terminal import YesOption, say, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.flows.catch_up import catch_up

schedule = typer.Typer(no_args_is_help=True, help="Learn at intervals, from your own scheduler.")

SchedulerOption = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"{', '.join(SCHEDULERS)}.")
]
HoursOption = Annotated[int | None, typer.Option(min=1, max=24, help="Between runs. 1 by default.")]


@schedule.command()
def install(
    context: typer.Context,
    scheduler: SchedulerOption = None,
    hours: HoursOption = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
) -> None:
    """Add an entry that runs learn, and whatever else has standing consent."""
    if install_schedule(
        workspace_of(context), user_of(context, yes), scheduler, hours or 1, dry_run
    ):
        say("Scheduled. Remove it with: shadowclone schedule remove")


@schedule.command()
def show(
    context: typer.Context, scheduler: SchedulerOption = None, hours: HoursOption = None
) -> None:
    """Print the installed entry, or the one that install would write."""
    paths = workspace_of(context).paths
    installed = read_schedule(paths)
    name = scheduler or (installed.scheduler if installed else usual_scheduler(paths))
    state = f"Installed: {installed.scheduler}." if installed else "No schedule is installed."
    say(state, err=True)
    for path, text in render_entry(
        paths, name.lower(), hours or (installed.hours if installed else 1)
    ).items():
        say(paths.shorten(path), err=True, dim=True)
        say(text.rstrip(), exact=True)


@schedule.command()
def remove(
    context: typer.Context, _yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False
) -> None:
    """Take the entry out again."""
    say("Removed." if remove_schedule(workspace_of(context)) else "No schedule is installed.")


@schedule.command()
def run(context: typer.Context) -> None:
    """Catch up once, silently. This is what the entry and the session-end hook start."""
    raise typer.Exit(not catch_up(workspace_of(context)))
