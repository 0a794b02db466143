"""A disk that is really full or read-only, made with bubblewrap."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.conftest import OUTER_ENVIRONMENT

COMMANDS = [
    ["rules"],
    ["remember", "Use tabs", "--global"],
    ["learn"],
    ["uninstall", "--yes"],
    ["undo"],
    ["forget", "--all", "--yes"],
    ["doctor"],
]
# Takes shell lines and commands of ours, and prints each command's status and output.
DRIVER = """
import contextlib, io, json, subprocess, sys
from shadowclone.cli.main import run

results = []
for step in json.loads(sys.argv[1]):
    if isinstance(step, str):
        subprocess.run(step, shell=True, env={"PATH": "/usr/bin:/bin"})
        continue
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        results.append((run(step), said.getvalue()))
print(json.dumps(results))
"""


@pytest.fixture
def confined(home):
    """A way to take steps with other mounts, and without root's right to write anything."""
    bubblewrap = shutil.which("bwrap", path=OUTER_ENVIRONMENT["PATH"])
    start = [bubblewrap, "--unshare-all", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    if bubblewrap is None or subprocess.run([*start, "true"], capture_output=True).returncode:
        pytest.skip("This needs a bubblewrap that can start.")
    home.allow()
    home.cli("remember", "Answer briefly", "--global")
    home.cli("install", "--agent", "claude-code", "--yes")

    def take(mounts, *steps):
        command = [*start, *map(str, mounts), sys.executable, "-c", DRIVER]
        return json.loads(home.spawn(json.dumps(steps), command=command).communicate()[0])

    return take


def assert_named(results, cause):
    for status, said in results:
        assert status == 1 and cause in said, said
        assert not any(advice in said for advice in ("move it away", "damaged", "again")), said


def test_a_full_disk_is_named_and_nothing_is_lost(home, confined):
    shutil.copytree(state := home.paths.state, home / "copy")
    before = home.files()
    fill = "cp -a copy/. state; cat /dev/zero > state/filler"
    *refused, (_, rules) = confined(
        ["--size", 1 << 20, "--tmpfs", state], fill, *COMMANDS, "rm state/filler", ["history"]
    )
    assert_named(refused, f"The disk that holds {state} is full")
    assert "Answer briefly" in rules and "Install for claude-code" in rules
    assert home.files() == before


def test_a_read_only_disk_is_named(home, confined):
    state = home.paths.state
    assert_named(confined(["--ro-bind", state, state], *COMMANDS), "is read-only. Mount it")


@pytest.mark.parametrize("target", ["shadowclone.db", "."])
def test_a_read_only_file_is_named_with_a_command_that_mends_it(home, confined, target):
    mend = shlex.join(["chmod", "-R", "u+w", str(home.paths.state)])
    *refused, (status, _) = confined(
        [], f"chmod -R a-w state/{target}", *COMMANDS, mend, COMMANDS[1]
    )
    assert_named(refused, f"is read-only. Make it writable: {mend}")
    assert (status, len(home.rules())) == (0, 2)


@pytest.mark.parametrize("target", [".claude/settings.json", ".claude"])
def test_one_agents_read_only_file_does_not_stop_the_others(home, confined, target):
    both = ["--agent", "claude-code", "--agent", "codex", "--yes"]
    lock, unlock = f"chmod a-w {target}", f"chmod u+w {target}"
    emptied = f"{unlock}; echo {{}} > .claude/settings.json; {lock}"
    steps = [lock, ["uninstall", *both], emptied, ["install", *both]]
    home.cli("install", *both)
    removal, install = confined([], *steps)
    assert_named([removal, install], f"{home / target} is read-only")
    assert "Uninstalled for codex." in removal[1] and "Installed for codex." in install[1]
    assert "shadowclone hook" in (home / ".codex/hooks.json").read_text()


def test_an_install_that_meets_a_full_disk_is_taken_back(home, confined):
    before = home.files()
    (home / ".cursor").mkdir()
    results = confined(
        ["--size", 4096, "--tmpfs", home / ".cursor"],
        "cat /dev/zero > .cursor/filler",
        ["install", "--agent", "all", "--yes"],
    )
    assert_named(results, f"The disk that holds {home.path}/.cursor/hooks.json is full")
    (home / ".cursor").rmdir()
    assert home.files() == before


@pytest.mark.parametrize("name", ["global.md", "."])
def test_a_rule_that_cannot_be_written_is_not_remembered(home, confined, name):
    path = home.paths.profile / name
    remember, rules = ["remember", "Use tabs", "--global"], ["rules"]
    results = confined([], f"chmod a-w {path}", remember, rules, f"chmod u+w {path}", rules)
    assert [(code, "Use tabs" in said) for code, said in results] == [(1, 0), (0, 0), (0, 0)]
    assert "read-only" in results[0][1]
