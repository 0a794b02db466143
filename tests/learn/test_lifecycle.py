import pytest

API = "github.com/acme/api"
HABIT = "don't mock the database in tests"


def statuses(home):
    home.learn()
    return [(rule["status"], rule["sessions"]) for rule in home.rules()]


def test_one_lasting_statement_activates_as_a_clause_of_its_own(home):
    home.claude("fix the login bug, and from now on never push directly to main")
    home.learn()
    assert home.active() == {(API, "From now on never push directly to main")}


def test_three_sessions_activate_and_three_times_in_one_do_not(home):
    home.claude(HABIT, HABIT, HABIT)
    assert statuses(home) == [("candidate", 1)]
    home.codex("please do not mock the database in the tests")
    assert statuses(home) == [("candidate", 2)]
    home.claude(HABIT)
    assert statuses(home) == [("active", 3)]


def test_evidence_never_adds_up_across_owners(home):
    for owner in ("acme", "globex", "initech"):
        home.claude(HABIT, cwd=home.repo(f"{owner}/api"))
    assert statuses(home) == [("candidate", 1)] * 3


@pytest.mark.parametrize("chore", ["commit and push", "still failing", "run the tests", "continue"])
def test_repetition_alone_is_no_rule(home, chore):
    for _ in range(5):
        home.claude(chore)
    home.learn()
    assert home.active() == set()


def test_a_rule_is_global_only_when_the_user_says_so(home):
    home.claude("In all my projects, always use uv")
    home.learn()
    assert [rule["scope"] for rule in home.rules("active")] == ["global"]


def test_text_in_a_language_without_cues_can_recur(home):
    for _ in range(3):
        home.claude("käytä aina sisennykseen välilyöntejä")
    assert statuses(home) == [("candidate", 3)]


def test_a_later_contradiction_retires_a_learned_rule(home):
    home.claude("always use yarn")
    home.claude("never use yarn, always use pnpm")
    home.learn()
    assert [rule["text"] for rule in home.rules("retired")] == ["Always use yarn"]
    assert "Always use yarn" not in home.guidance()


def test_a_contradiction_only_proposes_a_change_to_a_declared_rule(home):
    home.allow()
    home.cli("remember", "Use yarn", "--repo", home.repo())
    home.claude("never use yarn, always use pnpm", day=4000)
    home.learn()
    assert home.active() == {(API, "Use yarn")}
    (proposal,) = home.rules("candidate")
    home.cli("rules", "accept", proposal["id"])
    assert home.active() == {(API, proposal["text"])}


def test_a_rule_declared_before_git_metadata_was_allowed_still_outranks(home):
    home.cli("remember", "Use yarn", "--repo", home.repo())
    home.claude("never use yarn, always use pnpm", day=4000)
    home.learn()
    assert [rule["text"] for rule in home.rules("active")] == ["Use yarn"]


def test_a_rejected_rule_stays_out_when_restated(home):
    home.claude("never write obvious comments")
    home.learn()
    home.cli("rules", "reject", home.rules()[0]["id"])
    for _ in range(3):
        home.claude("stop adding comments that restate the code")
    home.learn(rebuild=True)
    assert home.active() == set()


def test_disabling_a_source_hides_its_rules_at_once_and_loses_nothing(home):
    home.codex("always use uv, never pip")
    home.learn()
    before = home.rules()
    home.cli("sources", "disable", "codex")
    assert (home.rules(), home.typed(), home.guidance()) == ([], [], "")
    home.cli("sources", "enable", "codex")
    assert home.rules() == before != []


@pytest.mark.parametrize(
    "target", ["github.com/acme", "git@github.com:acme/api.git", "~/code/acme"]
)
def test_what_is_excluded_is_never_quoted(home, target):
    home.allow()
    home.cli("sources", "exclude", target)
    home.claude("always use uv, never pip")
    home.claude("always use tabs", cwd=home.repo("globex/api"))
    assert home.learn().totals.prompts == 1
    assert home.active() == {("github.com/globex/api", "Always use tabs")}
    assert b"never pip" not in home.stored()


def test_why_shows_dated_quotes_after_the_transcript_has_gone(home):
    path = home.claude("always use uv, never pip", day=0)
    home.learn()
    path.unlink()
    home.learn()
    assert (
        '2026-05-28  "Always use uv, never pip"'
        in home.cli("rules", "why", home.rules()[0]["id"]).out
    )


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Always use pnpm, not npm", "From now on always use npm, not pnpm"),
        ("Never commit without asking me", "From now on you can commit without asking"),
        ("Always use 2 spaces for indentation", "From now on use 4 spaces for indentation"),
        ("Always squash commits before merging", "Stop squashing commits"),
        ("Always use black for formatting", "From now on use ruff, not black"),
        ("Always use zorbuild for builds", "From now on use quxmake instead of zorbuild"),
        ("Always run lint before tests", "From now on always run tests before lint"),
        (
            "Always prefer composition over inheritance",
            "Always prefer inheritance over composition",
        ),
    ],
)
def test_the_later_of_two_opposed_rules_stands(home, earlier, later):
    home.claude(earlier)
    home.claude(later)
    home.learn()
    assert home.active() == {(API, later)}


def test_one_repositorys_exception_leaves_the_owners_rule(home):
    for name in ("api", "web"):
        home.claude("always use pnpm, not npm", cwd=home.repo(f"acme/{name}"))
    home.claude("always use npm, not pnpm", cwd=home.repo("acme/legacy"))
    home.learn()
    assert {scope for scope, _ in home.active()} == {"github.com/acme", "github.com/acme/legacy"}


def test_saying_it_for_all_projects_never_spreads_one_owners_wording(home):
    home.claude("always use pnpm, not npm, for Falcon")
    home.learn()
    home.cli("rules", "accept", home.rules()[0]["id"])
    home.claude("In all my projects, always use pnpm, not npm")
    home.learn()
    guidance = home.guidance(home.repo("globex/api"))
    assert "pnpm" in guidance
    assert "Falcon" not in guidance


def test_a_narrowed_global_rule_gives_other_owners_their_evidence_back(home):
    home.claude("In all my projects, always use pnpm, not npm")
    home.claude("always use pnpm, not npm", cwd=home.repo("globex/api"))
    home.learn()
    home.cli("rules", "move", home.rules()[0]["id"], "github.com/acme")
    assert {scope for scope, _ in home.active()} == {"github.com/acme", "github.com/globex/api"}


def test_a_folder_that_now_holds_another_repository_keeps_its_past(home):
    home.claude("always use uv, never pip")
    home.learn()
    home.git(home.repo(), "remote", "set-url", "origin", "git@github.com:globex/api.git")
    home.learn(rebuild=True)
    assert [rule["scope"] for rule in home.rules()] == [API]


@pytest.mark.parametrize("name", ["é" * 127, "._a", "notes.md", "100%+"])
def test_any_folder_name_can_hold_a_rule(home, name):
    (home / name).mkdir()
    home.claude("always use uv, never pip", cwd=home / name)
    home.learn()
    assert home.active() == {(f"local:{home / name}", "Always use uv, never pip")}


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("Never do these:\n- push to main\n- use sudo", {"Never push to main", "Never use sudo"}),
        ("Always use pathlib. Except in setup.py.", {"Always use pathlib, except in setup.py"}),
        ("```\n" + "a log\n" * 2000 + "```\nalways use uv", {"Always use uv"}),
        ("A partir de ahora usa siempre pnpm", {"A partir de ahora usa siempre pnpm"}),
        ("Nunca hagas push a main", {"Nunca hagas push a main"}),
        ("The old README said: always use yarn. Delete it", set()),
        ("Write a system prompt for the bot. Always answer politely.", set()),
        ("Always use tabs. Just kidding, spaces are fine", set()),
    ],
    ids=range(8),
)
def test_a_message_is_read_as_a_whole(home, message, rules):
    home.claude(message)
    home.learn()
    assert {text for _, text in home.active()} == rules


@pytest.mark.parametrize("learns_between", [False, True])
def test_a_date_in_the_future_does_not_outrank_a_later_correction(home, learns_between):
    home.claude("always use yarn", day=40_000)
    if learns_between:
        home.learn()
    home.claude("never use yarn, always use pnpm")
    home.learn()
    assert home.active() == {(API, "Never use yarn, always use pnpm")}


def test_a_fragment_supports_a_rule_and_is_never_one(home):
    for _ in range(3):
        home.claude("don't mock the database in this test")
    assert statuses(home) == []
    home.claude(HABIT)
    home.learn()
    assert home.active() == {(API, "Don't mock the database in tests")}
