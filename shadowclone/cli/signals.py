"""`signals`."""

from typing import Annotated

import typer

from shadowclone.cli import views
from shadowclone.cli.terminal import JsonOption, day, print_json, say, workspace_of
from shadowclone.core.clock import format_instant
from shadowclone.core.labels import scope_label
from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.signals.listing import list_signals

_SIGNALS_SHOWN = 50


def signals(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Add everything else, and what was set aside.")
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
    found = list(list_signals(workspace.database, everything, limit))
    if as_json:
        print_json([{**each._asdict(), "at": format_instant(each.at)} for each in found])
        return
    for signal in found:
        origin = f"{signal.source}, {scope_label(workspace.paths, signal.scope)}"
        say(f"{day(signal.at)}  {signal.kind}  {signal.score:.2f}  ({origin})", dim=True)
        if signal.own_words:
            say("  " + signal.own_words.replace("\n", "\n  "))
        if signal.set_aside:
            extent = "partly set aside" if signal.own_words else "set aside"
            say(f"  [{extent}: {views.REASONS[Reason(signal.set_aside)]}]", dim=True)
        if signal.set_aside and everything:
            say("  | " + signal.text.replace("\n", "\n  | "), dim=True)
    if not found:
        say("No signals yet. Find them with: shadowclone learn")
    elif len(found) == limit:
        say(f"These are the latest {limit}. See more with --last N.", dim=True)
