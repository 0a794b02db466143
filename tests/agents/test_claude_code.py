import shutil

import pytest

from tests import fakes
from tests.records import assistant, bash, interruption, tool_result, tool_use, user

REFUSED = "The user doesn't want to proceed with this tool use."


def test_secrets_tool_output_files_and_thinking_reach_nothing(home):
    token = fakes.github_token()
    home.claude(
        f"never use npm, always use pnpm. My token is {token}",
        assistant({"type": "thinking", "thinking": "always use THOUGHT"}),
        tool_use("Write", file_path="a.py", content="always use FILETEXT"),
        bash(f"curl -H 'Authorization: Bearer {token}' localhost"),
        tool_result("always use TOOLOUTPUT"),
    )
    home.learn()
    seen = str([home.typed(), home.rules(), home.guidance()]).encode() + home.stored()
    assert b"pnpm" in seen
    for private in (token, "THOUGHT", "FILETEXT", "TOOLOUTPUT"):
        assert private.encode() not in seen


def test_counts_prompts_commands_and_interruptions(home):
    home.claude("one", bash("ls", "a"), tool_result("x", "a"), interruption(), "two", bash("pwd"))
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts, totals.commands, totals.interruptions) == (1, 2, 2, 1)


@pytest.mark.parametrize(
    "record",
    [
        user("injected", isMeta=True),
        user("injected", isSidechain=True),
        user("injected", isCompactSummary=True),
        user("injected", origin={"kind": "task-notification"}),
        user("injected", entrypoint="sdk-cli", promptSource="sdk"),
        user("<bash-stdout>injected</bash-stdout>"),
        user("<local-command-stdout>injected</local-command-stdout>"),
        user("<system-reminder>injected</system-reminder>"),
        {"type": "api-request-blob", "message": {"role": "user", "content": "injected"}},
        {"type": "attachment", "attachment": {"type": "hook_success", "prompt": "injected"}},
        tool_result(
            f"{REFUSED} To tell you how to proceed, the user said: injected", is_error=True
        ),
    ],
)
def test_what_nobody_typed_is_not_the_users(home, record):
    home.claude("typed", record)
    assert home.learn().totals.prompts == 1
    assert home.typed() == ["typed"]


def test_an_unknown_front_end_counts_as_a_human(home):
    home.claude("typed", entrypoint="some-new-editor")
    assert home.learn().totals.prompts == 1


def test_words_typed_outside_the_prompt_count(home):
    dialog = {
        "questions": [{"options": [{"label": "Tabs"}]}, {"options": [{"label": "Yes"}]}],
        "answers": {"Indent?": "whatever ruff does", "Go on?": "Yes"},
    }
    home.claude(
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "mid-turn"}},
        tool_result(REFUSED, is_error=True, toolDenialKind="user-rejected", userFeedback="why not"),
        tool_result("answered", toolUseResult=dialog),
        "<command-name>/fix</command-name><command-args>the arguments</command-args>",
    )
    assert home.learn().totals.prompts == 1
    assert home.typed() == ["mid-turn", "why not", "whatever ruff does", "the arguments"]


def test_a_chosen_option_is_not_typed_though_another_is_part_of_it(home):
    chosen = [f"No {n}, skip" for n in range(20)]
    labels = [*(each.partition(",")[0] for each in chosen), *chosen]
    dialog = {
        "questions": [{"options": [{"label": label} for label in labels]}],
        "answers": {"Which?": [*chosen, "my own"]},
    }
    home.claude("start", tool_result("answered", toolUseResult=dialog))
    home.learn()
    assert home.typed() == ["start", "my own"]


def test_a_paste_is_left_out_of_its_prompt(home):
    home.claude('see <pasted_content id="1">always use yarn</pasted_content id="1"> please')
    home.learn()
    assert home.typed() == ["see  please"]


@pytest.mark.parametrize("recorded_later", [False, True])
def test_a_queued_message_counts_once(home, recorded_later):
    queue = {"type": "queue-operation", "content": "also this"}
    later = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "also this"}}
    home.claude(
        "first", {**queue, "operation": "enqueue"}, {**queue, "operation": "remove"}, session="s"
    )
    home.learn()
    home.claude(*[later] * recorded_later, session="s")
    assert home.learn().totals.prompts == 2


def test_a_fork_counts_once(home):
    parent = home.claude("prefer early returns over nested ifs", bash("ls"), session="parent")
    fork = parent.with_name("fork.jsonl")
    fork.write_text(parent.read_text().replace('"parent"', '"fork"'))
    home.claude("prefer early returns", session="fork")
    totals = home.learn().totals
    assert (totals.sessions, totals.prompts, totals.commands) == (1, 2, 1)
    assert [rule["sessions"] for rule in home.rules()] == [1]


def test_a_subagents_commands_count_and_its_brief_does_not(home):
    path = home.claude("the brief", bash("ls"))
    shutil.move(path, path.with_name("agent-1.jsonl"))
    totals = home.learn().totals
    assert (totals.prompts, totals.commands) == (0, 1)


def test_claude_config_dir_is_honoured(home, monkeypatch):
    home.claude("in the default place")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    home.claude("moved")
    home.learn()
    assert home.typed() == ["moved"]
