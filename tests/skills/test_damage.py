"""Edits that break a skill, and what editors leave beside one."""

import os

import pytest

from tests.skills.conftest import CLAUDE, LIBRARY, LINES, SHARED, replace_in, skill_text, sync

TEXT = skill_text()
MARKED = "<<<<<<< HEAD\nMine\n=======\nYours\n>>>>>>> main\n"
BROKEN = {
    "is empty": b"",
    "is empty,": b" \r\n",
    "is saved as UTF-16": TEXT.encode("utf-16"),
    "is not UTF-8": (TEXT + "café\n").encode("latin-1"),
    "is not UTF-8 text": bytes(len(TEXT)),
    "has conflict markers": (TEXT + MARKED).replace("\n", "\r\n").encode(),
    "does not start with front matter": LINES.encode(),
    "not valid YAML on line 3": TEXT.replace("Ships a", "Ships: a").encode(),
    "has no description": TEXT.replace("description", "descripton").encode(),
    "gives a field twice": skill_text(fields="name: ship\n").encode(),
    "has nothing after its front matter": skill_text(body="").encode(),
    "is cut short": TEXT[:-30].encode(),
    "is missing": None,
}


@pytest.mark.parametrize("cause", BROKEN)
def test_an_edit_that_breaks_a_skill_is_held_until_it_is_restored(home, ship, cause):
    for file in (ship[0], ship[1], home / LIBRARY / "ship/SKILL.md"):
        file.unlink() if BROKEN[cause] is None else file.write_bytes(BROKEN[cause])
        before = home.files()
        result = sync(home, fails=True)
        assert cause in result.err and str(file) in result.err
        assert "in step" not in result.out
        assert home.files() == before
        assert home.cli("skills", "--json").json["held"] == ["ship"]
        home.cli("skills", "restore", "ship")
        assert file.read_text() == TEXT


def test_a_held_skill_stops_no_other_and_goes_ahead_once_mended(home, ship):
    home.write(f"{CLAUDE}/other/SKILL.md", skill_text("other"))
    ship[1].write_text(TEXT + MARKED)
    replace_in(ship[0], "Step 1 ", "First ")
    sync(home, fails=True)
    assert (home / SHARED / "other/SKILL.md").exists()
    assert ship[2].read_text() == TEXT
    ship[1].write_text(TEXT + "Mine\n")
    sync(home)
    assert ship[2].read_text() == TEXT.replace("Step 1 ", "First ") + "Mine\n"


def test_two_sound_edits_that_merge_into_a_broken_skill_are_held(home, ship):
    replace_in(ship[0], "name: ship\n", "license: MIT\nname: ship\n")
    replace_in(ship[1], "release.\n", "release.\nlicense: ISC\n")
    before = home.files()
    assert "gives a field twice" in sync(home, fails=True).err
    assert home.files() == before


def test_an_emptied_script_is_held_until_the_user_says_it_is_meant(home, ship):
    script = home.write(f"{CLAUDE}/ship/go.sh", "exit 0\n")
    sync(home)
    (ship[1].parent / "go.sh").write_text("")
    assert "skills resolve ship --keep" in sync(home, fails=True).err
    assert script.read_text() == "exit 0\n"
    home.cli("skills", "resolve", "ship", "--keep", ship[1].parent)
    assert script.read_text() == ""


@pytest.mark.parametrize(
    "text", [f"{TEXT}```\n{MARKED}```\n", f"{TEXT}Title\n=======\n", skill_text(body="Short.")]
)
def test_an_edit_that_only_looks_broken_spreads(home, ship, text):
    ship[1].write_text(text)
    sync(home)
    assert ship[0].read_text() == text


def test_an_edit_spreads_without_the_byte_order_mark_that_its_editor_added(home, ship):
    ship[1].write_text(TEXT + "More.\n", "utf-8-sig")
    sync(home)
    assert [file.read_text() for file in ship] == [TEXT + "More.\n"] * 3


def test_a_schedule_spreads_no_broken_edit(home, ship):
    home.cli("sources", "disable", "claude-code")
    home.cli("unattended", "enable", "--skills", "--yes")
    ship[1].write_text("")
    home.cli("schedule", "run", fails=True)
    assert (ship[0].read_text(), ship[2].read_text()) == (TEXT, TEXT)


@pytest.mark.parametrize("broken", [0, 1])
def test_forgetting_keeps_a_sound_copy_beside_a_broken_one(home, ship, broken):
    ship[broken].write_text("")
    home.cli("forget", "--all", "--yes")
    assert ship[1 - broken].read_text() == TEXT


def test_litter_is_never_synced_and_never_blocks(home, ship):
    names = (
        *("#SKILL.md#", "SKILL.md~", ".SKILL.md.swo", "4913", "SKILL.md.orig", "._SKILL.md"),
        *("SKILL.md___jb_tmp___", "Thumbs.db", ".idea/workspace.xml", "SKILL copy.md"),
        *("SKILL.sync-conflict-20260101-1-A.md", "SKILL (Jo's conflicted copy 2026-01-01).md"),
    )
    litter = [home.write(ship[1].parent / name, "Litter") for name in names]
    (lock := ship[0].parent / ".#SKILL.md").symlink_to("jo@host.1")
    home.write(ship[0].parent / "skill tree.md", "Wanted")
    sync(home)
    assert sorted(os.listdir(ship[2].parent)) == ["SKILL.md", "skill tree.md"]
    lock.unlink()
    replace_in(ship[0], "Step 1 ", "First ")
    sync(home, "--no-deletions")
    assert "First" in ship[2].read_text()
    assert all(file.exists() for file in litter)


def test_a_link_that_leads_nowhere_replaces_no_file(home, ship):
    own = home.write(ship[0].parent / "go.sh", "echo go\n")
    sync(home)
    (ours := ship[1].parent / "go.sh").unlink()
    ours.symlink_to(home / "nowhere")
    assert "leads nowhere" in sync(home, fails=True).err
    assert own.read_text() == "echo go\n"


def test_a_text_that_has_lost_all_but_its_heading_is_held(home, ship):
    ship[0].write_text(skill_text(body="# Ship\n\nTag it.\n"))
    sync(home)
    ship[1].write_text(skill_text(body="# Ship\n"))
    sync(home, fails=True)
    assert "Tag it" in ship[0].read_text()
