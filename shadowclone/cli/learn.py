"""`learn` and `signals`."""

from typing import Annotated

import typer

from shadowclone.cli import views
from shadowclone.cli.terminal import (
    JsonOption,
    day,
    print_json,
    say,
    showing_progress,
    workspace_of,
)
from shadowclone.clock import format_instant
from shadowclone.flows import launch
from shadowclone.profile.editing import refresh
from shadowclone.profile.mirror import Mirror
from shadowclone.signal.listing import list_signals
from shadowclone.workspace import Workspace

_SIGNALS_SHOWN = 50


def learn(
    context: typer.Context,
    as_json: JsonOption = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every transcript again. Rules are kept.")
    ] = False,
) -> None:
    """Read what is new in your history, and show what you keep repeating."""
    workspace = workspace_of(context)
    mirror = learn_with_progress(workspace, rebuild)
    if as_json:
        print_json(views.mirror_json(mirror))
    else:
        views.show_mirror(workspace, mirror)
        say(f"Next: {views.next_command(workspace, mirror)}")


def learn_with_progress(workspace: Workspace, rebuild: bool = False) -> Mirror:
    with showing_progress() as progress:
        mirror = launch.learn(workspace, rebuild, progress)
    views.warn_of_gaps(workspace, mirror)
    return mirror


def signals(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Add everything else that you typed.")
    ] = False,
    last: Annotated[
        int | None,
        typer.Option(
            min=1, help=f"Only the latest N. Without --json, {_SIGNALS_SHOWN} by default."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the moments at which you steered an agent, with secrets redacted."""
    workspace = workspace_of(context)
    refresh(workspace)
    limit = last or (None if as_json or everything else _SIGNALS_SHOWN)
    found = list(list_signals(workspace, everything, limit))
    if as_json:
        print_json([{**each._asdict(), "at": format_instant(each.at)} for each in found])
        return
    for signal in found:
        origin = f"{signal.source}, {views.where(workspace, signal.scope)}"
        say(f"{day(signal.at)}  {signal.kind}  {signal.score:.2f}  ({origin})", dim=True)
        if signal.text:
            say("  " + signal.text.replace("\n", "\n  "))
    if not found:
        say("No signals yet. Find them with: shadowclone learn")
    elif len(found) == limit:
        say(f"These are the latest {limit}. See more with --last N.", dim=True)
