"""The state that release 0.1 left, having synced three skills that each had a `.env`.

In `ship` the key was changed once, and Emacs's lock and backup were synced. In `lost` the user
deleted their own `.env`. Of `gone` they deleted our copy, and `sync --yes` deleted theirs.
"""

import os
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.released import files_of, restore_database
from tests.skills.conftest import CLAUDE, LIBRARY, SHARED, holders, places, sync

FIXTURE = "release-0001-skills"
KEY = "KEY=PLACEHOLDER"


@pytest.fixture(autouse=True)
def released(home):
    for name, (digits, content) in files_of(home, FIXTURE).items():
        if stat.S_ISLNK(mode := int(digits, 8)):
            (home / name).symlink_to(content)
        else:
            (home / name).mkdir(exist_ok=True) if content is None else home.write(name, content)
            (home / name).chmod(stat.S_IMODE(mode))
    restore_database(home, FIXTURE)
    home.git(home / "dotfiles", "init", "-q")


def last_ones(home):
    return [home / CLAUDE / "gone/.env", home / CLAUDE / "ship/.env", home / LIBRARY / "lost/.env"]


def key_of_our_copy(home):
    return subprocess.check_output(
        [home / SHARED / "ship/go.sh"], text=True, env={"PATH": os.defpath}
    )


def test_a_sync_leaves_one_of_each_credential_and_none_of_our_litter(home):
    home.git(home / "dotfiles", "add", ".")
    given = home.write(home.paths.runs / "one/given/skills/ship/.env", KEY)
    result = sync(home, "--no-deletions")
    assert "2 skills in step" in result.out
    assert "Git still holds it" in result.err
    assert not given.exists()
    assert holders(home, KEY) == last_ones(home)
    assert key_of_our_copy(home) == "PLACEHOLDERshipagain\n"
    assert sorted(os.listdir(home / SHARED / "ship")) == [".env", "SKILL.md", "go.sh"]
    assert stat.S_IMODE((home / SHARED / "ship").stat().st_mode) == 0o700
    assert (home / CLAUDE / "ship/SKILL.md~").exists()
    home.cli("doctor")
    assert sync(home).err == ""


def test_our_copy_works_although_the_sync_is_not_approved(home):
    assert "Removed our copy" in home.cli("skills", "sync", fails=True).err
    assert holders(home, KEY) == last_ones(home)
    assert key_of_our_copy(home) == "PLACEHOLDERshipagain\n"


def test_the_old_revisions_can_still_be_undone_and_bring_no_credential_back(home):
    sync(home)
    before = holders(home, KEY)
    home.cli("undo")
    home.cli("undo")
    assert CLAUDE in places(home, "gone")
    assert holders(home, KEY) == before


def test_any_command_cleans_up_even_without_consent_to_skills(home):
    home.paths.config.write_text("")
    home.cli("history")
    assert holders(home, KEY) == last_ones(home)


def test_a_schedule_cleans_up_too(home):
    home.git(home / "dotfiles", "add", ".")
    assert "yet to be searched" in home.cli("doctor").out
    home.cli("unattended", "enable", "--skills", "--yes")
    home.cli("schedule", "run")
    assert "Git still holds it" in home.cli("rules").err
    assert holders(home, KEY) == last_ones(home)
    assert key_of_our_copy(home) == "PLACEHOLDERshipagain\n"


def test_forgetting_leaves_one_of_each_credential(home):
    home.git(home / "dotfiles", "add", ".")
    assert "Git still holds it" in home.cli("forget", "--all", "--yes").err
    assert [file.parent.name for file in holders(home, KEY)] == ["gone", "ship", "lost"]
    assert not os.path.lexists(home / SHARED / "ship")


def spread_by_the_release(home, content):
    """Record, as it did, that a sync put our copy's `content` in place of the user's key."""
    own, record = home / CLAUDE / "ship/.env", home.paths.skill_records / "ship.json"
    with closing(sqlite3.connect(home.paths.database)) as database, database:
        (number,) = database.execute("SELECT max(id) FROM revisions").fetchone()
        database.executemany(
            "INSERT INTO revision_files (revision_id, path, before, after, mode, old_mode,"
            " new_folders)"
            " VALUES (?, ?, ?, ?, 33152, 33152, 0)",
            [
                (number, str(own), b"KEY=THEONLYONE\n", content),
                (number, str(record), record.read_bytes(), record.read_bytes()),
            ],
        )
    own.write_bytes(content)


def test_a_key_that_a_sync_overwrote_is_handed_back_before_history_loses_it(home):
    spread_by_the_release(home, b"")
    told = sync(home).err
    (saved,) = holders(home, "THEONLYONE")
    assert home.paths.shorten(saved) in told
    assert saved.is_relative_to(home / "shadowclone-keys")
    assert (saved.stat().st_mode | saved.parent.stat().st_mode) & 0o077 == 0


def test_the_users_own_copy_keeps_a_key_that_they_first_put_in_ours(home):
    own, ours = (str((home / shelf / "ship/.env").resolve()) for shelf in (CLAUDE, SHARED))
    with closing(sqlite3.connect(home.paths.database)) as database, database:
        database.execute("UPDATE revision_files SET path = ? WHERE path = ?", (own, ours))
    sync(home)
    assert Path(own) in holders(home, KEY)
