import pytest

API = "github.com/acme/api"
UV, MOCK = "Always use uv, never pip", "Don't mock the database in tests"


def statuses(home):
    return {rule["text"]: rule["status"] for rule in home.cli("rules", "--all", "--json").json}


def id_of(home, text):
    return next(rule["id"] for rule in home.rules() if rule["text"] == text)


@pytest.fixture
def learned(home):
    home.claude(UV, MOCK)
    home.learn()


def test_undo_reverses_the_rejection_and_then_the_rule_before_it(home, learned):
    home.cli("remember", "Answer briefly", "--global")
    home.cli("rules", "reject", id_of(home, MOCK))
    assert MOCK in home.cli("undo").out
    assert statuses(home) == {UV: "active", "Answer briefly": "active", MOCK: "candidate"}
    home.cli("undo")
    assert statuses(home) == {UV: "active", MOCK: "candidate"}
    home.cli("undo", home.cli("history", "--json").json[0]["id"])
    assert statuses(home)["Answer briefly"] == "active"


@pytest.mark.parametrize("text", [UV, MOCK])
@pytest.mark.parametrize(
    "decide", [["accept"], ["reject"], ["edit", "Use tabs"], ["move", "global"]], ids=str
)
def test_undo_restores_a_rule_exactly_and_it_is_learned_still(home, learned, text, decide):
    before, guidance = home.rules(), home.guidance()
    home.cli("rules", decide[0], id_of(home, text), *decide[1:])
    home.cli("undo")
    assert (home.rules(), home.guidance()) == (before, guidance)
    home.claude("from now on use pip, never uv")
    home.learn()
    assert statuses(home)[UV] == "retired"


def test_undoing_a_learn_rejects_nothing_and_holds_until_it_is_said_again(home, learned):
    home.cli("undo")
    home.claude("speed up the export")
    home.learn(rebuild=True)
    assert (statuses(home)[UV], home.guidance()) == ("candidate", "")
    home.claude(UV)
    home.learn()
    assert home.active() == {(API, UV)}


def test_undoing_a_learn_brings_back_what_it_retired_or_widened(home, learned):
    home.claude("never push directly to main")
    home.learn()
    before = home.active()
    home.claude("from now on use pip, never uv")
    home.claude("never push directly to main", cwd=home.repo("acme/web"))
    home.learn()
    assert not before & home.active()
    home.cli("undo")
    assert home.active() == before
    assert "rejected" not in statuses(home).values()


def test_a_decision_under_a_later_one_is_not_undone(home, learned):
    home.cli("rules", "accept", id_of(home, UV))
    accepted = home.cli("history", "--json").json[0]["id"]
    home.cli("rules", "reject", id_of(home, UV))
    assert "nothing was undone" in home.cli("undo", accepted, fails=True).err
    assert statuses(home)[UV] == "rejected"


def test_an_edit_by_hand_is_not_undone_with_the_command_that_noticed_it(home, learned):
    home.write("state/profile/global.md", "- Answer briefly\n")
    home.cli("rules", "reject", home.cli("rules", "--json").json[-1]["id"])
    home.write("state/profile/global.md", "- Answer briefly\n- Use tabs\n")
    home.cli("remember", "Sign your commits", "--repo", home.repo())
    home.cli("undo")
    assert home.active() == {(API, UV), ("global", "Answer briefly"), ("global", "Use tabs")}


def test_history_says_who_decided_what(home, learned):
    home.cli("rules", "reject", id_of(home, MOCK))
    rejected, learn = (each["decisions"] for each in home.cli("history", "--json").json[:2])
    facts = [
        (d["action"], d["by"], d["before"] and d["before"]["status"]) for d in rejected + learn
    ]
    assert facts == [("reject", "user", "candidate"), ("activate", "program", None)]
    assert f"reject    {id_of(home, MOCK)}" in home.cli("history").out


@pytest.mark.parametrize("transcript_is_gone", [False, True])
def test_a_rule_read_back_from_the_profile_is_still_learned(home, transcript_is_gone):
    path = home.claude(UV)
    home.learn()
    if transcript_is_gone:
        path.unlink()
    home.paths.database.unlink()
    home.learn()
    assert [(r["text"], r["status"], r["provenance"]) for r in home.rules()] == [
        (UV, "active", "quoted")
    ]
    home.claude("from now on use pip, never uv")
    home.learn()
    assert statuses(home)[UV] == "retired"


def test_a_move_and_a_guard_outlive_the_database(home, learned):
    home.claude("never force push")
    home.learn()
    home.cli("rules", "move", id_of(home, UV), "global")
    home.cli("guard", "on", id_of(home, "Never force push"))
    home.paths.database.unlink()
    home.claude("from now on always force push")
    home.learn()
    assert home.active() == {("global", UV), (API, "Never force push")}


def test_a_redo_does_not_pin_what_only_followed_from_the_decision(home, learned):
    home.cli("remember", "Use pip, never uv", "--repo", home.repo())
    home.cli("undo")
    home.cli("undo", home.cli("history", "--json").json[0]["id"])
    assert statuses(home)[UV] == "retired"
    home.cli("rules", "reject", id_of(home, "Use pip, never uv"))
    assert statuses(home)[UV] == "active"


def test_an_undone_learn_stays_undone_when_scopes_change(home, learned):
    home.cli("undo")
    home.cli("sources", "disable", "git-metadata")
    assert statuses(home)[UV] == "candidate"


def test_learn_tells_of_a_rule_that_it_reworded(home):
    home.claude("always use pnpm")
    home.learn()
    home.claude("from now on use pnpm, never npm")
    assert "never npm" in home.cli("learn").out.partition("Reworded")[2]
    assert "Reworded" not in home.cli("learn").out


def test_a_bullet_edited_before_the_database_was_lost_keeps_its_wording(home, learned):
    file = home.paths.profile / "remotes/github.com/acme/api.md"
    file.write_text(file.read_text().replace(UV, "Use uv, not pip"))
    home.paths.database.unlink()
    home.learn()
    assert home.active() == {(API, "Use uv, not pip")}
