import json

import pytest

from tests import stores
from tests.agents.seen import allow, assert_equals_a_rebuild, commands, scopes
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


def request(content, minute=0):
    at = f"2026-09-01T09:{minute:02}:00Z"
    return {"source": "USER_EXPLICIT", "type": "USER_INPUT", "created_at": at, "content": content}


@pytest.mark.parametrize(
    "rest",
    [
        "\n</USER_REQUEST>\nThe user has this file open: private",
        '\n</USER_REQUEST>\n<mention name="a">private</mention>',
        " half-a-secr\n<truncated 900 bytes>\nprivate\n</ADDITIONAL_METADATA>",
    ],
)
def test_nothing_after_the_request_is_the_users(home, rest):
    log = stores.antigravity_log(home, [], None, file="transcript.jsonl")
    add_lines(log, request(f"<USER_REQUEST>\nfix it{rest}"))
    home.learn()
    assert home.typed() == ["fix it"]


@pytest.mark.parametrize("leave_out", [("sources", "exclude"), ("forget", "--yes", "--repo")])
def test_a_fork_and_a_subagent_with_no_folder_are_left_out_with_their_parent(home, leave_out):
    stores.antigravity_db(home, ["one"], home.repo())
    forked = stores.antigravity_log(home, ["one", RULE], None).read_bytes()
    home.write(f"{AGY}/brain/fork/.system_generated/logs/transcript_full.jsonl", forked)
    by_file(home, stores.antigravity_log(home, ["one"], None))
    stores.antigravity_log(home, ["the brief"], None, "child")
    assert home.learn().totals.commands == 3
    home.cli(*leave_out, "github.com/acme")
    assert (home.typed(), commands(home), home.active()) == ([], [], set())
    assert leave_out[0] == "sources" or b"never pip" not in home.stored()


def test_a_conversation_resumed_elsewhere_changes_folder(home):
    log = stores.antigravity_log(home, [], None)
    history = home.write(f"{AGY}/history.jsonl", "")
    for minute, owner in enumerate(["acme", "other", "other", "acme"]):
        typed, folder = f"{owner} {minute}", str(home.repo(f"{owner}/api"))
        line = {"display": typed, "timestamp": 1788253200_400 + minute * 60_000}
        add_lines(log, request(f"<USER_REQUEST>\n{typed}\n</USER_REQUEST>", minute))
        home.learn()
        add_lines(
            history, {**line, "workspace": folder, "conversationId": "one" if minute else None}
        )
        home.learn()
    home.cli("sources", "exclude", "github.com/other")
    assert home.typed() == ["acme 0", "acme 3"]
    assert_equals_a_rebuild(home)
