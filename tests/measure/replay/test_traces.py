"""Each claim holds for the bundled trace, and fails for a trace that is built to break it."""

import json
from pathlib import Path

import pytest

from shadowclone.measure.replay import trace as traces

EXAMPLE = Path(traces.__file__).with_name("example.json")


def play(home, change=None):
    trace = json.loads(EXAMPLE.read_text())
    if change:
        change(trace)
    return home.cli("replay", home.write("trace.json", json.dumps(trace)), "--json")


def turns(trace, words=""):
    return [t for s in trace["sessions"] for t in s["turns"] if words in json.dumps(t)]


def take(trace, words):
    found = turns(trace, words)
    for session in trace["sessions"]:
        session["turns"] = [turn for turn in session["turns"] if turn not in found]
    return found


def in_sessions(trace, *groups):
    for group in groups:
        trace["sessions"].append({"id": f"new{len(trace['sessions'])}", "turns": group})


def is_active(summary, words):
    return any(r["status"] == "active" and words in r["text"] for r in summary["rules"])


def forget_the_rejection(trace):
    del turns(trace, "rejections")[0]["rejections"]


def vary(trace):
    for number, turn in enumerate(turns(trace, "pytest")):
        for step, each in enumerate(turn["commands"]):
            each["command"] = each["command"].replace("test_", f"test_{number}_{step}")


CLAIMS = {
    "a lesson in three sessions activates": (
        lambda s: is_active(s, "existing module"),
        lambda t: in_sessions(t, take(t, "existing module")),
    ),
    "three times in one session does not": (
        lambda s: not is_active(s, "summaries"),
        lambda t: in_sessions(t, *([turn] for turn in take(t, "summaries"))),
    ),
    "a repeated procedure drafts a skill": (
        lambda s: any("release" in each["name"] for each in s["skill_drafts"]),
        lambda t: take(t, "Release day"),
    ),
    "a one-off does not": (
        lambda s: not any("host" in each["name"] for each in s["skill_drafts"]),
        lambda t: in_sessions(t, *[turns(t, "new host")] * 3),
    ),
    "a retyped command is proposed": (
        lambda s: any("pytest" in each["shape"] for each in s["tools"]),
        vary,
    ),
    "a never-repeating one is not": (
        lambda s: not any("git log" in each["shape"] for each in s["tools"]),
        lambda t: in_sessions(t, turns(t, "git log") * 1, turns(t, "git log"), turns(t, "git log")),
    ),
    "a rejected lesson stays out when paraphrased": (
        lambda s: not is_active(s, "docstring"),
        forget_the_rejection,
    ),
    "a retired rule stops rendering": (
        lambda s: "use black" not in "".join(s["guidance"].values()),
        lambda t: take(t, "ruff"),
    ),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_claim_holds_and_can_fail(home, claim):
    holds, breaking = CLAIMS[claim]
    assert holds(play(home).json)
    assert not holds(play(home, breaking).json)


def test_an_all_unreadable_trace_builds_nothing_and_says_so_loudly(home):
    def garble(trace):
        trace["sessions"] = trace["sessions"][:1]
        for turn in turns(trace):
            turn["reflection"] = {"outcome": "unreadable"}

    result = play(home, garble)
    assert not any(result.json["built"].values())
    assert "NOTHING WAS BUILT" in result.err
    assert play(home).err == ""


def test_two_replays_are_identical_and_carry_the_traces_own_instants(home):
    def shift(trace):
        for turn in turns(trace):
            turn["at"] = turn["at"].replace("2026", "2019")

    first = play(home).out
    assert home.spawn("replay", "--example", "--json").communicate()[0] == first
    assert '"activated_at": "2026-01-20T11:21:00Z"' in first
    assert play(home, shift).out == first.replace('"2026-', '"2019-') != first
    assert not home.paths.state.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.update(version=2, novelty=1), "version 2"),
        (lambda t: turns(t)[1].update(at="2020-01-01"), "runs backwards"),
        (lambda t: turns(t)[1].update(at="soon"), "not an ISO 8601 time"),
        (lambda t: turns(t)[1].pop("reflection"), "reflection"),
        (lambda t: turns(t)[1]["reflection"]["lessons"][0].pop("origin"), "origin"),
        (lambda t: t["sessions"][0].update(scope="../x"), "scope must be"),
    ],
)
def test_a_faulty_trace_is_refused_with_its_cause(home, change, message):
    change(trace := json.loads(EXAMPLE.read_text()))
    assert message in home.cli("replay", home.write("t.json", json.dumps(trace)), fails=True).err
