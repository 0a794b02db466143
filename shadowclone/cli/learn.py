"""`learn` and `signals`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from shadowclone.cli import options, views
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    day,
    print_json,
    say,
    showing_progress,
    workspace_of,
)
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace
from shadowclone.flows import launch
from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.mirror import Mirror, active_ids, build_mirror, mark_told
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
    workspace, distilled = workspace_of(context), {}
    if deep:
        from shadowclone.cli.deep import budget_for, distil
        from shadowclone.engine.choice import choose_engine
        from shadowclone.learn.distill.selection import waiting_sources

        workspace.consent.policy.require("distill")
        choose = partial(choose_engine, workspace, engine, model, must_exist=not dry_run)
        chosen = choose(typed_to={})  # A mistake is told before the history is read.
        budget = budget_for(workspace, "distill", max_calls, max_minutes, max_usd)
        before = active_ids(workspace)
        unreadable = learn_with_progress(workspace, rebuild).unreadable_files
        if not chosen.cross_vendor:
            chosen = choose(typed_to=waiting_sources(workspace))
        distilled = distil(workspace, chosen, budget, dry_run, yes, quiet=as_json)
        mirror = replace(build_mirror(workspace, before, 0), unreadable_files=unreadable)
    elif dry_run or {engine, model, max_calls, max_minutes, max_usd} != {None}:
        raise UserError("That option is about calling a model. Add --deep.")
    else:
        mirror = learn_with_progress(workspace, rebuild)
    if as_json:
        print_json(views.mirror_json(mirror) | ({"distill": distilled} if deep else {}))
        mark_told(workspace, mirror)
    elif not dry_run:
        views.show_mirror(workspace, mirror)
        say(f"Next: {views.next_command(workspace, mirror)}")
    if distilled.get("error"):
        raise UserError(distilled["error"])


def learn_with_progress(workspace: Workspace, rebuild: bool = False) -> Mirror:
    with showing_progress() as progress:
        mirror = launch.learn(workspace, rebuild, progress)
    views.warn_of_gaps(mirror)
    return mirror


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
    found = list(list_signals(workspace, everything, limit))
    if as_json:
        print_json([{**each._asdict(), "at": format_instant(each.at)} for each in found])
        return
    for signal in found:
        origin = f"{signal.source}, {views.where(workspace, signal.scope)}"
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
