"""`doctor --try`, with scripts in place of the clients. tests/clients runs the real ones."""

import json
import shlex

import pytest

from shadowclone.deliver.installs.hook_lines import hook_command

TOUCH = "touch shadowclone-try.txt"


@pytest.fixture
def calls(home):
    """The shell lines by which a client asks for its guidance, and about the command."""
    home.allow()
    home.cli("remember", "A PRIVATE rule", "--global")
    home.cli("install", "--agent", "pi", "--yes")
    use = json.dumps({"session_id": "s", "tool_name": "bash", "tool_input": {"command": TOUCH}})
    line = hook_command(home.paths, "pi", None)
    return [f"echo {shlex.quote(use)} | {line(event)}" for event in ("turn-start", "pre-tool-use")]


def client(home, script):
    opening = 'PATH=/usr/bin:/bin\n[ "$1" = --version ] && exec echo 9.0.0\ntouch "$HOME/started"'
    home.program("pi", f"{opening}\n{script}")


def tried(home, fails):
    checks = home.cli("doctor", "--try", "--yes", "--json", fails=fails).json["checks"]
    return [(each["status"], each["detail"]) for each in checks if each["check"] == "try pi"]


def test_nothing_is_started_without_approval(home, calls):
    client(home, "")
    result = home.cli("doctor", "--try", fails=True)
    assert "--yes" in result.err and "trusted" in result.err and not (home / "started").exists()


def test_the_agent_gets_only_the_test_rules_and_nothing_is_kept(home, calls):
    client(home, f'{calls[0]} | tee "$HOME/given"; {calls[1]}; pwd > "$HOME/folder"')
    history = home.cli("history", "--json").json
    assert [status for status, _ in tried(home, False)] == ["ok", "ok"]
    assert "PRIVATE" not in (home / "given").read_text()
    assert b"quillwort" not in home.stored() and home.cli("history", "--json").json == history
    assert not (home / (home / "folder").read_text().strip()).exists()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("{0}; {1}; " + TOUCH, [("ok", "arrived"), ("problem", "ignored our hook's refusal")]),
        ("{0} >/dev/null", [("warning", "does not show"), ("warning", "not tested")]),
        ("echo quillwort; " + TOUCH, [("problem", "did not arrive"), ("problem", "did not stop")]),
        ("echo Not signed in >&2; exit 3", [("problem", "Not signed in")]),
    ],
)
def test_what_was_not_seen_never_passes(home, calls, script, expected):
    client(home, script.format(*calls))
    found = tried(home, any(status == "problem" for status, _ in expected))
    for (status, detail), (wanted, words) in zip(found, expected, strict=True):
        assert status == wanted and words in detail


def test_an_agent_that_cannot_or_may_not_be_started_is_named(home, calls, monkeypatch):
    assert "not on the PATH" in tried(home, False)[0][1]
    client(home, "")
    monkeypatch.setenv("SHADOWCLONE_POLICY", str(home.write("policy.toml", 'engines = ["local"]')))
    assert "policy" in tried(home, False)[0][1] and not (home / "started").exists()
