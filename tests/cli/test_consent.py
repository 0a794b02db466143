import sys

import pytest

from tests.home import COMMAND
from tests.records import bash


def test_with_nothing_enabled_learn_opens_nothing_and_says_what_to_do(home):
    home.claude("always use uv")
    watching = (
        "import sys; from shadowclone.cli.main import run; import shadowclone.cli.learn\n"
        "sys.addaudithook(lambda event, args: '/.claude' in str(args[:1]) and print(event))\n"
        "sys.exit(run(['learn']))"
    )
    process = home.spawn("-c", watching, command=[sys.executable])
    out, err = process.communicate()
    assert (process.returncode, out) == (1, "")
    assert "shadowclone init" in err
    assert not home.paths.state.exists()


def test_init_with_yes_grants_just_the_named_sources(home):
    home.codex("hello")
    result = home.cli("init", "--yes", "--source", "Codex")
    assert "~/.codex/sessions" in result.out
    assert "Without git-metadata" in result.out
    listed = home.cli("sources", "--json").json["sources"]
    assert [source["name"] for source in listed if source["enabled"]] == ["codex"]
    assert home.paths.state.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["init"], "--yes"),
        (["init", "--yes"], "--source"),
        (["sources", "enable", "claud"], "claude-code"),
        (["sources", "exclude", "acme"], "github.com/acme"),
        (["review"], "rules accept"),
        (["rules", "why", "nope"], "shadowclone rules"),
        (["remember", "   "], "needs words"),
        (["remember", "x" * 3000], "at most"),
        (["profile", "--repo", "nowhere"], "not a folder"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_fix(home, arguments, fix):
    (line,) = home.cli(*arguments, fails=True).err.splitlines()
    assert fix in line


def test_commands_are_not_indexed_without_their_own_consent(home):
    home.allow("claude-code")
    home.claude("go", bash("ls"))
    assert home.learn().totals.commands == 0
    home.allow("agent-commands")
    assert home.learn().totals.commands == 1


def test_config_keeps_its_comments_bom_and_line_ends(home):
    config = home.write("state/config.toml", "\ufeff# mine\r\n[Sources]\r\nCodex = true\r\n")
    home.cli("sources", "disable", "codex")
    assert config.read_bytes().decode() == "\ufeff# mine\r\n[Sources]\r\nCodex = false\r\n"


@pytest.mark.parametrize(
    "content",
    ["\n[sources\n", "[sources]\ncodex = 'yes'\n", "[sources]\nclaude = true\n", "\nworkers = 0\n"],
)
def test_a_bad_config_is_named_with_its_line_and_never_overwritten(home, content):
    config = home.write("state/config.toml", content)
    error = home.cli("sources", "enable", "codex", fails=True).err
    assert str(config) in error
    assert "line 2" in error
    assert config.read_text() == content


def test_forget_all_removes_our_state_and_nothing_else(home):
    transcript = home.claude("always use uv")
    home.learn()
    home.write("state/notes.txt", "mine")
    assert "--yes" in home.cli("forget", "--all", fails=True).err
    home.cli("forget", "--all", "--yes")
    assert [path.name for path in home.paths.state.iterdir()] == ["notes.txt"]
    assert transcript.exists()


def test_help_and_status_never_import_prefect(home):
    for arguments in (["--help"], ["rules"], ["sources"]):
        process = home.spawn(*arguments, command=[COMMAND[0], "-X", "importtime", *COMMAND[1:]])
        imports = process.communicate()[1]
        assert "typer" in imports
        assert " prefect" not in imports


def test_a_joiner_that_is_part_of_a_words_spelling_is_printed(home):
    rule = "Write \u0645\u06cc\u200c\u0634\u0648\u062f as one word"
    home.cli("remember", rule, "--global")
    assert rule in home.guidance()
