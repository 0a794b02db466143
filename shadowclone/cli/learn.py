"""`learn` and `signals`."""

from typing import Annotated, Any

import typer

from shadowclone.cli import options, views
from shadowclone.cli.terminal import JsonOption, YesOption, day, print_json, say, workspace_of
from shadowclone.cli.user import user_of
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import UserError
from shadowclone.core.labels import scope_label
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher
from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.mirror import mark_told
from shadowclone.learn.signals.listing import list_signals

_SIGNALS_SHOWN = 50


def learn(
    context: typer.Context,
    as_json: JsonOption = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every transcript again. Rules are kept.")
    ] = False,
    deep: Annotated[
        bool, typer.Option("--deep", help="Also find implied preferences, with a model.")
    ] = False,
    engine: options.EngineOption = None,
    model: options.ModelOption = None,
    max_calls: options.CallsOption = None,
    max_minutes: options.MinutesOption = None,
    max_usd: options.UsdOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what --deep would send.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Read what is new in your history, and show what you keep repeating."""
    workspace, user = workspace_of(context), user_of(context, yes)
    distilled: dict[str, Any] = {}
    given = ModelOptions(engine, model, max_calls, max_minutes, max_usd)
    if deep:
        from shadowclone.cli.deep import learn_deeply

        mirror, distilled = learn_deeply(workspace, user, given, rebuild, dry_run, quiet=as_json)
    elif dry_run or given != ModelOptions():
        raise UserError("That option is about calling a model. Add --deep.")
    else:
        mirror = Launcher(workspace, user).observe(rebuild)
        views.warn_of_gaps(mirror)
    if as_json:
        print_json(views.mirror_json(mirror) | ({"distill": distilled} if deep else {}))
        mark_told(workspace.database, mirror)
    elif not dry_run:
        views.show_mirror(workspace, mirror)
        say(f"Next: {views.next_command(workspace.paths, mirror)}")
    if distilled.get("error"):
        raise UserError(distilled["error"])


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
