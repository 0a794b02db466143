"""What is particular to Gemini CLI, Copilot CLI, OpenCode and Pi."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests import stores
from tests.agents.seen import allow, commands, scopes
from tests.stores import add_lines, text_block


def test_gemini_counts_only_the_users_own_acts(home):
    messages = [
        {"type": "user", "content": "<session_context>\ninjected\n</session_context>"},
        {"type": "user", "content": "I ran the following shell command:\nls"},
        {"type": "user", "content": "the file's text", "displayContent": [{"text": "see @a.py"}]},
        {"type": "info", "content": "Request cancelled."},
    ]
    path = stores.gemini_jsonl(home, [], home.repo())
    add_lines(path, *({"id": str(n), **message} for n, message in enumerate(messages)))
    brief = {"id": "m", "type": "user", "content": "the brief"}
    stores.jsonl(
        home, path.with_name("session-2.jsonl"), [{"sessionId": "s", "kind": "subagent"}, brief]
    )
    stores.jsonl(home, path.parent / "one/child.jsonl", [{"sessionId": "child"}, brief])
    allow(home, "gemini-cli")
    assert (home.learn().totals.interruptions, home.typed()) == (1, ["see @a.py"])


def test_copilot_counts_only_the_users_own_acts(home):
    refused = {"result": {"kind": "denied-interactively-by-user"}}
    add_lines(
        stores.copilot(home, ["one"], home.repo()),
        {"type": "user.message", "agentId": "a", "data": {"content": "the brief"}},
        {"type": "user.message", "data": {"content": "a skill's body", "source": "skill-a"}},
        {
            "type": "tool.user_requested",
            "data": {"toolName": "bash", "arguments": {"command": "w"}},
        },
        {"type": "session.other", "data": {"content": [1]}},
        {"type": "abort", "data": {"reason": "user initiated"}},
        {"type": "permission.completed", "data": refused},
    )
    allow(home, "copilot-cli")
    totals = home.learn().totals
    assert (totals.commands, totals.interruptions, totals.denials, totals.skipped_lines) == (
        1,
        1,
        1,
        0,
    )
    assert home.typed() == ["one"]


def test_copilots_recorded_repository_needs_git_metadata(home):
    stores.copilot(home, ["one"], "/gone", repository="Acme/API", repositoryHost="github.com")
    home.allow("copilot-cli")
    home.learn()
    assert b"acme/api" not in home.stored().lower()
    home.allow("git-metadata")
    home.learn()
    assert scopes(home) == {"github.com/acme/api"}


def test_opencode_counts_a_fork_once_and_a_subagents_brief_never(home):
    stores.opencode_db(home, ["one"], home.repo())
    forked = list(stores.opencode_messages(["one", "two"], "one"))
    stores.opencode_db(home, [], home.repo(), "fork", messages=forked)
    stores.opencode_db(home, ["the brief"], home.repo(), "child", parent="one")
    allow(home, "opencode")
    totals = home.learn().totals
    assert (totals.sessions, totals.commands, home.typed()) == (1, 3, ["one", "two"])


def test_opencode_counts_a_refusal_and_does_not_read_its_reason(home):
    error = "The user rejected permission to use this specific tool call with this feedback: forged"
    state = {"status": "error", "input": {"command": "rm a"}, "error": error}
    messages = [
        ("1", {"role": "assistant"}, [{"type": "tool", "tool": "bash", "state": state}]),
        ("2", {"role": "user", "summary": {"diffs": []}}, [text_block("one")]),
        ("3", {"role": "assistant", "error": {"name": "MessageAbortedError"}}, []),
        ("4", {"role": "user"}, [{"type": "compaction"}]),
    ]
    stores.opencode_db(home, [], home.repo(), messages=messages)
    allow(home, "opencode")
    totals = home.learn().totals
    assert (totals.prompts, totals.denials, totals.interruptions) == (1, 1, 1)
    assert (home.typed(), commands(home)) == (["one"], [("rm a", False)])


def test_doctor_reports_opencodes_newer_tables_as_unsupported(home):
    stores.database(home, ".local/share/opencode/opencode.db", ["session_v2 (id)"])
    allow(home, "opencode")
    assert "unsupported" in home.cli("doctor").out


def test_pi_counts_only_the_users_own_acts(home):
    add_lines(
        stores.pi(home, ["one"], home.repo()),
        {"type": "compaction", "summary": "a summary"},
        {"type": "message", "message": {"role": "custom", "content": "an extension's"}},
        {"type": "message", "message": {"role": "assistant", "stopReason": "aborted"}},
        {"type": "message", "message": {"role": "user", "content": "two"}},
    )
    allow(home, "pi")
    assert (home.learn().totals.interruptions, home.typed()) == (1, ["one", "two"])


def test_a_malformed_gemini_message_costs_only_itself(home):
    path = stores.gemini_json(home, ["one"], home.repo())
    session = json.loads(path.read_text())
    session["messages"] += [None, {"id": "x", "type": "user", "timestamp": []}]
    path.write_text(json.dumps(session))
    allow(home, "gemini-cli")
    assert (home.learn().totals.skipped_lines, home.typed()) == (2, ["one"])


@pytest.mark.parametrize("table", ["message", "part"])
def test_a_number_for_opencodes_data_costs_only_its_row(home, table):
    path = stores.opencode_db(home, ["one"], home.repo())
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"UPDATE {table} SET data = 5 WHERE rowid = 2 + ?", [table == "part"])
    allow(home, "opencode")
    assert (home.learn().totals.skipped_lines, home.typed()) == (1, ["one"])
