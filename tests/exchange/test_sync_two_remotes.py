"""A rule moves between the scopes of a work remote and those of a private one."""

import pytest

from tests.exchange.conftest import Remote

ACME = "github.com/acme"


@pytest.fixture(params=["work first", "private first"])
def two(request, home, machine, remote, plain_flows):
    """Two machines that have both remotes, which are synced in the order of their joining."""
    work, laptop, desk = Remote(home, home / "work.git"), machine("laptop"), machine("desk")
    rule = laptop.remember("Use uv, not pip")
    joins = [(work, "--scope", ACME), (remote,)]
    for each in (laptop, desk):
        for join in joins[:: 1 if request.param == "work first" else -1]:
            each.join(*join)
    return laptop, desk, rule


def settled(*machines):
    for each in machines * 2:
        each.sync()
    states = [{(e["status"], e["scope"], e["text"]) for e in m.everything()} for m in machines]
    assert states[0] == states[1]
    return states[0]


def test_a_rule_that_goes_back_and_forth_stays_one_rule(two):
    laptop, desk, rule = two

    for scope in (ACME, "global", ACME):
        laptop.cli("rules", "move", rule, scope)

        assert settled(laptop, desk) == {("active", scope, "Use uv, not pip")}


@pytest.mark.parametrize("first", [0, 1])
def test_a_rejection_holds_against_a_move_and_can_be_lifted_with_one(two, first):
    laptop, desk, rule = two
    laptop.cli("rules", "move", rule, ACME)
    desk.cli("rules", "reject", rule)

    assert [each[0] for each in settled(two[first], two[1 - first])] == ["rejected"]

    for step in (("accept", rule), ("move", rule, "global"), ("move", rule, f"{ACME}/api")):
        laptop.cli("rules", *step)
    assert settled(laptop, desk) == {("active", f"{ACME}/api", "Use uv, not pip")}


@pytest.mark.parametrize("first", [0, 1])
def test_words_written_for_work_do_not_follow_a_move_made_elsewhere(two, remote, first):
    laptop, desk, rule = two
    laptop.cli("rules", "move", rule, ACME)
    settled(laptop, desk)
    laptop.cli("rules", "move", rule, "global")
    desk.cli("rules", "edit", rule, "Use uv with the okapi index")

    assert settled(two[first], two[1 - first]) == {
        ("active", "global", "Use uv, not pip"),
        ("active", ACME, "Use uv with the okapi index"),
    }
    assert "okapi" not in remote.history()
