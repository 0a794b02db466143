"""What `forget --all` lists, and its backup."""

import subprocess
import tarfile

import pytest

from tests.cli.test_terminal import converse

SKILL = "---\nname: ship\ndescription: Ship it\n---\nGo.\n"


def test_it_lists_what_goes_and_the_backup_brings_it_back(home):
    home.allow("claude-code", "git-metadata", "skills")
    home.claude("always use uv, never pip", "don't mock the database in tests")
    home.write(".claude/skills/ship/SKILL.md", SKILL)
    home.learn()
    setup = (["install", "--yes"], ["skills", "sync", "--yes"])
    for command in setup:
        home.cli(*command)
    rules, files = home.rules(), home.files()
    listed = home.cli("forget", "--all", fails=True).out
    assert "Your profile (1 file)" in listed and "~/.claude/settings.json" in listed
    assert "ship: stays in ~/.claude/skills; goes from ~/.agents/skills" in listed
    said = home.cli("forget", "--all", "--yes", "--backup", "saved.tar.gz").out
    assert not home.paths.state.exists()
    assert (home / "saved.tar.gz").stat().st_mode & 0o777 == 0o600
    (restoring,) = (line for line in said.splitlines() if "tar -x" in line)
    subprocess.run(restoring, shell=True, check=True, env={"PATH": "/usr/bin:/bin"})
    (home / "saved.tar.gz").unlink()
    for command in setup:
        home.cli(*command)
    assert (home.rules(), home.files()) == (rules, files)


@pytest.mark.parametrize(
    ("file", "reason"),
    [("state/a.tgz", "state folder"), ("taken", "exists"), ("missing/a.tgz", "backup failed")],
)
def test_nothing_is_deleted_if_the_backup_cannot_be_made(home, file, reason):
    home.cli("remember", "Answer briefly", "--global")
    home.write("taken", "mine")
    before = home.files()
    assert reason in home.cli("forget", "--all", "--yes", "--backup", file, fails=True).err
    assert (len(home.rules()), home.files()) == (1, before)


def test_a_backup_is_offered_whatever_is_damaged_and_yes_alone_makes_none(home):
    home.cli("remember", "Answer briefly", "--global")
    home.cli("forget", "--all", "--yes")
    assert not list(home.path.glob("*.tar.gz"))
    home.cli("remember", "Answer briefly", "--global")
    home.write("state/config.toml", "[sources")
    home.write("state/shadowclone.db", "damaged" * 100)
    converse(["forget", "--all"], ("[Y/n]", "\n"), ("[y/N]", "y\n"))
    assert not home.paths.state.exists()
    with tarfile.open(*home.path.glob("shadowclone-backup-*.tar.gz")) as archive:
        assert b"Answer briefly" in archive.extractfile("profile/global.md").read()
        assert archive.extractfile("shadowclone.db").read() == b"damaged" * 100
