"""The part of `learn` that uses a model, and `ledger`."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

import typer

from shadowclone.admin.amendment_approval import approve_sending, offer_amendments
from shadowclone.admin.model_approval import announced_distillation, can_distill, distilling_budget
from shadowclone.cli import views
from shadowclone.cli.keyboard import ENTER, ESCAPE
from shadowclone.cli.terminal import (
    JsonOption,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.cli.user import DeclinedError, OneKeyUser
from shadowclone.core.clock import format_instant
from shadowclone.core.errors import UnsuccessfulError, UserError
from shadowclone.core.labels import count, scope_label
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
    reread: bool,
    dry_run: bool,
    quiet: bool,
) -> tuple[Mirror, dict[str, Any]]:
    """Observe, then distil. Return the mirror, and what happened for --json."""
    budget, launcher = distilling_budget(workspace, options, dry_run), Launcher(workspace, user)
    before = active_ids(workspace.database)
    views.warn_of_gaps(observed := launcher.observe(rebuild))
    with announced_distillation(workspace, user, options, budget, dry_run, reread) as distillation:
        if dry_run:
            summary = _show_calls(workspace, distillation, quiet)
        else:
            sends = _is_ready(distillation) and approve_sending(workspace, user)
            summary = _distil(workspace, user, options, distillation, sends)
    mirror = build_mirror(workspace, before, 0)
    return replace(mirror, unreadable_files=observed.unreadable_files), summary


class _OfferedUser(OneKeyUser):
    """A user who did not ask for a model, and can leave at its first question with one key."""

    def confirm(self, question: str, default: bool = False) -> bool:
        key = self.press(f"{question}\n[y]es  [n]o  Enter: go on without a model", "yn")
        if key in (ENTER, ESCAPE):
            raise DeclinedError("Nothing was sent.")
        return key == "y"


def offer_distillation(workspace: Workspace) -> bool:
    """Offer a new user `learn --deep`, if they have an engine. Return whether it ran."""
    if not can_distill(workspace):
        return False
    user, options, summary = _OfferedUser(workspace.paths), ModelOptions(), {}
    say("\nA model can read your whole history. It finds more rules, and words them better.")
    try:
        budget = distilling_budget(workspace, options, dry_run=False)
        with announced_distillation(workspace, user, options, budget) as distillation:
            if distillation.has_work and user.confirm("Send it?"):
                summary = _distil(workspace, user, options, distillation, _is_ready(distillation))
    except UserError as error:
        warn(str(error))
    if summary.get("error"):
        warn(summary["error"])
    if not summary or summary["error"]:
        say("To do it later: shadowclone learn --deep")
    return bool(summary)


def _is_ready(distillation: Distillation) -> bool:
    return distillation.has_work and distillation.caller.is_ready()


def _distil(
    workspace: Workspace, user: User, options: ModelOptions, distillation: Distillation, sends: bool
) -> dict[str, Any]:
    if sends:
        with suppress(UnsuccessfulError):  # The summary has the reason.
            Launcher(workspace, user).distill(options, distillation)
    summary = _summarise(distillation)
    keys = ("effect", "id", "text", "scope", "before")
    changes = [
        {key: getattr(change, key) for key in keys} | {"applied": is_applied}
        for change, is_applied in offer_amendments(workspace, user)
    ]
    return {**summary, "changes": changes}


def _show_calls(workspace: Workspace, distillation: Distillation, quiet: bool) -> dict[str, Any]:
    if problem := distillation.caller.chosen.context.routing.problem:
        warn(problem)
    batches, consolidations = (
        [{"owner": call.owner, **call.question._asdict()} for call in calls]
        for calls in (distillation.readings, distillation.present_consolidations())
    )
    for number, batch in enumerate([] if quiet else batches, 1):
        warn(f"\nReading {number}, {scope_label(workspace.paths, batch['owner'])}")
        print(batch["instructions"], batch["prompt"], sep="\n\n", flush=True)
    for each in [] if quiet else consolidations:
        warn(
            f"\nConsolidation, {scope_label(workspace.paths, each['owner'])}. It sends this, and "
            "an entry for each observation of the readings, with up to three of its quotes. If "
            "they outgrow one call, it takes several rounds."
        )
        print(each["instructions"], each["prompt"], sep="\n\n", flush=True)
    return {
        "engine": distillation.caller.chosen.name,
        "messages": distillation.messages,
        "tokens": distillation.tokens,
        "batches": batches,
        "consolidations": consolidations,
        "error": None,
    }


def _summarise(distillation: Distillation) -> dict[str, Any]:
    caller, outcomes = distillation.caller, distillation.caller.outcomes
    calls = caller.budget.own_calls()
    costs = [call.cost for call in calls if call.cost is not None]
    if calls:
        spent = f"${sum(costs):.2f}" if costs else "cost not reported"
        warn(
            f"{count(len(calls), 'call')}, {spent}. Replies: "
            f"{outcomes[Outcome.LESSONS]} with findings, "
            f"{outcomes[Outcome.NOTHING]} with nothing to say, "
            f"{outcomes[Outcome.UNREADABLE]} unreadable, "
            f"{outcomes[Outcome.FAILED]} failed. "
            f"Items dropped as unfounded: {distillation.dropped}."
        )
    if caller.last_failure and not distillation.trouble:
        warn(f"The last failure: {caller.last_failure}")
    if distillation.room < distillation.first_room:
        advice = " Set context_tokens under [local] in config.toml to the server's context."
        warn(
            f"A call or its reply was too large, so later ones had at most "
            f"{distillation.room:,} tokens.{advice * (caller.chosen.name == 'local')}"
        )
    if caller.limit:
        warn(f"Reached {caller.limit}. What was read is kept, and the next run goes on from there.")
    if distillation.messages_left:
        warn(f"Left for another run: {count(distillation.messages_left, 'message')}.")
    return {
        "engine": caller.chosen.name,
        "calls": len(calls),
        "cost_usd": sum(costs) if costs else None,
        "outcomes": {outcome: outcomes[outcome] for outcome in Outcome},
        "dropped": distillation.dropped,
        "moments_left": distillation.messages_left,
        "moments_withheld": distillation.selection.withheld,
        "error": distillation.trouble,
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
