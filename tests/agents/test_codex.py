import json

import pytest
import zstandard

from tests import fakes
from tests.records import codex_event, codex_item, codex_shell


def message(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def completed(text, turn="t1"):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return codex_event(type="item_completed", item=item, turn_id=turn)


def test_secrets_tool_output_and_reasoning_reach_nothing(home):
    token = fakes.github_token()
    home.codex(
        f"never use pip, always use uv. export GH={token}",
        codex_item(type="reasoning", content=[{"type": "text", "text": "THOUGHT"}]),
        codex_shell(f"gh auth login --with-token {token}"),
        codex_item(type="function_call_output", call_id="call", output="TOOLOUTPUT"),
        git={"repository_url": f"https://me:{token}@github.com/acme/api.git"},
    )
    home.learn()
    seen = str([home.typed(), home.rules()]).encode() + home.stored()
    assert b"use uv" in seen
    for private in (token, "THOUGHT", "TOOLOUTPUT"):
        assert private.encode() not in seen


def test_a_prompt_and_its_second_copy_count_once(home):
    injected = codex_item(**message("<environment_context>x</environment_context>"))
    home.codex(injected, codex_item(**message("hello")), completed("hello"))
    home.learn()
    assert home.typed() == ["hello"]


def test_the_first_generation_is_read(home):
    rows = [
        {"id": "old", "timestamp": "2025-06-01T00:00:00Z"},
        message(f"<environment_context><cwd>{home.repo()}</cwd></environment_context>"),
        message("always use uv, never pip"),
        {"type": "function_call", "name": "shell", "arguments": '{"command": ["ls"]}'},
    ]
    home.write(".codex/sessions/rollout-old.jsonl", "".join(json.dumps(r) + "\n" for r in rows))
    totals = home.learn().totals
    assert (totals.prompts, totals.commands) == (1, 1)
    assert home.active() == {("github.com/acme/api", "Always use uv, never pip")}


def test_shell_calls_inside_a_script_are_counted(home):
    script = """// tools.exec_command({cmd: "no"})
    await tools.exec_command({cmd: "ls"}); await tools.exec_command({"cmd": 'pwd'})"""
    home.codex("go", codex_item(type="custom_tool_call", name="exec", input=script, call_id="c"))
    assert home.learn().totals.commands == 2


@pytest.mark.parametrize("header", [{"source": "exec"}, {"thread_source": "subagent"}])
def test_headless_runs_and_subagents_have_no_prompts(home, header):
    home.codex("a brief", **header)
    assert home.learn().totals.prompts == 0


def test_buttons_and_editor_context_are_not_typed(home):
    context = "# Context from my IDE setup:\nselected code\n## My request for Codex:\nrename it"
    home.codex("Implement the plan.", context)
    home.learn()
    assert home.typed() == ["rename it"]


def test_a_fork_that_replays_its_parent_counts_once(home):
    home.codex(completed("one"), session="parent")
    home.codex(completed("one"), completed("two", "t2"), session="fork", forked_from_id="parent")
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts) == (1, 2)


def test_archiving_and_compressing_neither_doubles_nor_loses(home):
    path = home.codex("always use uv, never pip", codex_shell("ls"))
    before = home.learn().totals, home.rules(), home.typed()
    home.write(f".codex/archived_sessions/{path.name}.zst", zstandard.compress(path.read_bytes()))
    path.unlink()
    assert (home.learn().totals, home.rules(), home.typed()) == before
    assert before[0].prompts == 1


def test_the_recorded_remote_places_a_deleted_folder(home):
    remote = {"repository_url": "https://github.com/Acme/Web.git"}
    home.codex("always use uv, never pip", cwd=home / "gone", git=remote)
    home.learn()
    assert [rule["scope"] for rule in home.rules()] == ["github.com/acme/web"]
