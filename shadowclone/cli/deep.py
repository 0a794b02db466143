"""The part of `learn` that uses a model, and `ledger`."""

from typing import Annotated, Any

import typer
from sqlalchemy import select

from shadowclone.cli import views
from shadowclone.cli.crossing import describe_crossing, settle_crossing
from shadowclone.cli.terminal import (
    JsonOption,
    approve,
    count,
    is_interactive,
    print_json,
    say,
    showing_progress,
    warn,
    workspace_of,
)
from shadowclone.core.clock import format_instant
from shadowclone.core.workspace import Workspace
from shadowclone.engine.budget import Budget, BudgetLimits
from shadowclone.engine.choice import Chosen
from shadowclone.flows import launch
from shadowclone.learn.distill.distillation import Distillation, start_distillation
from shadowclone.learn.distill.lessons import pending_lessons, take_lessons
from shadowclone.learn.distill.selection import waiting_sources
from shadowclone.models.calls import Call, Outcome

WHAT_IS_SENT = (
    "what you typed, redacted, with up to 300 characters of the agent's prose before each message "
    "(code and quoted blocks removed), your rules for that owner and, with agent-instructions, "
    "your CLAUDE.md and AGENTS.md"
)


def budget_for(
    workspace: Workspace, purpose: str, calls: int | None, minutes: float | None, usd: float | None
) -> Budget:
    options = workspace.settings.options.distill
    limits = BudgetLimits(
        options.max_calls if calls is None else calls,
        options.max_minutes if minutes is None else minutes,
        options.max_usd if usd is None else usd,
    )
    return Budget(workspace, limits, purpose)


def describe_limits(chosen: Chosen, limits: BudgetLimits) -> str:
    money = f"{chosen.name} reports no cost, so no limit on money applies"
    if chosen.facts.reports_cost:
        money = f"it stops at ${limits.dollars:g}, which one reply can overshoot"
    return f"At most {count(limits.calls, 'call')} and {limits.minutes:g} minutes; {money}."


def describe_addition(chosen: Chosen) -> None:
    if addition := chosen.context.routing.addition:
        warn(addition)


def distil(
    workspace: Workspace, chosen: Chosen, budget: Budget, dry_run: bool, yes: bool, quiet: bool
) -> dict[str, Any]:
    """Return what happened, for --json. With `quiet`, nothing goes to stdout."""
    sources = () if chosen.cross_vendor else waiting_sources(workspace)
    if dry_run and not yes and chosen.foreign(sources):
        warn(f"{describe_crossing(chosen, sources)} You would be asked, and they are shown here.")
        chosen = chosen._replace(cross_vendor=True)
    chosen = settle_crossing(chosen, sources, yes, can_leave_out=True)
    with start_distillation(workspace, chosen, budget) as distillation:
        _announce(distillation)
        if dry_run:
            return _show_batches(distillation, quiet)
        if distillation.batches and distillation.caller.is_ready():
            approve("Send it?", yes)
            with showing_progress() as distillation.progress:
                distillation.progress("Distilling", 0, len(distillation.batches))
                launch.distill(distillation)
        summary = _summarise(distillation)
        _offer_lessons(workspace, yes)
    return summary


def _announce(distillation: Distillation) -> None:
    batches, chosen = distillation.batches, distillation.caller.chosen
    if not batches:
        warn(
            "The budget allows no call."
            if distillation.waiting
            else "There is nothing new to distil."
        )
        return
    moments = sum(len(batch.moments) for batch in batches)
    size = sum(len(batch.question.text.encode()) for batch in batches)
    owners = sorted({views.where(distillation.workspace, batch.owner) for batch in batches})
    warn(
        f"To {chosen.destination}: {moments:,} of "
        f"{count(distillation.waiting, 'waiting message')}, "
        f"{size / 1000:.0f} kB in {count(len(batches), 'batch', 'batches')}, "
        f"from {', '.join(owners)}."
    )
    warn(f"That is {WHAT_IS_SENT}.")
    describe_addition(chosen)
    warn(describe_limits(chosen, distillation.caller.budget.limits))


def _show_batches(distillation: Distillation, quiet: bool) -> dict[str, Any]:
    if problem := distillation.caller.chosen.context.routing.problem:
        warn(problem)
    batches = [{"owner": b.owner, **b.question._asdict()} for b in distillation.batches]
    for number, batch in enumerate([] if quiet else batches, 1):
        warn(f"\nBatch {number}, {batch['owner']}")
        print(batch["instructions"], batch["prompt"], sep="\n\n", flush=True)
    return {"engine": distillation.caller.chosen.name, "batches": batches, "error": None}


def _summarise(distillation: Distillation) -> dict[str, Any]:
    caller, outcomes = distillation.caller, distillation.outcomes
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
    if caller.last_failure and not distillation.trouble:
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
        "error": distillation.trouble,
    }


def _offer_lessons(workspace: Workspace, yes: bool) -> None:
    lessons = {
        (each.evidence.operation, each.evidence.wording): each
        for each in pending_lessons(workspace)
    }
    for (operation, wording), witness in lessons.items():
        warn(f'  {operation}: {wording}\n      you said: "{witness.evidence.quote}"')
    if lessons and (
        yes or (is_interactive() and typer.confirm("Take these in?", default=True, err=True))
    ):
        take_lessons(workspace)
    elif lessons:
        warn("They are kept, and offered again by the next: shadowclone learn --deep")


def ledger(
    context: typer.Context,
    last: Annotated[int, typer.Option(min=1, max=1 << 62, help="How many to show.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List each call to a model: when, to which engine and model, its size, hash and cost."""
    with workspace_of(context).database.read() as session:
        calls = session.scalars(select(Call).order_by(Call.id.desc()).limit(last)).all()[::-1]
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
