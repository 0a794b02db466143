"""A consolidated profile under later learning, decisions and undo."""

import pytest
from sqlalchemy import select

from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.models.rules import Rule
from tests.fake_model import Mind, rule
from tests.learn.distill.deep import API, RULE, WHY, deep, deep_put_off, state, texts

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
    assert {merged["text"], PACKAGES} <= set(texts(home))


def test_it_follows_its_folder_into_a_repository(home, model):
    home.cli("sources", "disable", "git-metadata")
    for number in range(3):
        home.claude(f"{number}: {WHY}")
    deep(home, model, MIND)
    home.cli("sources", "enable", "git-metadata")
    home.learn()
    assert home.active() == {(API, RULE)}


def test_later_words_that_contradict_its_original_retire_it(home, model):
    home.claude("Always squash commits")
    deep(home, model, Mind(rules=[rule("Land each branch as one change", "squash")]))
    home.claude("Never squash commits")
    home.learn()
    assert texts(home) == ["Never squash commits"]


def test_undo_restores_the_inbox_too(home, model):
    home.claude("Always sign off commits", "don't use mocks here", "don't add comments")
    home.learn()
    inbox = texts(home, "candidate")
    merged = rule("Sign off, and do not mock", "sign off", "mocks")
    deep(home, model, Mind(rules=[merged], withdraw=["comments"]))
    assert (len(inbox), texts(home, "candidate")) == (2, [])
    home.cli("undo")
    assert (home.cli("learn", "--json").json["withdrawn"], texts(home, "candidate")) == ([], inbox)


def test_a_change_that_was_put_off_can_be_replaced(home, model):
    old, new = "Always use npm", "Never use npm"
    home.claude("npm is what I like")
    deep_put_off(home, model, Mind({old: ["npm is what"]}, stated=[old]))
    home.claude("enough of that one, it is awful")
    deep(home, model, Mind({new: ["it is awful"]}, [rule(new, replaces=old)], stated=[new]))
    assert texts(home) == [new]


@pytest.mark.parametrize(
    "worded", [rule("Install with Berry", "yarn"), rule("Use pnpm, not npm", "yarn", "Back")]
)
def test_a_rule_that_was_replaced_does_not_return_beside_the_reworded_one(home, model, worded):
    home.claude("From now on, use pnpm, not npm")
    home.claude("From now on, use yarn, not pnpm", "hm, back again")
    home.learn()
    assert (len(texts(home)), len(texts(home, "retired"))) == (1, 1)
    deep(home, model, Mind({"Back": ["back again"]}, [worded]))
    assert (texts(home), texts(home, "rejected")) == ([worded["text"]], [])


def test_two_rules_with_one_text_are_not_taken_for_an_edit(home, model):
    home.claude("Always squash commits", "Never force push")
    deep(home, model, Mind(rules=[rule("Keep history tidy", "squash")]))
    with home.workspace() as workspace, editing_rules(workspace, "Learn") as session:
        other = session.scalars(select(Rule).filter_by(text="Never force push")).one()
        other.text, other.opinion = "Keep history tidy", "lasting"
    assert (texts(home), texts(home, "rejected")) == (["Keep history tidy"] * 2, [])
