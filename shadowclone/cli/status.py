"""`status`."""

from typing import Any

import typer

from shadowclone.admin.schedule.inspection import describe_schedule
from shadowclone.admin.status import AgentState, Overview, build_overview
from shadowclone.cli.terminal import JsonOption, print_json, say, workspace_of
from shadowclone.core.clock import format_instant
from shadowclone.core.config.paths import Paths
from shadowclone.core.health import Health
from shadowclone.core.labels import count, scope_label, time_ago
from shadowclone.core.scope.names import GLOBAL
from shadowclone.exchange.sync.status import count_questions

_SCOPES, _FINDINGS, _INDENT = 3, 2, 11
_UNKNOWN = ["unknown"]
_PARTS = "rules waiting week agents schedule after_sessions flows backlog budget".split()


def status(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show on one screen whether learning and delivery work, and what to do next."""
    workspace = workspace_of(context)
    if not workspace.is_set_up:
        if as_json:
            step = {"command": "shadowclone init", "reason": "nothing is set up"}
            print_json({"ok": False, "findings": [], **dict.fromkeys(_PARTS), "next": step})
        else:
            say("Nothing is set up.\nNext: shadowclone init")
    elif as_json:
        print_json(_as_json(workspace.paths, build_overview(workspace, count_questions)))
    else:
        _show(workspace.paths, build_overview(workspace, count_questions))


def _show(paths: Paths, overview: Overview) -> None:
    now, findings = overview.now, overview.findings
    kinds = (
        count(n, k) for k in ("problem", "warning") if (n := sum(f.status == k for f in findings))
    )
    say(f"{' and '.join(kinds) or 'No problem found in learning or delivery'}.", bold=True)
    for finding in findings[:_FINDINGS]:
        say(f"  {finding.check}: {finding.detail}")
    if len(findings) > _FINDINGS:
        say(f"  And {len(findings) - _FINDINGS} more. See: shadowclone doctor")
    agents = _agents(overview.agents or [], now)
    sections = {
        "Rules": _rules(paths, overview.rules),
        "Waiting": _waiting(overview),
        "This week": _week(overview),
        "Guards": [overview.caught] if overview.caught else [],
        "Agents": _UNKNOWN if overview.agents is None else agents or ["none found"],
        "Schedule": _schedule(overview),
        "Flows": [f"{flow}: {_flow(health, now)}" for flow, health in overview.flows.items()],
        "Backlog": _backlog(overview),
        "Budget": _budget(overview),
    }
    say()
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            say(f"{'' if number else title:<{_INDENT}}{line}")
    step = overview.next_step
    say(f"\nNext: {step.command if step else 'nothing to do'}", exact=True)


def _rules(paths: Paths, by_scope: dict[str, int] | None) -> list[str]:
    if not by_scope:
        return _UNKNOWN if by_scope is None else ["none active"]
    scopes = list(by_scope.items())
    shown = scopes if len(scopes) <= _SCOPES else scopes[: _SCOPES - 1]
    where = {scope: f"in {scope_label(paths, scope)}" for scope, _ in shown} | {GLOBAL: GLOBAL}
    lines = [f"{number:,} {where[scope]}" for scope, number in shown]
    if rest := scopes[len(shown) :]:
        lines.append(f"{sum(number for _, number in rest):,} in {len(rest)} other scopes")
    return lines


def _waiting(overview: Overview) -> list[str]:
    if overview.waiting is None:
        return _UNKNOWN
    nouns = (("rule to review", "rules to review"), ("change by a model", "changes by a model"))
    others = (("skill proposal", ""), ("question from sync", "questions from sync"))
    named = zip(overview.waiting, (*nouns, *others), strict=True)
    return [", ".join(count(number, *noun) for number, noun in named if number) or "nothing"]


def _week(overview: Overview) -> list[str]:
    if overview.week is None:
        return _UNKNOWN
    changes = (f"{count(n, 'rule')} {verb}" for verb, n in overview.week._asdict().items() if n)
    return [", ".join(changes) or "no rule changed"]


def _agents(agents: list[AgentState], now: int) -> list[str]:
    """Return a line for each agent. Idle ones in the same state share one, to fit the screen."""
    lines: dict[tuple[str, str], list[str]] = {}
    for each in agents:
        own = each.name if each.delivered_at else ""
        lines.setdefault((_agent(each, now), own), []).append(each.name)
    return [
        f"{', '.join(names)}: {state.replace('has', 'have') if names[1:] else state}"
        for (state, _), names in lines.items()
    ]


def _agent(agent: AgentState, now: int) -> str:
    state = "" if agent.is_installed else "not installed; "
    state = state if agent.is_working else "NOT WORKING; "
    if not agent.delivered_at:
        return f"{state}has never got the rules"
    got = "reads a copy; last given" if agent.has_copy else "last got"
    return f"{state}{got} the rules {time_ago(agent.delivered_at, now)}"


def _schedule(overview: Overview) -> list[str]:
    lines = [describe_schedule(overview.schedule, overview.now)] if overview.schedule else []
    if overview.learns_after_sessions:
        lines.append(f"{'Also' if lines else 'None, but it learns'} after each session.")
    return lines or ["none"]


def _flow(health: Health, now: int) -> str:
    at = health.succeeded_at
    success = f"last succeeded {time_ago(at, now)}" if at else "no success on record"
    streak = f" {health.failures:,} times in a row" * (health.failures > 1)
    return f"FAILED{streak}; {success}" if health.failures else success


def _backlog(overview: Overview) -> list[str]:
    if (unread := overview.unread) is None:
        return _UNKNOWN
    parts = (
        unread.transcripts and f"{count(unread.transcripts, 'transcript')} to read",
        unread.unreadable and f"{unread.unreadable:,} unreadable",
        unread.messages and f"{count(unread.messages, 'message')} for the model",
    )
    return [", ".join(part for part in parts if part) or "nothing"]


def _budget(overview: Overview) -> list[str]:
    if overview.budget is None:
        return (
            ["no model is called unless you ask"]
            if overview.consent and overview.unread
            else _UNKNOWN
        )
    left, limits, reports_cost = overview.budget
    money = f", ${left.dollars:.2f} of ${limits.dollars:g}" * reports_cost
    minutes = f"{left.minutes:.0f} of {limits.minutes:g} minutes"
    return [f"left for now: {left.calls} of {count(limits.calls, 'call')}, {minutes}{money}"]


def _as_json(paths: Paths, overview: Overview) -> dict[str, Any]:
    schedule, unread, budget = overview.schedule, overview.unread, overview.budget
    step, rules = overview.next_step, overview.rules
    return {
        "ok": overview.is_ok,
        "findings": [finding._asdict() for finding in overview.findings],
        "rules": None if rules is None else {"active": sum(rules.values()), "by_scope": rules},
        "waiting": overview.waiting and overview.waiting._asdict(),
        "week": overview.week and overview.week._asdict(),
        "agents": overview.agents
        and [
            {
                "name": each.name,
                "installed": each.is_installed,
                "ok": each.is_working,
                "delivered_at": _instant(each.delivered_at),
            }
            for each in overview.agents
        ],
        "schedule": schedule
        and {
            "scheduler": schedule.scheduler,
            "hours": schedule.hours if schedule.is_as_written else None,
            "active": schedule.is_active,
            "last_run": _instant(schedule.last_run),
            "next_run": _instant(schedule.next_run),
        },
        "after_sessions": overview.learns_after_sessions,
        "flows": [
            {
                "name": flow,
                "last_success": _instant(health.succeeded_at),
                "failures": health.failures,
                "failing_since": _instant(health.failing_since),
                "reason": health.reason or None,
                "paused_until": _instant(health.paused_until(paths, overview.now)),
            }
            for flow, health in overview.flows.items()
        ],
        "backlog": unread
        and {
            **unread._asdict(),
            "expiring": sum(each.sessions for each in unread.expiring),
        },
        "budget": budget
        and {
            "calls": budget.left.calls,
            "minutes": round(budget.left.minutes, 1),
            "usd": budget.left.dollars if budget.reports_cost else None,
        },
        "next": step and step._asdict(),
    }


def _instant(at: int | None) -> str | None:
    return format_instant(at) if at else None
