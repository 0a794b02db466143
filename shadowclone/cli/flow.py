"""`flow`, which `python -m shadowclone.flows.NAME` and the Prefect UI start."""

from typing import Annotated
from uuid import UUID

import typer

from shadowclone.admin.unattended import bounded
from shadowclone.cli import views
from shadowclone.cli.terminal import say, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher, Starter
from shadowclone.learn.mirror import mark_told

_LOWER = "Can only lower what is left of the daily budget."
Calls = Annotated[int | None, typer.Option(min=0, help=_LOWER)]
Minutes = Annotated[float | None, typer.Option(min=0, help=_LOWER)]
Usd = Annotated[float | None, typer.Option(min=0, help=_LOWER)]

flow = typer.Typer(
    no_args_is_help=True, help="Run one flow, under standing consent if it needs any."
)


@flow.command()
def observe(
    context: typer.Context,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every transcript again.")
    ] = False,
) -> None:
    """Run observe, even if nothing is new."""
    mirror = _launcher(context).observe(rebuild, always=True)
    views.warn_of_gaps(mirror)
    views.show_mirror(workspace_of(context), mirror)
    mark_told(workspace_of(context).database, mirror)


@flow.command()
def distill(
    context: typer.Context,
    max_calls: Calls = None,
    max_minutes: Minutes = None,
    max_usd: Usd = None,
) -> None:
    """Run distill on what observe has read."""
    _launcher(context).distill(ModelOptions(None, None, max_calls, max_minutes, max_usd))
    say("Done. See the rules with: shadowclone rules")


@flow.command()
def maintain_skills(
    context: typer.Context,
    max_calls: Calls = None,
    max_minutes: Minutes = None,
    max_usd: Usd = None,
) -> None:
    """Run maintain-skills."""
    _launcher(context).maintain_skills(ModelOptions(None, None, max_calls, max_minutes, max_usd))
    say("Done. See any proposals with: shadowclone skills pending")


@flow.command()
def sync(context: typer.Context) -> None:
    """Run sync."""
    _launcher(context).sync()
    say("Done. See how things stand with: shadowclone sync status")


@flow.command(hidden=True)
def scheduled(context: typer.Context, flow_run: UUID) -> None:
    """Do a run that was started or retried in the Prefect UI."""
    with bounded(), Launcher(workspace_of(context), starter=Starter.UI).session():
        from shadowclone.flows.deployments import do_scheduled_run

        do_scheduled_run(flow_run)


def _launcher(context: typer.Context) -> Launcher:
    return Launcher(workspace_of(context), user_of(context), Starter.MODULE)
