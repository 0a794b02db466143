import pytest

from shadowclone.learn.habits.asks import stance_of
from shadowclone.learn.habits.practices import practices
from shadowclone.learn.habits.wording import habit_text
from shadowclone.profile.language.references import stands_alone
from shadowclone.profile.language.triggers import trigger_of
from tests import fakes
from tests.records import bash

CHANGESET = "Add a changeset before you open a pull request"
NINE_WAYS = [
    "add a changeset",
    "did you add a changeset?",
    "you forgot the changeset again",
    "this needs a changeset before you open the PR",
    "please create a changeset and then open a PR",
    "where is the changeset?",
    "every PR needs a changeset",
    "don't forget the changeset",
    "looks good, but there's no changeset",
]
TASK = "speed up the export"


def say(home, *requests, then=()):
    for request in requests:
        home.claude(TASK, request, *(bash(c, f"call{n}") for n, c in enumerate(then)))
    home.learn()
    return [rule["text"] for rule in home.rules("active")]


def test_nine_wordings_are_one_habit_with_nine_quotes_and_a_trigger(home):
    say(home, *NINE_WAYS)
    (rule,) = home.cli("rules", "--all", "--json").json
    assert (rule["text"], rule["status"], rule["provenance"]) == (CHANGESET, "active", "habit")
    assert rule["trigger"] == {"before": ["gh pr create"], "paths": []}
    why = home.cli("rules", "why", rule["id"]).out.lower()
    assert all(each.lower().rstrip("?")[-20:] in why for each in NINE_WAYS)
    assert CHANGESET in home.guidance()


def test_a_habit_takes_three_sessions_and_keeps_its_id(home):
    assert say(home, *NINE_WAYS[:2]) == []
    (candidate,) = home.rules("candidate")
    assert say(home, NINE_WAYS[2]) == [CHANGESET]
    assert home.rules()[0]["id"] == candidate["id"]


@pytest.mark.parametrize(
    ("requests", "rule"),
    [
        (["did you run the tests?"] * 3, "Run the tests before you say that the work is done"),
        (
            [
                "bump the version before you push",
                "version bump please",
                "did you bump the version?",
            ],
            "Bump the version before you push",
        ),
        (
            ["update the README too", "the readme is out of date now", "READMEも更新して"],
            "Update the README along with the change",
        ),
        (
            [
                "regenerate the SDK before you commit",
                "did you regenerate the sdk?",
                "regen the SDK",
            ],
            "Regenerate the SDK before you commit",
        ),
        (
            ["run zorlint before you push", "you forgot to run zorlint", "run zorlint"],
            "Run zorlint before you push",
        ),
        (["we use bun here", "we use bun in this repo", "we're using bun"], "We use bun here"),
    ],
)
def test_requests_group_by_what_they_ask_for(home, requests, rule):
    assert say(home, *requests) == [rule]


@pytest.mark.parametrize(
    "said",
    [
        "commit and push",
        "run the tests",
        "restart the server",
        "skip the changeset",
        "I added a changeset",
        "add a draft badge to the invoice page",
        "the changelog page is blank",
        "run it again",
        "why did you add a changeset?",
        "who told you to add a changeset",
        "mark the draft PR as ready",
        "run the tests after committing",
        "commit first and then run the tests",
        "add a changelog page to the site",
        "bump the version to 1.2",
        "the tests are failing again",
    ],
)
def test_chores_refusals_and_features_are_no_habit(home, said):
    is_bare_chore = said in ("run the tests", "restart the server", "run it again")
    say(home, *[said] * 6, then=[] if is_bare_chore else ["git commit -m done"])
    assert [rule for rule in home.rules("active") if rule["provenance"] == "habit"] == []


@pytest.mark.parametrize(
    ("request_", "command", "rule"),
    [
        (
            "run the checks",
            "make check",
            "Run the project's checks (`make check`) before you commit",
        ),
        ("run it first", "pnpm test --run", "Run the tests (`pnpm test`) before you commit"),
        ("did you run it?", "zorscan src/a.py", "Run `zorscan` before you commit"),
    ],
)
def test_the_agents_commands_tell_what_was_meant_and_when(home, request_, command, rule):
    commands = [f"cd web && {command} 2>&1 | tail -5", "git commit -m done"]
    assert say(home, *[request_] * 3, then=commands) == [rule]


def test_commands_that_are_logged_after_a_learn_still_count(home):
    for number in range(3):
        home.claude(TASK, "did you run the tests?", session=f"s{number}")
    home.learn()
    for number in range(3):
        home.claude(bash("cargo test"), session=f"s{number}")
    assert "`cargo test`" in say(home)[0]


@pytest.mark.parametrize("withdraw", [("sources", "disable"), ("forget", "--yes", "--source")])
def test_a_command_leaves_the_rule_with_its_consent(home, withdraw):
    assert "zortest" in say(home, *["did you run the tests?"] * 3, then=["zortest all"])[0]
    home.cli(*withdraw, "agent-commands")
    assert "Run the tests before" in home.guidance()
    assert withdraw[0] == "sources" or b"zortest" not in home.stored()


def test_no_secret_gets_into_a_habit(home):
    token = fakes.github_token()
    rules = say(home, *[f"did you run the tests? use {token}"] * 3, then=[f"make test T={token}"])
    assert rules == ["Run the tests before you say that the work is done"]
    assert token.encode() not in home.stored()


def test_a_step_is_kept_as_a_hash_until_it_recurs(home):
    say(home, "rebuild the osprey index")
    assert b"osprey" not in home.stored()


def test_habits_never_add_up_across_owners(home):
    for owner, request in zip(("acme", "globex", "initech"), NINE_WAYS, strict=False):
        home.claude(request, cwd=home.repo(f"{owner}/api"))
    assert say(home) == []


def test_a_later_ban_retires_a_habit(home):
    say(home, *NINE_WAYS[:3])
    assert say(home, "from now on never add a changeset") == ["From now on never add a changeset"]


def test_a_rejected_habit_stays_out_in_any_words(home):
    say(home, *NINE_WAYS[:3])
    home.cli("rules", "reject", home.rules()[0]["id"])
    say(home, *NINE_WAYS[3:])
    assert [rule["status"] for rule in home.rules()] == ["rejected"]


@pytest.mark.parametrize("is_first", [True, False])
def test_the_users_own_rule_takes_the_habits_evidence(home, is_first):
    say(home, *NINE_WAYS[: 0 if is_first else 3], TASK)
    home.cli("remember", "Every PR needs a changeset", "--repo", home.repo())
    assert say(home, *NINE_WAYS[3:6]) == ["Every PR needs a changeset"]
    assert home.rules()[0]["sessions"] == (3 if is_first else 6)


def test_two_lasting_statements_on_one_topic_stay_two(home):
    both = ["Always run the tests before committing", "Always run the tests after rebasing"]
    assert sorted(say(home, *both)) == sorted(both)


@pytest.mark.parametrize("name", practices())
def test_each_template_stands_alone_and_is_known_again_by_its_text(name):
    text = habit_text(name, [])
    assert stands_alone(text)
    assert stance_of(text) == (name, True)
    assert practices()[name].spaced and practices()[name].unspaced


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Always lint before committing", (["git commit"], [])),
        ("Don't push without running the tests", (["git push"], [])),
        ("Take a backup before running `terraform apply`", (["terraform apply"], [])),
        ("When you edit db/schema.sql, write a migration", ([], ["db/schema.sql"])),
        ("Never touch the vendor folder", ([], ["vendor/**"])),
        ("Use pnpm, not npm", None),
    ],
)
def test_a_trigger_is_read_from_the_text(text, trigger):
    assert trigger_of(text) == trigger


@pytest.mark.parametrize("decision", ["accept", "reject"])
@pytest.mark.parametrize("asked", ["did you run the tests?", "did you run it?"])
def test_a_habit_that_was_decided_on_loses_a_forgotten_command(home, asked, decision):
    say(home, *[asked] * 3, then=["zortest all" if "tests" in asked else "zorscan"])
    home.cli("rules", decision, home.rules()[0]["id"])
    home.cli("forget", "--yes", "--source", "agent-commands")
    assert b"zor" not in home.stored()
    assert len(home.rules()) == ("tests" in asked)


def test_one_sessions_words_are_never_credited_to_another(home):
    gone = home.claude("regenerate the sdk")
    home.learn()
    gone.unlink()
    home.claude("for the osprey demo, regenerate the sdk", session="secret")
    home.learn()
    assert home.cli("rules", "--all", "--json").json[0]["sessions"] == 2
    home.cli("forget", "--yes", "--session", "secret")
    assert b"osprey" not in home.stored()
