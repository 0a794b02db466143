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
