"""Everyday handling of rules, and what each command says of its changes."""

import random
import subprocess

import pytest

from tests.home import COMMAND

API, PNPM = "github.com/acme/api", "Always use pnpm, never npm"


@pytest.fixture(autouse=True)
def learned(home):
    home.claude(PNPM, "never force push")
    home.claude("always use uv, never pip", cwd=home.repo("globex/web"))
    home.learn()
    home.cli("remember", "Answer briefly", "--global")


def texts(home, *arguments):
    return [rule["text"] for rule in home.cli("rules", *arguments, "--json").json]


def test_rules_are_grouped_by_scope_and_can_be_narrowed(home, monkeypatch):
    titles = [
        line for line in home.cli("rules", "list").out.splitlines() if line.endswith("active")
    ]
    assert titles == ["global: 1 active", f"{API}: 2 active", "github.com/globex/web: 1 active"]
    assert texts(home, "--scope", "github.com/globex") == ["Always use uv, never pip"]
    assert texts(home, "search", "NEVER push") == ["Never force push"]
    monkeypatch.chdir(home.repo())
    assert sorted(texts(home, "--here", "list")) == [PNPM, "Answer briefly", "Never force push"]


def test_a_scope_without_rules_is_not_called_an_empty_profile(home):
    scope = ("--scope", "github.com/initech")
    assert "No rule is there" in home.cli("rules", "list", *scope).out
    assert "No rule is there" in home.cli("rules", *scope, "list").out


def test_several_rules_are_named_by_their_text_and_change_as_one(home):
    assert "2 rules fit" in home.cli("rules", "reject", "briefly", "always use", fails=True).err
    assert len(home.active()) == 4
    home.cli("rules", "move", "pnpm", "force", "owner")
    assert {scope for scope, _ in home.active()} >= {"github.com/acme"}
    home.cli("rules", "reject", "pnpm", "force")
    assert len(home.active()) == 2
    home.cli("undo")
    assert len(home.active()) == 4


def test_a_narrower_rule_stands_as_an_exception(home):
    said = home.cli("remember", "Use npm, not pnpm", "--global").out
    assert "To mend" not in home.cli("guard", "on", "pnpm, never").out
    home.cli("undo")
    assert PNPM in said and "exception" in said
    home.claude(PNPM, day=9000)
    home.learn()
    assert (API, PNPM) in home.active()
    assert home.guidance().index("Use npm") < home.guidance().index("wins over a wider rule")


def test_each_rule_that_a_command_changes_on_the_side_is_named(home):
    said = home.cli("remember", "Use npm, not pnpm", "--repo", home.repo()).out
    assert f"({API}): {PNPM}" in said.partition("Retired")[2]
    said = home.cli("remember", "Do not force-push", "--scope", API).out
    assert "It was: Never force push" in said
    assert "Always use uv" in home.cli("sources", "exclude", "github.com/globex").out
    home.cli("sources", "include", "github.com/globex")
    home.learn()
    said = home.cli("forget", "--repo", "github.com/globex", "--yes").out
    assert "Always use uv" in said.partition("Deleted")[2]


def test_the_second_of_two_that_conflict_is_named_as_it_is_added(home):
    home.cli("remember", "Always use tabs", "--global")
    assert '"Always use tabs"' in home.cli("remember", "Always use spaces", "--global").out
    with (home.paths.profile / "global.md").open("a") as file:
        file.write("- Do not force-push\n")
    assert '"Never force push"' in home.cli("rules").err


def test_a_scope_that_reaches_nothing_is_named(home):
    warning = home.cli("rules", "move", "briefly", "github.com/acme/apii").err
    assert f"Did you mean {API}?" in warning
    (home / "notes").mkdir()
    home.cli("remember", "Write in German", "--repo", home / "notes")
    renamed = (home / "notes").rename(home / "journal")
    home.cli(*home.cli("rules").out.rpartition("shadowclone")[2].split())
    assert "German" in home.guidance(renamed)


def test_an_editor_rewords_a_rule_or_its_file_and_loses_no_draft(home, monkeypatch):
    assert "EDITOR" in home.cli("rules", "edit", "briefly", fails=True).err
    home.program("append", 'printf "%s\\n" "$1" >> "$2"')
    monkeypatch.setenv("EDITOR", "append '- in German'")
    home.cli("rules", "edit", "briefly")
    assert ("global", "Answer briefly\n- in German") in home.active()
    assert "Added" in home.cli("profile", "edit", "--scope", "github.com/acme").out
    assert ("github.com/acme", "in German") in home.active()
    monkeypatch.setenv("EDITOR", "append '```'")
    draft = home.cli("rules", "edit", "briefly", fails=True).err.split()[-1]
    assert home.paths.expand(draft).read_text().endswith("```\n")


def test_bash_completes_commands_and_rules(home):
    home.program("shadowclone", f'exec {" ".join(COMMAND)} "$@"')
    script = home.cli("completion", "bash").out + "".join(
        f"COMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}; "
        '_shadowclone_completion shadowclone; echo "${COMPREPLY[@]}"\n'
        for words in ("shadowclone rules rej", "shadowclone rules why 4d4")
    )
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout == "reject\n4d409e37\n"


def test_a_revision_of_a_large_profile_is_a_fraction_of_it(home):
    pick, words = random.Random(0).choices, [f"word{n}" for n in range(300)]
    file = home.paths.profile / "global.md"
    file.write_text("".join(f"- {' '.join(pick(words, k=6))}\n" for _ in range(500)))
    home.cli("remember", "Use tabs", "--global")
    with home.workspace() as workspace, workspace.database.engine.connect() as connection:
        query = "SELECT length(sides) FROM revision_files ORDER BY id DESC"
        assert connection.exec_driver_sql(query).scalar() < file.stat().st_size / 3
