import json

import pytest

from tests import stores
from tests.observe.seen import allow, assert_equals_a_rebuild, scopes
from tests.stores import AGY, add_lines

RULE = "always use uv, never pip"


@pytest.fixture(autouse=True)
def consent(home):
    allow(home, "antigravity")


def by_result(home, log):
    result = "Created At: now\nCreated the following subagents:\n"
    result += json.dumps({"conversationId": "child"}, indent=2)
    add_lines(log, {"source": "MODEL", "type": "GENERIC", "content": result})


def by_file(home, log):
    home.write(f"{AGY}/brain/one/.system_generated/subagents/child.json", "{}")


@pytest.mark.parametrize("name_the_child", [by_result, by_file])
def test_a_subagents_brief_is_dropped_even_if_it_was_read_first(home, name_the_child):
    stores.antigravity_log(home, [RULE], None, "child")
    assert home.learn().totals.prompts == 1
    name_the_child(home, stores.antigravity_log(home, ["delegate it"], None))
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts, totals.commands, home.rules()) == (1, 1, 2, [])
    assert_equals_a_rebuild(home)


def test_an_id_in_other_output_makes_no_subagent(home):
    stores.antigravity_log(home, ["typed"], None, "child")
    output = 'File Path: a.json\nCreated the following subagents: {"conversationId": "child"}'
    log = stores.antigravity_log(home, ["one"], None)
    add_lines(log, {"source": "MODEL", "type": "GENERIC", "content": output})
    assert home.learn().totals.prompts == 2


def test_the_history_places_a_conversation_by_its_first_words(home):
    stores.antigravity_log(home, [RULE], None, file="chunks/transcript_full/00000000.jsonl")
    home.learn()
    assert scopes(home) == {"local:/unknown-folder/antigravity/one"}
    stores.antigravity_history(home, [RULE], home.repo())
    assert_equals_a_rebuild(home)
    assert home.active() == {("github.com/acme/api", "Always use uv, never pip")}
    assert home.typed() == [RULE]


def test_the_scratch_folder_is_no_workspace(home):
    stores.antigravity_db(home, ["one"], home / AGY / "scratch")
    home.learn()
    assert scopes(home) == {"local:/unknown-folder/antigravity/one"}


def test_a_fork_in_the_history_is_no_second_session(home):
    common = {"workspace": str(home.repo()), "timestamp": 1}
    add_lines(
        stores.antigravity_history(home, ["one", "two"], home.repo()),
        {"display": "/fork", "type": "slash_command", "conversationId": "one", **common},
        {"display": "three", "conversationId": "fork", **common},
    )
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts) == (1, 3)


def test_doctor_reports_an_encrypted_store_as_unsupported(home):
    home.write(".gemini/antigravity/conversations/old.pb", b"\x93\x01")
    home.learn()
    checks = home.cli("doctor", "--json").json["checks"]
    (check,) = (each for each in checks if each["check"] == "source antigravity")
    assert (check["status"], "unsupported" in check["detail"]) == ("warning", True)
