import json

from tests import fakes


def test_history_shows_real_diffs_with_keys_masked(home):
    token, odd = fakes.github_token(), fakes.password()
    home.write(".claude/settings.json", json.dumps({"apiKey": token, "env": {"MINE": odd}}))
    preview = home.cli("install", "--yes", "--dry-run").out
    home.cli("install", "--yes")
    for shown in (
        preview,
        home.cli("history").out,
        home.cli("history", "--json").out,
        home.cli("undo").out,
    ):
        assert "SessionStart" in shown
        assert token not in shown
        assert odd not in shown


def test_undo_walks_back_through_changes_and_leaves_no_folder(home):
    before = home.files()
    home.cli("install", "--agent", "all", "--yes")
    home.cli("remember", "Answer briefly", "--global")
    assert "briefly" in (home / ".gemini/GEMINI.md").read_text()
    home.cli("undo")
    assert home.active() == set()
    home.cli("undo")
    assert home.files() == before
    assert "nothing to undo" in home.cli("undo", fails=True).err


def test_undo_keeps_a_later_hand_edit(home):
    home.cli("install", "--agent", "codex", "--yes")
    edited = home.write(".codex/hooks.json", '{"mine": 1}')
    assert str(edited) in home.cli("undo", fails=True).err
    assert edited.read_text() == '{"mine": 1}'


def test_undoing_a_rejection_and_undoing_that(home):
    home.cli("remember", "Answer briefly", "--global")
    home.cli("rules", "reject", home.rules()[0]["id"])
    home.cli("undo")
    assert home.active() == {("global", "Answer briefly")}
    home.cli("undo", home.cli("history", "--json").json[0]["id"])
    assert home.active() == set()
