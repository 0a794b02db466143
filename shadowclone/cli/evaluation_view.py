"""An evaluation's report, for the terminal."""

from typing import Any

from shadowclone.cli.terminal import say
from shadowclone.core.labels import count

_TITLES = {"adherence": "Adherence", "correctness": "Correctness", "cost_usd": "Cost of a trial"}


def show_results(results: dict[str, Any]) -> None:
    who = f"{results['version'] or results['engine']}, model {results['model'] or 'unknown'}"
    say(f"Evaluation {results['id']}: {who}, {count(len(results['tasks']), 'task')}", bold=True)
    if not results["complete"]:
        say("Unfinished: {trials_left} trials and {votes_left} votes are left.".format(**results))
    for note in results["notes"]:
        say(note)
    for name, arm in results["arms"].items():
        say(f"  {name:<7} trials: {_counts(arm['trials'])}")
        if arm["unclean"]:
            say(f"          Not clean, and so compared with no other arm. {arm['unclean']}")
    for measure, title in _TITLES.items():
        say(f"\n{title}", bold=True)
        for name, arm in results["arms"].items():
            figure = _figure(measure, arm[measure]["value"], arm[measure]["interval"])
            more = (
                _counts(arm["outcomes"])
                if measure == "adherence"
                else f"n = {arm[measure]['trials']}"
            )
            say(f"  {name:<7} {figure:<28} {more}")
        for each in results["comparisons"]:
            if each["measure"] == measure and each["verdict"] != "not measured":
                say(f"  {_comparison(each)}")
    checks = [trial["check"] for trial in results["trials"] if trial["check"]]
    if checks and not any(check["passed"] for check in checks):
        say(f"\nThe check never passed, and may not work at all:\n{checks[0]['output'][-600:]}")
    if len(results["trials"]) < 30:
        say("\nWith under ten trials in an arm, take even a clear difference as a hint.")
    say("\nEach rule", bold=True)
    for rule in results["rules"]:
        say(f"  {rule['id']}  {rule['text']}  (scored by {rule['scored_by']})")
        for name, arm in rule["arms"].items():
            say(f"            {name:<7} {_counts(arm['outcomes'])}", dim=True)
        say(f"            {_comparison(rule['comparison'])}")
    if agreement := results["agreement"]:
        say(
            f"\nThe judge's votes were unanimous in {agreement['unanimous']} of "
            f"{agreement['verdicts']} verdicts, and {agreement['pairwise']:.0%} of pairs agreed."
        )


def _comparison(each: dict[str, Any]) -> str:
    figure = _figure(each["measure"], each["difference"], each["interval"], "+")
    shown = "" if each["difference"] is None else f", {figure}"
    return f"{each['arm']} against {each['against']}: {each['verdict']}{shown}"


def _figure(measure: str, value: float | None, interval: list[float] | None, sign: str = "") -> str:
    form = f"{{:{sign}.3f}} USD" if measure == "cost_usd" else f"{{:{sign}.0%}}"
    if value is None:
        return "unknown"
    bounds = " to ".join(map(form.format, interval or ())) or "too few trials"
    return f"{form.format(value)} ({bounds})"


def _counts(counts: dict[str, int]) -> str:
    shown = (
        f"{n} {name.replace('_', ' ')}" for name, n in counts.items() if n or name == "unknown"
    )
    return ", ".join(shown)
