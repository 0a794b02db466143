"""Gets the user's approval for distilling and for reviewing skills: for one run, or for good."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from shadowclone.core.config import edits
from shadowclone.core.config.consent import AGENT_INSTRUCTIONS
from shadowclone.core.errors import UserError
from shadowclone.core.health import DISTILL, SKILLS, SYNC, end_streak
from shadowclone.core.labels import count, scope_label
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace
from shadowclone.engine.approval import (
    budget_for,
    describe_crossing,
    describe_limits,
    settle_crossing,
    tell_addition,
)
from shadowclone.engine.budget import Budget
from shadowclone.engine.caller import Caller
from shadowclone.engine.choice import Chosen, choose_engine
from shadowclone.engine.options import ModelOptions
from shadowclone.engine.standing_consent import route_of
from shadowclone.engine.vendors import allowed_agents, sources_of
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.distill.distillation import Distillation, start_distillation
from shadowclone.learn.distill.selection import waiting_sources
from shadowclone.skills.library.sync import require_consent
from shadowclone.skills.maintenance.checkup import Checkup

_WHAT_IS_SENT = (
    "your own words, redacted, and then what the model noted in them, with your rules for that "
    "owner"
)
_FILES = "your CLAUDE.md and AGENTS.md"


def distilling_budget(workspace: Workspace, options: ModelOptions, dry_run: bool) -> Budget:
    """Return the budget of a `learn --deep`, or refuse it before any history is read."""
    workspace.consent.policy.require("distill")
    choose_engine(workspace, options.engine, options.model, must_exist=not dry_run, typed_to={})
    return budget_for(workspace, "distill", options)


@contextmanager
def announced_distillation(
    workspace: Workspace,
    user: User,
    options: ModelOptions,
    budget: Budget,
    dry_run: bool = False,
    reread: bool = False,
) -> Iterator[Distillation]:
    """Choose what to send, and tell the user how much goes where."""
    sources = waiting_sources(workspace.database, reread)
    chosen = choose_engine(
        workspace, options.engine, options.model, must_exist=not dry_run, typed_to=sources
    )
    if dry_run and not user.yes and chosen.foreign(sources):
        crossing = describe_crossing(chosen, sources)
        user.tell(f"{crossing} You would be asked, and they are shown here.")
        chosen = chosen._replace(cross_vendor=True)
    chosen = settle_crossing(user, chosen, sources, can_leave_out=True)
    with start_distillation(workspace, chosen, budget, reread=reread) as distillation:
        _announce(workspace, user, distillation)
        yield distillation


def can_distill(workspace: Workspace) -> bool:
    """Return whether there are messages to read, and an engine that the policy allows."""
    try:
        workspace.consent.policy.require("distill")
        chosen = choose_engine(workspace, None, typed_to=waiting_sources(workspace.database))
    except UserError:
        return False
    return not chosen.context.routing.problem and bool(waiting_sources(workspace.database))


@contextmanager
def approved_checkup(
    workspace: Workspace, user: User, options: ModelOptions | None, dry_run: bool
) -> Iterator[Checkup]:
    """Choose which skills a model is to review, and have that approved. None calls no model."""
    caller = None
    if options is not None:
        workspace.consent.policy.require("distill")
        chosen = choose_engine(workspace, options.engine, options.model, must_exist=not dry_run)
        caller = Caller(workspace, chosen, budget_for(workspace, "skills", options))
    with workspace.lock("calls") if caller else nullcontext():
        refresh(workspace)
        checkup = Checkup(workspace, caller)
        if caller and checkup.reviews and not dry_run and caller.is_ready():
            settle_crossing(user, caller.chosen, _sources_sent(checkup, caller.chosen))
            user.tell(
                f"To {caller.chosen.destination}: the SKILL.md of {len(checkup.reviews)} of "
                f"{count(checkup.waiting, 'waiting skill')}, redacted, each with the rules of its "
                f"scope. {describe_limits(caller.chosen, caller.budget.limits)}"
            )
            tell_addition(user, caller.chosen)
            user.approve("Send it?")
        yield checkup


def grant_standing_consent(
    workspace: Workspace,
    user: User,
    deep: bool,
    skills: bool,
    engine: str | None,
    sync: bool = False,
) -> None:
    """Say what would then happen without asking, and store the consent if the user approves."""
    workspace.consent.policy.require("unattended")
    choices: dict[str, bool | str] = {"learn": True}
    user.say("When a session ends, a worker reads it and updates your rules.")
    if deep:
        workspace.consent.policy.require("distill")
        chosen, daily = choose_engine(workspace, engine), workspace.settings.options.distill
        chosen = settle_crossing(
            user, chosen, allowed_agents(workspace.consent), can_leave_out=True
        )
        maintains = workspace.consent.standing.maintain == chosen.name
        choices |= {"distill": chosen.name, "maintain": maintains and chosen.name}
        choices |= {"route": route_of(chosen), "cross_vendor": chosen.cross_vendor}
        # The consent outlasts today's sources, so it names what a later one would add.
        what = f"{_WHAT_IS_SENT} and, with agent-instructions, {_FILES}"
        user.say(f"It also sends {what}, to {chosen.destination}.")
        whose = "any agent that you allow" if chosen.cross_vendor else f"{chosen.name} alone"
        user.say(f"That covers what you type to {whose}.")
        tell_addition(user, chosen)
        if problem := chosen.context.routing.problem:
            user.say(f"It cannot send yet. {problem}")
        money = f", and about ${daily.daily_usd:g}" if chosen.facts.reports_cost else ""
        user.say(
            f"In any 24 hours: {daily.daily_calls} calls, {daily.daily_minutes:g} minutes{money}."
        )
    if skills:
        require_consent(workspace.consent)
        choices |= {"skills": True, "maintain": choices.get("distill", False)}
        user.say("It also spreads edits between your skills, but no deletions, and checks them.")
    if choices.get("maintain"):
        user.say("It also sends each SKILL.md, redacted, to the same engine on the same budget.")
    if sync:
        workspace.consent.policy.require("sync")
        urls = [each.url for each in workspace.consent.sync_remotes if each.url]
        if not urls:
            raise UserError("There is no remote yet. First run: shadowclone sync init URL")
        choices["sync"] = True
        user.say(
            f"It also syncs your rules with {' and '.join(urls)}, as a schedule then does. "
            "A guard that arrives waits for you."
        )
    user.approve("Allow this from now on?")
    workspace.configure("Allow unattended learning", edits.set_table("unattended", choices))


def withdraw_standing_consent(workspace: Workspace) -> None:
    off = dict.fromkeys(workspace.consent.standing._fields, False)
    workspace.configure("Stop unattended learning", edits.set_table("unattended", off))
    for flow in (DISTILL, SKILLS, SYNC):
        end_streak(workspace.paths, flow)


def _announce(workspace: Workspace, user: User, distillation: Distillation) -> None:
    chosen, selection = distillation.caller.chosen, distillation.selection
    waiting = selection.waiting.total()
    if not distillation.has_work:
        user.tell("The budget allows no call." if waiting else "There is nothing new to send.")
        return
    owners = ", ".join(
        sorted({scope_label(workspace.paths, owner) for owner in distillation.owners})
    )
    what = count(distillation.messages, "message")
    if distillation.messages < waiting:
        # A call holds one owner's messages, so a few calls may leave out newer ones of another.
        newest = "the newest " * (len(distillation.owners) == len(selection.messages))
        what = f"{newest}{distillation.messages:,} of {count(waiting, 'message')}"
    user.tell(
        f"To {chosen.destination}: {what if distillation.readings else 'what was read before'}, "
        f"from {owners}. That takes about {round(distillation.tokens, -2):,} tokens, in "
        f"{count(distillation.calls, 'call')}: {len(distillation.readings)} to read and "
        f"{len(distillation.owners)} to consolidate."
    )
    files = f" and {_FILES}" * (AGENT_INSTRUCTIONS in workspace.consent.sources)
    user.tell(f"It sends {_WHAT_IS_SENT}{files}.")
    planned = {message.key for each in distillation.readings for message in each.messages}
    if again := planned & selection.sent_earlier:
        user.tell(
            f"An earlier version has sent {len(again):,} of these already, and kept too little of "
            "what was found. They would be read once more."
        )
    tell_addition(user, chosen)
    user.tell(describe_limits(chosen, distillation.caller.budget.limits))


def _sources_sent(checkup: Checkup, chosen: Chosen) -> set[str]:
    """Return the sources of the rules, and all agents if none of them is this vendor's."""
    rule_ids = {rule.id for review in checkup.reviews for rule in review.rules}
    agents = allowed_agents(checkup.workspace.consent)
    return {
        *sources_of(checkup.workspace.database, rule_ids),
        *(agents if chosen.foreign(agents) == agents else ()),
    }
