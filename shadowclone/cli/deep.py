"""The part of `learn` that uses a model, and `ledger`."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

import typer

from shadowclone.admin.model_approval import approved_distillation, distilling_budget, offer_lessons
from shadowclone.cli import views
from shadowclone.cli.terminal import (
    JsonOption,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import UnsuccessfulError
from shadowclone.core.labels import count
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import latest_calls
from shadowclone.engine.options import ModelOptions
from shadowclone.flows.launch import Launcher
from shadowclone.learn.distill.distillation import Distillation
from shadowclone.learn.mirror import Mirror, active_ids, build_mirror
from shadowclone.models.calls import Outcome


def learn_deeply(
    workspace: Workspace,
    user: User,
    options: ModelOptions,
    rebuild: bool,
    dry_run: bool,
    quiet: bool,
) -> tuple[Mirror, dict[str, Any]]:
    """Observe, then distil. Return the mirror, and what happened for --json."""
    budget, launcher = distilling_budget(workspace, options, dry_run), Launcher(workspace, user)
    before = active_ids(workspace.database)
    views.warn_of_gaps(observed := launcher.observe(rebuild))
    with approved_distillation(workspace, user, options, budget, dry_run) as distillation:
        if dry_run:
            summary = _show_batches(distillation, quiet)
        else:
            if distillation.batches and distillation.caller.is_ready():
                with suppress(UnsuccessfulError):  # The summary has the reason.
                    launcher.distill(options, distillation)
            summary = _summarise(distillation)
            offer_lessons(workspace, user)
    mirror = build_mirror(workspace, before, 0)
    return replace(mirror, unreadable_files=observed.unreadable_files), summary


def _show_batches(distillation: Distillation, quiet: bool) -> dict[str, Any]:
    if problem := distillation.caller.chosen.context.routing.problem:
        warn(problem)
    batches = [{"owner": b.owner, **b.question._asdict()} for b in distillation.batches]
    for number, batch in enumerate([] if quiet else batches, 1):
        warn(f"\nBatch {number}, {batch['owner']}")
        print(batch["instructions"], batch["prompt"], sep="\n\n", flush=True)
    return {"engine": distillation.caller.chosen.name, "batches": batches, "error": None}


def _summarise(distillation: Distillation) -> dict[str, Any]:
    caller, outcomes = distillation.caller, distillation.caller.outcomes
    calls = caller.budget.own_calls()
    costs = [call.cost for call in calls if call.cost is not None]
    if calls:
        spent = f"${sum(costs):.2f}" if costs else "cost not reported"
        warn(
            f"{count(len(calls), 'call')}, {spent}. Batches: "
            f"{outcomes[Outcome.LESSONS]} with lessons, "
            f"{outcomes[Outcome.NOTHING]} with nothing to say, "
            f"{outcomes[Outcome.UNREADABLE]} unreadable, "
            f"{outcomes[Outcome.FAILED]} failed. "
            f"Proposals dropped as unfounded: {distillation.dropped}."
        )
    if caller.last_failure and not caller.trouble:
        warn(f"The last failure: {caller.last_failure}")
    if distillation.moments_left:
        reached = f"Reached {caller.limit}. " if caller.limit else ""
        warn(f"{reached}Left for another run: {count(distillation.moments_left, 'message')}.")
    return {
        "engine": caller.chosen.name,
        "calls": len(calls),
        "cost_usd": sum(costs) if costs else None,
        "outcomes": {outcome: outcomes[outcome] for outcome in Outcome},
        "dropped": distillation.dropped,
        "moments_left": distillation.moments_left,
        "moments_withheld": distillation.withheld,
        "error": caller.trouble,
    }


def ledger(
    context: typer.Context,
    last: Annotated[int, typer.Option(min=1, max=1 << 62, help="How many to show.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List each call to a model: when, to which engine and model, its size, hash and cost."""
    with workspace_of(context).database.read() as session:
        calls = latest_calls(session, last)
    keys = ("engine", "model", "purpose", "unattended", "size", "sha256", "cost", "outcome")
    if as_json:
        print_json(
            [{"at": format_instant(c.at), **{key: getattr(c, key) for key in keys}} for c in calls]
        )
        return
    for call in calls:
        cost = "unknown" if call.cost is None else f"${call.cost:.4f}"
        what = f"{call.engine:<12} {call.purpose:<8} {call.size:>7,} B  {call.sha256[:12]}"
        outcome, model = call.outcome or "unfinished", call.model or "model unknown"
        say(f"{format_instant(call.at)}  {what}  {cost:>8}  {outcome:<10}  {model}")
    if not calls:
        say("No model has been called.")
