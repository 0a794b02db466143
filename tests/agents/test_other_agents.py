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


def gemini_says(home, *messages):
    """Write messages as the client does: each real one is followed by an edit of the session."""
    rows = []
    for number, each in enumerate(messages):
        is_burst = each.pop("burst", "$patch" in each)
        at = {"id": str(number), "timestamp": f"2026-06-01T09:00:{number:02}Z"}
        rows += [{**at, **each} if "type" in each else each, *[{"$set": {}}] * (not is_burst)]
    add_lines(stores.gemini_jsonl(home, [], home.repo()), *rows)
    allow(home, "gemini-cli")
    return home.learn().totals


def user(*texts, **more):
    return {"type": "user", "content": [{"text": text} for text in texts], **more}


def test_geminis_summary_and_the_messages_that_it_keeps_are_not_typed_again(home):
    thanks = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
    compaction = [user("Always use the summary"), thanks, user("two")]
    burst = [{**each, "burst": True} for each in compaction]
    gemini_says(home, user("one"), user("two"), *burst, {"$patch": {"removeIds": ["0"]}}, user("3"))
    assert home.typed() == ["one", "two", "3"]


def test_a_stop_hooks_reason_is_not_typed_in_gemini(home):
    held = {"type": "warning", "content": "Agent execution blocked: Always run the linter"}
    shown = [{"text": "one"}]
    reasons = [dict(held), user("Always run the linter", displayContent=shown)]
    reasons += [
        dict(held),
        user("Always run the linter"),
        user("[shadowclone] Always run the tests"),
    ]
    # A hook for prompts that refuses one leaves the same warning.
    gemini_says(home, user("one"), *reasons, dict(held), user("two"))
    assert home.typed() == ["one", "two"]


def test_a_headless_run_of_gemini_is_known_by_a_hooks_text(home):
    marked = user("a", "<hook_context>- A rule\n[shadowclone] This run is headless.</hook_context>")
    typed = user("c", "<hook_context>- Always use our guidance</hook_context>")
    totals = gemini_says(home, marked, user("<hook_context>x</hook_context>\n\nb"), typed)
    assert (totals.prompts, home.typed()) == (1, ["c"])


def test_copilots_headless_runs_and_stop_reasons_are_not_typed(home):
    def event(kind, **data):
        return {"type": kind, "data": data}

    def turn(prompt, *more):
        return [
            event("user.message", content=prompt),
            *more,
            event("assistant.message", content="ok"),
        ]

    opening = "You are the GitHub Copilot CLI. You are "
    headless = event("system.message", content=opening + "running in non-interactive mode")
    attended = event("system.message", content=opening + "an interactive tool")
    held = event("hook.end", output={"decision": "block", "reason": "Always run the linter"})
    add_lines(
        stores.copilot(home, [], home.repo()),
        *(*turn("a script's", headless), event("abort"), *turn("its next")),
        *(*turn("one", attended), held, *turn("Always run the linter")),
        *(held, *turn("two"), *turn("[shadowclone] Always run the tests")),
        event("user.message", content="Go on", isAutopilotContinuation=True),
    )
    allow(home, "copilot-cli")
    assert (home.learn().totals.interruptions, home.typed()) == (0, ["one", "two"])


def test_a_session_of_opencode_run_is_not_typed(home):
    stores.opencode_db(home, ["one"], home.repo())
    path = stores.opencode_db(home, ["a script's"], home.repo(), "run")
    rules = json.dumps([{"permission": "question", "pattern": "*", "action": "deny"}])
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("ALTER TABLE session ADD permission")
        database.execute("UPDATE session SET permission = ? WHERE id = 'run'", [rules])
    allow(home, "opencode")
    assert (home.learn().totals.sessions, home.typed()) == (1, ["one"])


def test_pi_leaves_out_the_prompt_after_our_mark(home):
    def prompt(text):
        return {"type": "message", "message": {"role": "user", "content": text}}

    mark = {"type": "custom", "customType": "shadowclone-not-typed"}
    add_lines(stores.pi(home, [], home.repo()), mark, prompt("a script's"), prompt("one"))
    allow(home, "pi")
    home.learn()
    assert home.typed() == ["one"]
