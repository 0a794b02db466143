"""`skills maintain`, and the proposals that it leaves for review."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from shadowclone.cli import options, views
from shadowclone.cli.changes import show_changes
from shadowclone.cli.crossing import settle_crossing
from shadowclone.cli.deep import budget_for, describe_addition, describe_limits
from shadowclone.cli.terminal import (
    JsonOption,
    YesOption,
    approve,
    count,
    print_json,
    say,
    warn,
    workspace_of,
)
from shadowclone.core.errors import UserError
from shadowclone.core.redact.diffs import masked_diff
from shadowclone.core.revisions.plan import Change
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import Chosen, choose_engine
from shadowclone.engine.vendors import allowed_agents, sources_of
from shadowclone.flows import launch
from shadowclone.learn.curation.actions import scope_named
from shadowclone.models.calls import Outcome
from shadowclone.models.proposals import Proposal, ProposalStatus
from shadowclone.skills.library.sync import Sync
from shadowclone.skills.maintenance import proposals
from shadowclone.skills.maintenance.run import Maintenance

Key = Annotated[str, typer.Argument(metavar="ID", help="A proposal, or the name of its skill.")]


def maintain(
    context: typer.Context,
    deep: Annotated[
        bool, typer.Option("--deep", help="Also check skills against your rules, with a model.")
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
    as_json: JsonOption = False,
) -> None:
    """Find faults in your skills, and draft new ones from what you keep spelling out."""
    workspace, caller = workspace_of(context), None
    if deep or engine:
        workspace.consent.policy.require("distill")
        chosen = choose_engine(workspace, engine, model, must_exist=not dry_run)
        budget = budget_for(workspace, "skills", max_calls, max_minutes, max_usd)
        caller = Caller(workspace, chosen, budget)
    elif dry_run or {model, max_calls, max_minutes, max_usd} != {None}:
        raise UserError("That option is about calling a model. Add --deep.")
    with workspace.lock("calls") if caller else nullcontext():
        run = Maintenance(workspace, caller)
        questions = [review.question.text for review in run.reviews]
        if dry_run:
            print_json({"requests": questions}) if as_json else say("\n\n".join(questions))
            return
        if caller and questions and caller.is_ready():
            settle_crossing(caller.chosen, _sources_sent(run, caller.chosen), yes)
            warn(
                f"To {caller.chosen.destination}: the SKILL.md of {len(questions)} of "
                f"{count(run.waiting, 'waiting skill')}, redacted, each with the rules of its "
                f"scope. {describe_limits(caller.chosen, caller.budget.limits)}"
            )
            describe_addition(caller.chosen)
            approve("Send it?", yes)
        launch.maintain_skills(run)
    _report(run, as_json)
    if caller and (trouble := caller.trouble(run.outcomes)):
        raise UserError(trouble)


def _sources_sent(run: Maintenance, chosen: Chosen) -> set[str]:
    """Return those of the rules. The skills count as another vendor's if no agent is this one's."""
    rule_ids = {rule.id for review in run.reviews for rule in review.rules}
    agents = allowed_agents(run.workspace.consent)
    return {
        *sources_of(run.workspace, rule_ids),
        *(agents if chosen.foreign(agents) == agents else ()),
    }


def _report(run: Maintenance, as_json: bool) -> None:
    waiting, outcomes = proposals.waiting(run.workspace), run.outcomes
    for problem in (*run.sync.problems, *(f"{n} has a conflict." for n in run.sync.conflicts)):
        warn(f"Not checked: {problem} See: shadowclone skills sync")
    if as_json:
        findings = [finding._asdict() for finding in run.findings]
        answered = {each: outcomes[each] for each in Outcome} if run.caller else None
        listed = [_proposal_json(each) for each in waiting]
        print_json(
            {"findings": findings, "proposals": listed, "added": run.added, "outcomes": answered}
        )
        return
    for finding in run.findings:
        say(f"{finding.skill}: {finding.kind}. {finding.detail}")
    say(f"Checked {count(len(run.sync.skills), 'skill')}: {count(len(run.findings), 'finding')}.")
    if run.caller:
        say(
            f"Of {run.waiting} waiting for a model: {outcomes[Outcome.LESSONS]} with advice, "
            f"{outcomes[Outcome.NOTHING]} with none, {outcomes[Outcome.UNREADABLE]} unreadable, "
            f"{outcomes[Outcome.FAILED]} failed. Managed additions: {run.added}."
        )
    if waiting:
        say(f"Waiting for you: {count(len(waiting), 'proposal')}. See: shadowclone skills pending")


def pending(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show each change and draft that waits for you, as a diff."""
    workspace = workspace_of(context)
    waiting = proposals.waiting(workspace)
    if as_json:
        print_json([_proposal_json(each) for each in waiting])
        return
    for each in waiting:
        say(
            f"{each.id}  {each.kind}  {each.name}  ({views.where(workspace, each.scope)})",
            bold=True,
        )
        say(f"{each.reason}\n{_diff(each)}")
    say("Decide with: shadowclone skills apply|reject ID" if waiting else "Nothing waits.")


def apply(
    context: typer.Context,
    key: Key,
    scope: options.ScopeOption = None,
    _yes: options.IdleYes = False,
) -> None:
    """Make a waiting change, or install a draft."""
    workspace = workspace_of(context)
    target = scope_named(workspace, scope) if scope else None
    show_result(proposals.apply(workspace, proposals.find_proposal(workspace, key), target))


def reject(context: typer.Context, key: Key) -> None:
    """Turn a proposal down for good."""
    workspace = workspace_of(context)
    proposals.decide(workspace, proposals.find_proposal(workspace, key), ProposalStatus.REJECTED)
    say("Rejected.")


def show_result(sync: Sync) -> None:
    show_changes(sync.workspace, sync.plan, diffs=False)
    for note in sync.notes:
        warn(note)
    say("Done. Undo: shadowclone undo" if sync.plan else "Nothing had to change.")


def _diff(proposal: Proposal) -> str:
    change = Change(Path(), proposal.before.encode() or None, proposal.after.encode())
    return masked_diff(change, f"{proposal.name}/SKILL.md")


def _proposal_json(proposal: Proposal) -> dict[str, Any]:
    keys = ("id", "kind", "name", "scope", "reason")
    return {**{key: getattr(proposal, key) for key in keys}, "diff": _diff(proposal)}
