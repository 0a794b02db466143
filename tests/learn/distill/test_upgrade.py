"""What `learn --deep` of the first release left: two rules, and a lesson that was not taken."""

import sqlite3
from contextlib import closing

import pytest

from tests.fake_model import Mind, is_reading, lines_in, typed_in
from tests.learn.distill.deep import DEEP, RULE, WHY, texts
from tests.released import files_of, restore_database

UV, CANDIDATE = "Always use uv, never pip", "Make each test assert something"


@pytest.fixture(autouse=True)
def released(home, model):
    for name, content in files_of(home, "release-0001-distilled").items():
        if name != "state/config.toml":
            home.write(name, content)
    home.paths.database.unlink(missing_ok=True)
    restore_database(home, "release-0001-distilled")


def test_distilled_rules_keep_their_ids_texts_and_statuses(home):
    for command in (["rules"], ["learn"], ["learn", "--rebuild"]):
        home.cli(*command)
        rules = {(r["id"], r["text"], r["status"], r["sessions"]) for r in home.rules()}
        assert rules == {
            ("e9c44892", RULE, "active", 3),
            ("c66f1fb0", UV, "active", 1),
            ("7b2768ca", CANDIDATE, "candidate", 1),
        }


def test_what_was_sent_is_read_once_more_and_only_after_asking(home, model):
    model.reply = Mind({RULE: [WHY], "Spell names out": []})
    home.cli("unattended", "enable", "--deep", "--yes")
    home.cli("flow", "observe")
    home.cli("flow", "distill")
    assert not typed_in(*model.prompts)
    assert "cryptic" not in "".join(model.prompts)
    assert "has sent 6 of these already" in home.cli(*DEEP).err
    home.cli(*DEEP)
    assert len(typed_in(*filter(is_reading, model.prompts))) == 6
    assert "Spell names out" in [line["text"] for line in lines_in(model.prompts[-1])]
    assert texts(home) == [UV, RULE]
    assert texts(home, "candidate") == [CANDIDATE, "Spell names out"]


def test_an_old_wording_goes_with_the_session_that_it_borrows_from(home):
    with closing(sqlite3.connect(home.paths.database)) as database, database:
        database.execute("UPDATE evidence SET quote = 'why not an existing one?' WHERE id = 2")
    assert RULE in texts(home)
    home.write("state/config.toml", f'forgotten = ["one"]\n{home.paths.config.read_text()}')
    assert RULE not in [each["text"] for each in home.rules()]
