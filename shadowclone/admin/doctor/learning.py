"""Checks that learning goes on: the flows, the schedule, and what is still to be read."""

from collections.abc import Iterator

from shadowclone.admin.doctor.finding import Finding
from shadowclone.admin.failures import by_hand, health_of_flows
from shadowclone.admin.schedule.inspection import inspect_schedule
from shadowclone.admin.unread import find_unread
from shadowclone.core.config.consent import Consent
from shadowclone.core.health import DISTILL, OBSERVE, SKILLS, SYNC, UNATTENDED_FLOWS, Health
from shadowclone.core.labels import count, time_ago, time_until
from shadowclone.core.workspace import Workspace
from shadowclone.engine.standing_consent import standing_obstacle

EXPIRY, STANDING = "expiry", "standing consent"


def check_flows(workspace: Workspace) -> Iterator[Finding]:
    paths, now, healths = workspace.paths, workspace.clock(), health_of_flows(workspace.paths)
    for flow in UNATTENDED_FLOWS:
        if not (health := healths[flow]).failures:
            if health.succeeded_at:
                yield Finding(
                    flow, "ok", f"It last succeeded {time_ago(health.succeeded_at, now)}."
                )
        elif flow == OBSERVE or is_wanted(workspace.consent, flow, health):
            began = time_ago(health.failing_since or now, now)
            detail = f"It failed {began}."
            if health.failures > 1:
                detail = f"It has failed {health.failures:,} times in a row, first {began}."
            if until := health.paused_until(paths, now):
                detail += f" It is paused, and tries one call {time_until(until, now)}."
            is_grave = health.is_unattended or flow == OBSERVE
            fix = by_hand(flow, with_model=health.needs_model)
            if health.is_unattended and not health.needs_model and flow != SYNC:
                fix = "shadowclone schedule run"
            detail = f"{detail} {health.reason}".rstrip()
            yield Finding(flow, "problem" if is_grave else "warning", detail, fix)


def check_standing_consent(workspace: Workspace) -> Iterator[Finding]:
    if obstacle := standing_obstacle(workspace):
        detail = f"The next unattended run cannot use a model. {obstacle}"
        yield Finding(STANDING, "warning", detail, "shadowclone unattended enable --deep")


def is_wanted(consent: Consent, flow: str, health: Health) -> bool:
    """Return whether a flow's failure still matters. It does not once its consent is withdrawn."""
    standing = consent.standing
    allowed = {DISTILL: standing.distill, SKILLS: standing.skills, SYNC: standing.sync}
    return bool(allowed.get(flow, True)) or not health.is_unattended


def check_schedule(workspace: Workspace) -> Iterator[Finding]:
    now = workspace.clock()
    if (state := inspect_schedule(workspace.paths, now)) is None:
        return
    if state.has_stopped:
        yield Finding("schedule", "problem", state.trouble, state.fix)
    elif state.trouble:
        yield Finding("schedule", "warning", state.trouble, state.fix if state.is_active else None)
    else:
        ran = f"last ran {time_ago(state.last_run, now)}" if state.last_run else "has yet to run"
        yield Finding("schedule", "ok", f"It is in {state.scheduler}, and {ran}.")


def check_backlog(workspace: Workspace) -> Iterator[Finding]:
    unread = find_unread(workspace)
    for each in unread.expiring:
        fix = by_hand(DISTILL if each.is_indexed else OBSERVE)
        yield Finding(EXPIRY, "warning", each.described(workspace.clock()), fix)
    if unread.unreadable:
        detail = f"{count(unread.unreadable, 'transcript')} cannot be opened, so cannot be read."
        yield Finding("backlog", "warning", detail, by_hand(OBSERVE))
    if unread.given_up:
        detail = f"The model kept failing on {count(unread.given_up, 'message')}, which no "
        yield Finding(
            "backlog", "warning", f"{detail}unattended run sends again.", by_hand(DISTILL)
        )
