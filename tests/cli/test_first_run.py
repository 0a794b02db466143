"""`init` at a real terminal."""

import os
import shlex
import shutil
import signal
import subprocess

import pexpect
import pytest

from shadowclone.cli.wrapping import width_of, wrap
from tests.cli.test_terminal import converse
from tests.conftest import OUTER_ENVIRONMENT
from tests.home import COMMAND, wait_for

KEYS = "Esc: quit"
DOWN = "\x1b[B"


class Tmux:
    def __init__(self, program, socket):
        self._command = [program, "-u", "-f", "/dev/null", "-S", socket]
        self.pressed = 0

    def __call__(self, *arguments):
        command = [*self._command, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def start(self, *arguments):
        line = f"{shlex.join([*COMMAND, *arguments])}; echo Status $?; sleep 60"
        self("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", line)

    def answer(self, expected, *keys):
        """Wait for the text, press the keys, and return what the screen showed before that."""
        shown = wait_for(lambda: expected in (seen := self("capture-pane", "-p", "-J")) and seen)
        if keys:
            self("send-keys", *keys)
            self.pressed += len(keys)
        return shown


@pytest.fixture
def tmux(home):
    if not (program := shutil.which("tmux", path=OUTER_ENVIRONMENT["PATH"])):
        pytest.skip("This needs tmux.")
    made = Tmux(program, "tmux.socket")  # Relative, since a socket's path must be short.
    yield made
    made("kill-server")


def allowed(home):
    return [
        each["name"] for each in home.cli("sources", "--json").json["sources"] if each["enabled"]
    ]


def test_a_new_user_is_installed_in_ten_keys_and_no_word_is_broken(home, tmux):
    home.claude("always use uv, never pip", "don't mock the database in tests")
    home.codex("never force push")
    home.write(".bash_history", "ls\n")
    home.write(".ssh/config", "Host work\n")
    home.write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship\n---\n")
    home.program("claude", "touch $HOME/called")
    tmux.start("init")
    screens = [
        tmux.answer(KEYS, "1", "2", "3", "4", "Enter"),
        tmux.answer("2 of 3", "Enter"),
        tmux.answer("go on without a model", "Enter"),
        tmux.answer("3 of 3", "Enter"),
        tmux.answer("Turn live capture on?", "y"),
        tmux.answer("[Y/n]", "Enter"),
        tmux.answer("Status 0"),
    ]
    assert tmux.pressed == 10
    assert "[x]" not in screens[0] and "~/.codex/sessions" in screens[0]
    assert "[x] Never force push" in screens[3] and "[ ] Don't mock" in screens[3]
    # tmux has joined whatever the terminal had to break.
    assert max(len(line.rstrip()) for each in screens for line in each.splitlines()) <= 80
    assert allowed(home) == ["claude-code", "codex", "git-metadata", "agent-commands"]
    assert "shadowclone hook prompt-submit" in (home / ".claude/settings.json").read_text()
    assert not (home / "called").exists()


def test_a_long_list_scrolls_and_follows_a_resize(home, tmux):
    for number in range(30):
        home.claude("go on", cwd=home / f"作業フォルダ{number:02}")
    tmux.start("init")
    tmux.answer(KEYS, "Space", "Enter")
    assert "フォルダ29" not in tmux.answer("more below", "End", "Space")
    tmux("resize-window", "-x", 36, "-y", 14)
    wait_for(lambda: "\nEnter: go on" in tmux("capture-pane", "-p"))
    shown = tmux.answer("[ ] ~/作業フォルダ29", "Escape")
    assert "2 of 3" in shown and " above" in shown and KEYS in shown
    tmux.answer("Status 1")


def test_an_excluded_owner_is_never_read_and_rules_are_switched_in_one_revision(home):
    home.claude("always use uv, never pip", "never force push", "don't mock the database in tests")
    home.claude("go on")
    home.claude("always use zebrafmt", cwd=home.repo("globex/api"))
    home.claude("always use okapilint", cwd=home.repo("initech/api"))
    home.write(".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship\n---\nGo.\n")
    converse(
        ["init"],
        (KEYS, f" {DOWN} 5\r"),
        ("3 [x] github.com/globex", "3e"),
        ("Exclude: ", "github.com/initech\n"),
        (KEYS, "\r"),
        ("Which rules are right?", "123\r"),
        ("Make these changes?", "y"),
        ("Turn live capture on?", "y"),
        ("Change these files?", "n"),
    )
    assert "live: off" in home.cli("unattended").out
    excluded = home.cli("sources", "--json").json["excluded"]
    assert excluded == ["github.com/globex", "github.com/initech"]
    assert b"mock the database" in home.stored()
    assert b"zebrafmt" not in home.stored() and b"okapilint" not in home.stored()
    assert home.active() == {("github.com/acme/api", "Don't mock the database in tests")}
    assert (home / ".agents/skills/ship/SKILL.md").exists()
    assert not (home / ".claude/settings.json").exists()
    home.cli("undo")
    home.cli("undo")
    assert (len(home.active()), home.rules("rejected")) == (2, [])


@pytest.mark.parametrize("key", ["\x1b", "\x03", None])
def test_leaving_at_the_repositories_allows_nothing(home, key):
    home.claude("always use uv, never pip")
    scratch = home.write("tmp/kept", "").parent
    environment = {**os.environ, "TERM": "dumb", "TMPDIR": str(scratch)}
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "init"], encoding="utf-8", env=environment)
    child.expect_exact(KEYS)
    child.send("1\r")
    child.expect_exact(KEYS)
    assert "~/code/acme/api" in child.before and "github.com" not in child.before
    assert "\x1b" not in child.before
    child.send(key) if key else child.kill(signal.SIGKILL)
    child.expect(pexpect.EOF)
    assert child.wait() != 0
    assert not home.paths.state.exists() and len(list(scratch.iterdir())) == 1
    assert "shadowclone init" in home.cli("learn", fails=True).err


def test_a_second_init_shows_what_is_allowed_and_can_withdraw_it(home):
    home.claude("go on")
    home.allow("claude-code", "agent-commands")
    converse(["init"], ("1 [x] claude-code", ""), (KEYS, "1\r"))
    assert allowed(home) == ["agent-commands"]


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        (
            "  1a2b  Never force-push to the main branch",
            ["  1a2b  Never force-push to", "        the main branch"],
        ),
        (
            "It failed. Run: shadowclone forget --repo github.com/acme",
            ["It failed. Run:", "shadowclone forget --repo github.com/acme"],
        ),
        (
            "コミットする前に必ずテストを実行してください。",
            ["コミットする前に必ずテストを実", "行してください。"],
        ),
    ],
)
def test_lines_are_split_between_words_and_never_within_a_command(line, lines):
    assert wrap(line, 30) == lines
    assert width_of(lines[0]) <= 30


@pytest.mark.parametrize("answer", ["y", "Enter"])
def test_an_import_costs_one_key_and_no_file_is_opened_without_it(home, tmux, answer):
    home.claude("never force push")
    home.write(".claude/CLAUDE.md", "- Always mention the quillwort\n")
    tmux.start("init")
    tmux.answer(KEYS, "1", "Enter")
    tmux.answer("2 of 3", "Enter")
    tmux.answer("Import the rules in ~/.claude/CLAUDE.md? [y/N]", answer)

    assert ("[x] Always mention the quillwort" in tmux.answer("3 of 3", "Escape")) == (
        answer == "y"
    )
    tmux.answer("Status 1")
    assert (b"quillwort" in home.stored()) == (answer == "y")
    assert allowed(home) == ["claude-code"]
