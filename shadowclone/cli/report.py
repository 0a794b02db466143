"""`report`."""

from typing import Annotated

import typer

from shadowclone.cli.terminal import JsonOption, day, print_json, say, warn, workspace_of
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.labels import count, scope_label
from shadowclone.learn.curation.actions import scope_named
from shadowclone.learn.curation.transaction import refresh
from shadowclone.measure.report.build import Report, RuleReport, build_report
from shadowclone.measure.report.json_report import report_json
from shadowclone.measure.report.page import report_page, write_page
from shadowclone.measure.report.statistics import Comparison, Rate

_RULES_SHOWN = 10
_BARS = "▁▂▃▄▅▆▇█"


def report(
    context: typer.Context,
    file: Annotated[
        str | None, typer.Argument(help="For --html. By default, report.html in the state folder.")
    ] = None,
    html: Annotated[
        bool, typer.Option("--html", help="Also write one self-contained page.")
    ] = False,
    scope: Annotated[
        str, typer.Option(help="Only this owner, repository or folder, as for showing to others.")
    ] = "global",
    as_json: JsonOption = False,
) -> None:
    """Show whether you steer and repeat yourself less since your rules were delivered."""
    workspace = workspace_of(context)
    if file and not html:
        raise UserError("A file is for the page. Add --html.")
    refresh(workspace)
    built = build_report(workspace, scope_named(workspace, scope))
    print_json(report_json(built)) if as_json else show_report(workspace.paths, built)
    if html:
        path = workspace.paths.expand(file) if file else workspace.paths.report
        write_page(path, report_page(built, workspace.paths))
        (warn if as_json else say)(f"\nThe page: {path}")


def show_report(paths: Paths, built: Report) -> None:
    say(f"{count(built.sessions, 'session')}, {count(built.overall.total, 'prompt')}.", bold=True)
    if shares := [period.rate.share or 0 for period in built.steering.total][-60:]:
        bars = "".join(_BARS[round(7 * share / (max(shares) or 1))] for share in shares)
        say(f"Steering per 100 prompts: {100 * (built.overall.share or 0):.0f}  {bars}")
    for agent, periods in built.steering.by_agent.items():
        steered, prompts = map(sum, zip(*(period.rate for period in periods), strict=True))
        say(f"  {agent}: {100 * steered / prompts:.0f} ({steered:,} in {prompts:,})", dim=True)
    for gap in built.gaps:
        say(gap)
    judged = [each for each in built.rules if each.verdict in ("fewer", "no clear change")]
    repeated = [each for each in built.rules if each.is_still_repeated]
    _show(
        paths,
        "Repeated less since it was delivered",
        [e for e in judged if e.verdict == "fewer"],
    )
    _show(paths, "Still being repeated", repeated)
    unclear = [
        each
        for each in judged
        if each.verdict != "fewer" and not (each.is_still_repeated or each.dead)
    ]
    _show(paths, "No clear change", unclear)
    if dead := [each for each in built.rules if each.dead]:
        say("\nLooks dead", bold=True)
        for each in dead[:_RULES_SHOWN]:
            say(f"  {each.rule.id}  {each.rule.text}\n            {each.dead}")
    if judged and len(judged) < len(built.rules):
        say(f"\nRules with too little data, or not delivered: {len(built.rules) - len(judged)}.")
    if built.tools:
        say(f"\n{count(len(built.tools), 'command')} could be a tool. See: shadowclone foundry")
    if judged:
        say("This is before and after, and no experiment. For one, see: shadowclone eval", dim=True)


def _show(paths: Paths, title: str, rules: list[RuleReport]) -> None:
    if rules:
        say(f"\n{title}", bold=True)
    for each in rules[:_RULES_SHOWN]:
        place = scope_label(paths, each.rule.scope)
        say(f"  {each.rule.id}  {each.rule.text}  ({place}, since {day(each.delivered_at or 0)})")
        for label, comparison in (("said again", each.repeats), ("guard matched", each.matches)):
            if comparison:
                say(f"            {label} in {_compared(comparison)}", dim=True)
        if each.is_still_repeated:
            say(f"            {each.advice[0]}\n            {each.advice[1]}")
    if len(rules) > _RULES_SHOWN:
        say(f"  and {len(rules) - _RULES_SHOWN} more, with --html", dim=True)


def _compared(comparison: Comparison) -> str:
    def side(rate: Rate) -> str:
        bounds = " ({:.0%} to {:.0%})".format(*rate.interval) if rate.interval else ""
        return f"{rate.hits} of {rate.total}{bounds}"

    return f"{side(comparison.before)} sessions before, {side(comparison.after)} after"
