"""A state folder as the first release left it, made from an invented history."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.flows.test_observe import KILLED_AT_COMMIT
from tests.released import restore

JUNK = {
    "Do not modify any files",
    "Never wake the night shift",
    "Always skipping the tests",
    "Always stopping at the first error",
}
DECIDED = {
    "Never restart the queue": "active",
    "Leave vendor/ alone": "active",
    "I prefer small commits": "active",
    "Never force push": "active",
    "Answer briefly": "active",
    "Don't mock the database in tests": "rejected",
    "Always write docstrings": "rejected",
}
LEARNED = {"Always use uv, never pip", "Never use print for logging"}
HABIT = "Add a changeset before you open a pull request"


@pytest.fixture(autouse=True)
def released(home):
    restore(home, "release-0001")


def texts(home, status):
    return {rule["text"] for rule in home.rules(status)}


def decided(home):
    keys = ("id", "text", "status", "scope", "provenance")
    return sorted([r[key] for key in keys] for r in home.rules() if r["text"] in DECIDED)


def assert_upgraded(home):
    kept = {text for text, status in DECIDED.items() if status == "active"}
    assert texts(home, "active") == kept | LEARNED | {HABIT}
    assert texts(home, "retired") == JUNK
    assert texts(home, "rejected") == DECIDED.keys() - kept


def test_it_opens_whole_and_nothing_changes_before_the_next_learn(home):
    profile = home.paths.profile / "folders/code/api.md"
    before = profile.read_bytes()
    assert texts(home, "active") >= JUNK | LEARNED
    assert {r["text"]: r["status"] for r in home.rules() if r["text"] in DECIDED} == DECIDED
    guard = b"  - Guard (block): `git push --force|-f|--force-with-lease`, `git push +*`\n"
    assert profile.read_bytes().count(guard) == 1
    assert profile.read_bytes().replace(guard, b"") == before


def test_the_junk_goes_as_one_revision_and_each_decision_stays(home):
    before, last = decided(home), home.cli("history", "--json").json[0]["id"]
    shown = home.cli("learn").out
    assert all(text in shown.partition("Withdrawn")[2] for text in JUNK)
    assert_upgraded(home)
    assert decided(home) == before
    assert home.cli("guard", "--json").json[0]["state"] == "block"
    revision = home.cli("history", "--json").json[0]
    withdrawn = {d["after"]["text"] for d in revision["decisions"] if d["action"] == "withdraw"}
    assert (revision["id"], withdrawn) == (last + 1, JUNK)
    assert home.cli("learn", "--json").json["withdrawn"] == []


def test_earlier_decisions_are_on_record(home):
    home.rules()
    with closing(sqlite3.connect(home.paths.database)) as database:
        query = "SELECT action, after ->> 'text' FROM decisions WHERE decider = 'user'"
        rows = database.execute(query).fetchall()
    assert {text for _, text in rows} == DECIDED.keys()
    assert {action for action, _ in rows} == {"accept", "declare", "guard", "move", "reject"}


def test_a_withdrawn_rule_returns_when_the_user_says_it(home):
    home.learn()
    home.claude("never wake the night shift", cwd="/code/api")
    home.learn()
    assert "Never wake the night shift" in texts(home, "active") - texts(home, "retired")


def test_the_upgrade_can_be_undone(home):
    before = texts(home, "active")
    home.learn()
    home.cli("undo")
    home.learn(rebuild=True)
    assert texts(home, "active") == before
    assert texts(home, "rejected") <= DECIDED.keys()


def test_a_withdrawn_rule_still_obeys_consent(home):
    home.learn()
    home.cli("sources", "disable", "codex")
    assert "Never wake the night shift" not in home.cli("rules", "--all").out
    home.cli("forget", "--source", "codex", "--yes")
    assert b"night shift" not in home.stored()


def test_a_source_that_is_off_is_judged_once_it_is_on_again(home):
    home.cli("sources", "disable", "codex")
    home.learn()
    home.cli("sources", "enable", "codex")
    home.learn()
    assert not texts(home, "active") & JUNK


def test_undoing_a_learn_of_the_first_release_rejects_nothing(home):
    while "Learn" not in home.cli("undo").out:
        pass
    assert texts(home, "active") == {"Never restart the queue", "Never force push"}
    assert texts(home, "rejected") == {"Don't mock the database in tests"}


@pytest.mark.parametrize("step", [2, 5, 7, 9, 11, 12, 13, 14, 15])
def test_an_upgrade_that_is_killed_loses_nothing_and_finishes(home, step):
    assert home.spawn("-c", KILLED_AT_COMMIT, step, command=[sys.executable]).wait() == -9
    assert texts(home, "active") >= LEARNED
    assert {rule.text for rule in home.learn().withdrawn} == JUNK
    assert_upgraded(home)
    revisions = [each for each in home.cli("history", "--json").json if each["decisions"]]
    summaries = ["Learn again, with a new learner", "Upgrade the profile", "Turn a guard on"]
    assert [each["summary"] for each in revisions] == summaries
    assert home.cli("guard", "--json").json[0]["state"] == "block"
