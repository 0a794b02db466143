"""A model's wording shows nothing that consent hides, and nothing of one owner to another."""

import pytest

from tests.fake_model import Mind, rule
from tests.learn.distill.deep import RULE, WHY, deep, deep_put_off, state, texts
from tests.records import bash

EXCLUDE = ("sources", "exclude", "github.com/acme/secret")
FORGET = ("forget", "--session", "private", "--yes")
EVERYWHERE = "in all my projects, always use uv"


@pytest.fixture
def borrowed(home, model):
    """A rule whose wording has a word of one private session."""
    home.claude("Always run the tests")
    home.claude("check zanzibar too", cwd=home.repo("acme/secret"), session="private")
    worded = rule("Run the tests, for zanzibar too", "the tests", "zanzibar")
    deep(home, model, Mind({"Check zanzibar": ["check zanzibar"]}, [worded]))
    assert "zanzibar" in home.guidance()


def test_an_exclusion_holds_while_a_further_change_waits(home, model, borrowed):
    home.claude("green suite pls")
    worded = rule("Run the tests until green, for zanzibar too", "the tests", "green")
    deep_put_off(home, model, Mind({"Keep it green": ["green suite"]}, [worded]))
    home.cli(*EXCLUDE)
    assert texts(home) == ["Always run the tests"]
    model.prompts.clear()
    worded = rule("Run the tests until green", "the tests", "green")
    assert deep(home, model, Mind(rules=[worded]))["calls"] == 1
    assert ("zanzibar" in model.prompts[0], texts(home)) == (False, [worded["text"]])


@pytest.mark.parametrize("command", [EXCLUDE, FORGET])
def test_undoing_an_undo_brings_no_hidden_word_back(home, borrowed, command):
    home.cli("undo")
    undo = home.cli("history", "--json").json[0]["id"]
    home.cli(*command)
    home.cli("undo", undo)
    assert texts(home) == ["Always run the tests"]
    assert (b"zanzibar" in home.stored()) == (command == EXCLUDE)


@pytest.mark.parametrize("command", [EXCLUDE, FORGET])
def test_a_word_from_outside_the_quote_goes_with_its_message(home, model, command):
    home.claude("suite must be green")
    said = "the zanzibar merger is touchy. cover that too"
    home.claude(said, cwd=home.repo("acme/secret"), session="private")
    text = "Keep the suite green for the zanzibar merger"
    deep(home, model, Mind({text: ["suite must be green", "cover that too"]}, stated=[text]))
    assert texts(home) == [text]
    home.cli(*command)
    assert "zanzibar" not in home.cli("rules", "--all").out


def test_a_merged_rule_outlives_one_of_its_sessions(home, model):
    both = ["Always commit the lockfile", "Never use npm"]
    for name in ("private", "second", "third"):
        home.claude(*both, session=name)
    deep(home, model, Mind(rules=[rule("Avoid npm and commit the lockfile", *both)]))
    merge = home.cli("history", "--json").json[0]["id"]
    home.cli(*FORGET)
    home.cli("undo", merge)
    assert texts(home) == both


def test_later_words_for_every_project_do_not_carry_its_wording_along(home, model):
    home.claude("always use uv", "the orion index is the one for us")
    worded = rule("Use uv, with the orion index", "use uv", "orion")
    deep(home, model, Mind({"Use the orion index": ["orion index"]}, [worded]))
    home.claude(EVERYWHERE)
    home.learn()
    elsewhere = home.guidance(home.repo("globex/api"))
    assert ("use uv" in elsewhere, "orion" in elsewhere) == (True, False)


@pytest.mark.parametrize(
    ("noted", "worded"),
    [
        ("Use uv, with the orion index", rule("Use uv, with the orion index", "orion", "use uv")),
        ("Use uv", rule("Use uv", "Use uv", "use uv", path="orion/*.py")),
    ],
)
def test_a_global_rule_shows_only_what_was_said_for_every_project(home, model, noted, worded):
    home.claude(EVERYWHERE, "the orion index is the one for us")
    notes = {noted: [EVERYWHERE, "orion index"]}
    deep(home, model, Mind(notes, [worded], stated=[noted], says="everywhere"))
    elsewhere = home.guidance(home.repo("globex/api")).lower()
    assert ("use uv" in elsewhere, "orion" in elsewhere) == (True, False)


@pytest.mark.parametrize("is_taken", [True, False])
def test_forgetting_leaves_no_word_that_only_that_session_had(home, model, is_taken):
    home.claude("Always run the tests", "Always lint first")
    home.claude("Always test the zanzibar client", "check zanzibar too", session="private")
    notes = {"Check Zanzibar": ["check zanzibar", "lint first"]}
    rules = [rule("Run the tests, for Zanzibar too", "the tests", "anzibar"), rule("Lint", "lint")]
    (deep if is_taken else deep_put_off)(home, model, Mind(notes, rules))
    assert b"for Zanzibar" in home.stored()
    home.cli("forget", "--session", "private", "--yes")
    assert b"anzibar" not in home.stored()
    assert "Always run the tests" in texts(home)


def test_forgetting_one_session_of_many_keeps_a_wording_that_the_others_bear_out(home, model):
    for number in range(4):
        home.claude(f"{number}: {WHY}", session=f"s{number}")
    deep(home, model, Mind({RULE: [WHY]}))
    home.cli("forget", "--session", "s0", "--yes")
    assert [(each["text"], each["sessions"]) for each in home.rules()] == [(RULE, 3)]


def test_a_command_that_only_an_agent_ran_goes_with_its_source(home, model):
    for ask in (
        "you forgot to run the tests",
        "run the tests before you commit",
        "please run the tests",
    ):
        home.claude(ask, bash("cargo test"), bash("git commit -m x"))
    deep(home, model, Mind(rules=[rule("Test with `cargo test` first", "cargo test")]))
    assert texts(home) == ["Test with `cargo test` first"]
    home.cli("sources", "disable", "agent-commands")
    assert len(texts(home)) == 1 and "cargo" not in home.guidance()


def test_a_wording_returns_with_the_repository_that_it_borrows_from(home, model):
    home.claude("too chatty", "Never use npm", "Always commit the lockfile")
    for name in ("short", "shorter"):
        home.claude(f"keep it {name}", "mind zanzibar", cwd=home.repo("acme/secret"))
    notes = {"Keep answers short": ["too chatty", "keep it short"], "Mind it": ["mind zanzibar"]}
    merged = rule("Avoid npm, and commit the lockfile of zanzibar", "npm", "lockfile", "Mind it")
    deep(home, model, Mind(notes, [rule("Keep answers short"), merged]))
    before = state(home)[0]
    home.cli(*EXCLUDE)
    assert texts(home) == ["Always commit the lockfile", "Never use npm"]
    assert texts(home, "candidate") == ["too chatty"]
    home.cli("sources", "include", EXCLUDE[-1])
    assert deep(home, model)["calls"] == 0
    assert state(home)[0] == before


def test_forgetting_reaches_a_wording_that_an_exclusion_has_put_away(home, borrowed):
    home.cli(*EXCLUDE)
    home.cli(*FORGET)
    assert b"zanzibar" not in home.stored()


def test_a_rule_of_one_owner_is_not_merged_into_a_global_one(home, model):
    home.claude(EVERYWHERE, "Always use tabs")
    home.learn()
    before = home.active()
    deep(home, model, Mind(rules=[rule("Use uv, and tabs", "use tabs", "use uv")]))
    assert (len(before), home.active()) == (2, before)


def test_a_shelved_wording_does_not_bring_back_a_command_whose_source_is_off(home, model):
    for ask in ("you forgot to run the tests", "run the tests before you commit", "run the tests"):
        home.claude(ask, bash("cargo test"), bash("git commit -m x"))
    home.claude("check zanzibar too", cwd=home.repo("acme/secret"))
    worded = rule("Test zanzibar with `cargo test`", "cargo test", "zanzibar")
    deep(home, model, Mind({"Check zanzibar": ["check zanzibar"]}, [worded]))
    assert texts(home) == [worded["text"]]
    home.cli(*EXCLUDE)
    home.cli("sources", "disable", "agent-commands")
    home.cli("sources", "include", EXCLUDE[-1])
    assert len(texts(home)) == 1 and "cargo" not in home.guidance()


def test_standing_consent_names_the_files_that_a_source_could_add_later(home, model):
    home.cli("sources", "disable", "agent-instructions")
    assert "CLAUDE.md" in home.cli("unattended", "enable", "--deep", "--yes").out
