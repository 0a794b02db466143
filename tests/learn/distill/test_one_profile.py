"""A consolidated profile under later learning, undo, changes of consent and forgetting."""

import pytest

from tests.fake_model import Mind, rule
from tests.learn.distill.deep import API, RULE, WHY, deep, state, texts
from tests.records import bash

ASKS = ["did you add a changeset?", "this needs a changeset", "you forgot the changeset"]
RELEASE = "Describe each change for the release notes"
NPM, LOCKS, JUNK = "Never use npm", "Always commit the lockfile", "Always run the backfill script"
# By its words alone, this contradicts the rule that it covers.
PACKAGES = "Use npm's faster rival, and keep its lock file in git"
MIND = Mind(
    {RULE: [WHY], "Add changesets": ["a changeset"]},
    [rule(RULE), rule(RELEASE, "changeset"), rule(PACKAGES, NPM, LOCKS)],
    withdraw=[JUNK],
)


@pytest.fixture
def before(home, model):
    """The state before a consolidation that has added, merged, reworded and withdrawn."""
    for number, ask in enumerate(ASKS):
        home.claude(ask, f"{number}: {WHY}")
    home.claude(NPM, LOCKS, JUNK, "Always sign off commits")
    home.learn()
    plain = state(home)
    deep(home, model, MIND)
    assert texts(home) == sorted([RULE, RELEASE, PACKAGES, "Always sign off commits"])
    return plain


def test_a_plain_learn_leaves_it_as_it_is(home, before):
    consolidated = state(home)
    for rebuild in (False, True):
        home.learn(rebuild)
        assert state(home) == consolidated
    home.cli("sources", "disable", "claude-code")
    assert home.rules() == []
    home.cli("sources", "enable", "claude-code")
    home.learn()
    assert state(home)[0] == consolidated[0]


def test_new_evidence_goes_to_the_distilled_rule(home, before):
    old = {each["text"]: each["sessions"] for each in home.rules()}
    home.claude("please add a changeset before you open the PR", NPM, "always commit the lockfile!")
    home.learn()
    new = {each["text"]: each["sessions"] for each in home.rules()}
    assert new == old | {RELEASE: 4, PACKAGES: 2}


def test_later_words_still_retire_it_or_bring_a_withdrawn_one_back(home, before):
    home.claude("never edit an existing file", f"from now on, {JUNK.lower()}")
    home.learn()
    assert RULE in texts(home, "retired") and JUNK in texts(home)


def test_undo_gives_each_rule_its_evidence_back_and_can_be_undone(home, model, before):
    consolidated = texts(home)
    home.cli("undo")
    home.learn()
    assert deep(home, model, MIND)["calls"] == 0
    assert home.rules("active") == [each for each in before[0] if each["status"] == "active"]
    assert state(home)[1] == before[1]
    home.cli("undo", home.cli("history", "--json").json[0]["id"])
    home.learn()
    assert texts(home) == consolidated


def test_a_merged_rule_can_be_taken_back(home, before):
    (merged,) = [each for each in home.rules("retired") if each["contradicts"]]
    assert merged["text"] in home.cli("rules", "why", merged["id"]).out.partition("You said")[2]
    home.cli("rules", "accept", merged["id"])
    assert merged["text"] in texts(home)


def test_it_follows_its_folder_into_a_repository(home, model):
    home.cli("sources", "disable", "git-metadata")
    for number in range(3):
        home.claude(f"{number}: {WHY}")
    deep(home, model, MIND)
    home.cli("sources", "enable", "git-metadata")
    home.learn()
    assert home.active() == {(API, RULE)}


@pytest.mark.parametrize("is_taken", [True, False])
def test_forgetting_leaves_no_word_that_only_that_session_had(home, model, is_taken):
    home.claude("Always run the tests", "Always lint first")
    home.claude("Always test the zanzibar client", "check zanzibar too", session="private")
    notes = {"Check Zanzibar": ["check zanzibar", "lint first"]}
    rules = [rule("Run the tests, for Zanzibar too", "the tests", "anzibar"), rule("Lint", "lint")]
    model.reply = Mind(notes, rules)
    if is_taken:
        deep(home, model, model.reply)
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("shadowclone.admin.draft_approval._decide", lambda *_: ([], []))
            deep(home, model, model.reply)
    assert b"for Zanzibar" in home.stored()
    home.cli("forget", "--session", "private", "--yes")
    assert b"anzibar" not in home.stored()
    assert "Always run the tests" in texts(home)


def test_forgetting_one_session_of_many_keeps_a_wording_that_the_others_bear_out(home, model):
    for number in range(4):
        home.claude(f"{number}: {WHY}", session=f"s{number}")
    deep(home, model, MIND)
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
