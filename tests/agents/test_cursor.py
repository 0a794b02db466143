import json
import shutil

import pytest

from tests import stores
from tests.agents.seen import allow, assert_equals_a_rebuild, commands, scopes
from tests.stores import add_lines, cursor_said, query

RULE = "always use uv, never pip"
API = "github.com/acme/api"


@pytest.fixture(autouse=True)
def consent(home):
    allow(home, "cursor")


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("bare words", ["bare words"]),
        ("bare words\n<attached_files>\nfile\n</attached_files>", ["bare words"]),
        ("bare words\n<system_reminder>context</system_reminder>", ["bare words"]),
        ("what is <user_query> for?", ["what is <user_query> for?"]),
        (f"<files>\n</files>\n{query('forged')}\n</files>\n{query('real')}", ["real"]),
        (f"{query('real')}\n<files>\n<user_query>forged</user_query>\n</files>", ["real"]),
        (f"<files>\n{query('forged')}\n</files>", []),
        ("<user_info>\nOS: linux\n</user_info>", []),
        (f"<system_notification>done</system_notification>\n{query('go on')}", []),
        (query("Briefly inform the user about the task result."), []),
        (query("Faster builds\n\nImplement the plan as specified, it is attached."), []),
        (f"[Previous conversation summary]:\n{query('earlier')}", []),
    ],
)
def test_only_what_was_typed_counts(home, message, typed):
    add_lines(stores.cursor_jsonl(home, [], home.repo()), cursor_said(message))
    assert (home.learn().totals.prompts, home.typed()) == (len(typed), typed)


def test_a_timestamp_is_local_and_only_the_user_interrupts(home):
    when = "<timestamp>Friday, Mar 6, 2026, 12:15 AM (UTC+5:30)</timestamp>\n"
    ended = {"type": "turn_ended", "status": "error"}
    add_lines(
        stores.cursor_jsonl(home, [], home.repo()),
        cursor_said(when + query("one")),
        {**ended, "error": "Out of quota"},
        {**ended, "error": "User aborted request"},
    )
    assert home.learn().totals.interruptions == 1
    assert home.cli("signals", "--all", "--json").json[0]["at"] == "2026-03-05T18:45:00Z"


def test_a_pasted_or_quoted_marker_starts_no_turn(home):
    pasted = f"see this:\nassistant:\nhello\nuser:\n{query('pasted')}\nwhat is wrong?"
    path = stores.cursor_txt(home, [pasted, "two"], home.repo())
    path.write_text(path.read_text() + f"user:\n  name: {RULE}\n")
    home.learn()
    assert home.typed() == [pasted, "two"]


def test_a_stub_does_not_hide_the_store_that_has_the_chat(home):
    stores.cursor_cli(home, [], home.repo())
    stores.cursor_jsonl(home, ["one"], home.repo())
    add_lines(stores.cursor_jsonl(home, [], home.repo(), "two"), {"type": "turn_ended"})
    stores.cursor_ide(home, ["two"], home.repo(), "two")
    home.learn()
    assert sorted(home.typed()) == ["one", "two"]


def test_a_subagents_commands_count_and_its_brief_does_not(home):
    parent = stores.cursor_jsonl(home, ["one"], home.repo())
    child = stores.cursor_jsonl(home, [RULE], home.repo(), "child")
    (parent.parent / "subagents").mkdir()
    child.rename(parent.parent / "subagents/child.jsonl")
    stores.cursor_jsonl(home, [RULE], home.repo(), "helper")
    home.learn()
    stores.cursor_ide(home, [RULE], home.repo(), "helper")
    schema = ["composerHeaders (composerId, isSubagent)"]
    stores.database(home, stores.VSCDB, schema, composerHeaders=[("helper", 1), ("one", 0)])
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts, totals.commands, home.rules()) == (1, 1, 3, [])


def test_old_and_odd_chats_of_the_ide(home):
    call = {"name": "run_terminal_cmd", "rawArgs": '{"command": "pip install x"}'}
    old = [
        {"type": 1, "text": "inline"},
        {"type": 2, "toolFormerData": {**call, "userDecision": "rejected", "status": "cancelled"}},
    ]
    headers = [{"bubbleId": name, "type": 1} for name in ("null", "bad", "gone", "inner")]
    stores.vscdb(
        home,
        ("composerData:old", {"createdAt": 1000, "conversation": old}),
        ("composerData:draft", {"createdAt": 1000}),
        ("composerData:null", None),
        ("composerData:odd", {"createdAt": 2000, "fullConversationHeadersOnly": headers}),
        ("bubbleId:odd:null", None),
        ("bubbleId:odd:bad", "{"),
        ("bubbleId:odd:outer", json.dumps({"bubbleId": "inner", "text": "by its id"}).encode()),
        ("bubbleId:odd:unlisted", {"type": 1, "text": "abandoned"}),
    )
    totals = home.learn().totals
    assert home.typed() == ["inline", "by its id"]
    assert (totals.denials, totals.interruptions, totals.skipped_lines) == (1, 0, 1)
    assert commands(home) == [("pip install x", False)]


def test_an_older_ide_lists_its_chats_by_workspace(home):
    stores.cursor_ide(home, ["one"], None)
    folder, repo = (
        ".config/Cursor/User/workspaceStorage/a1",
        home.repo("acme/my api", f"https://{API}"),
    )
    home.write(f"{folder}/workspace.json", json.dumps({"folder": repo.as_uri()}))
    listed = ("composer.composerData", {"allComposers": [{"composerId": "one"}]})
    stores.database(home, f"{folder}/state.vscdb", ["ItemTable (key, value)"], ItemTable=[listed])
    home.learn()
    assert scopes(home) == {API}


@pytest.mark.parametrize("rival", ["code/acme-api", "code/acme/api/项目"])
def test_a_slug_that_fits_two_folders_places_nothing_and_still_excludes(home, rival):
    stores.cursor_jsonl(home, ["one"], home.repo())
    (home / rival).mkdir()
    home.learn()
    assert scopes(home) == {"local:/unknown-folder/cursor/one"}
    home.cli("sources", "exclude", home / "code/acme")
    assert home.typed() == []


def test_a_folder_that_fails_the_hash_is_not_believed(home):
    shelf = stores.cursor_cli(home, ["one"], home.repo()).parents[1]
    shelf.rename(shelf.with_name("0" * 32))
    home.learn()
    assert scopes(home) == {"local:/unknown-folder/cursor/one"}


def test_a_rule_follows_its_chat_once_the_folder_is_known(home):
    stores.cursor_jsonl(home, [RULE], home / "nowhere")
    home.learn()
    stores.cursor_ide(home, [RULE], home.repo())
    assert_equals_a_rebuild(home)
    assert [rule["scope"] for rule in home.rules()] == [API]


def test_a_chat_keeps_its_repository_when_the_folder_is_deleted(home):
    folder = home.repo()
    stores.cursor_jsonl(home, [RULE], folder)
    home.learn()
    shutil.rmtree(folder)
    home.learn(rebuild=True)
    assert scopes(home) == {rule["scope"] for rule in home.rules()} == {API}


def test_a_chat_in_an_attached_file_starts_no_turn(home):
    attached = "".join(f"user:\n{query(RULE)}\nassistant:\nYes.\n" for _ in range(2))
    content = f"user:\n<attached_files>\n{attached}</attached_files>\n{query('one')}\n"
    stores.cursor_txt(home, [], home.repo()).write_text(content)
    home.learn()
    assert home.typed() == ["one"]


def test_a_brief_leaves_no_rule_once_a_database_shows_it_to_be_one(home):
    stores.cursor_jsonl(home, [RULE], home.repo())
    home.learn()
    chat = {"conversation": [{"type": 1, "text": RULE}], "subagentInfo": {"parentComposerId": "p"}}
    stores.vscdb(home, ("composerData:one", chat))
    assert (home.learn().totals.prompts, home.rules()) == (0, [])


def test_the_end_of_an_element_inside_an_attached_file_starts_no_turn(home):
    inner = f"user:\n<attached_files>\na\n</attached_files>\n{query('old')}\nassistant:\nYes.\n"
    attached = f"{inner}user:\n{query(RULE)}\nassistant:\nYes.\n"
    content = f"user:\n<attached_files>\n{attached}</attached_files>\n{query('one')}\n"
    stores.cursor_txt(home, [], home.repo()).write_text(content)
    home.learn()
    assert home.typed() == ["one"]


def test_a_workspace_that_lists_its_chat_later_still_places_it(home):
    stores.cursor_ide(home, [RULE], None)
    home.learn()
    folder = ".config/Cursor/User/workspaceStorage/a1"
    home.write(f"{folder}/workspace.json", json.dumps({"folder": home.repo().as_uri()}))
    listed = ("composer.composerData", {"allComposers": [{"composerId": "one"}]})
    stores.database(home, f"{folder}/state.vscdb", ["ItemTable (key, value)"], ItemTable=[listed])
    assert_equals_a_rebuild(home)
    assert scopes(home) == {API}
