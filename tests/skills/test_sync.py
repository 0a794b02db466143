import os
import shutil

import pytest

from shadowclone.core.revisions import writer
from tests.skills.conftest import (
    CLAUDE,
    GEMINI,
    LIBRARY,
    SHARED,
    places,
    replace_in,
    skill_text,
    sync,
)


def test_nothing_is_read_without_consent_or_written_without_approval(home):
    home.write(f"{CLAUDE}/ship/SKILL.md", skill_text())
    assert "sources enable skills" in sync(home, fails=True).err
    home.allow("skills")
    assert "--yes" in home.cli("skills", "sync", fails=True).err
    assert "+name: ship" in home.cli("skills", "sync", "--dry-run").out
    assert places(home, "ship") == [CLAUDE]


def test_the_fewest_copies_are_written(home, ship):
    home.write(".codex/skills/own/SKILL.md", skill_text("own"))
    sync(home)
    assert places(home, "ship") == [SHARED, CLAUDE, GEMINI, LIBRARY]
    assert places(home, "own") == [CLAUDE, ".codex/skills", GEMINI, LIBRARY]
    shutil.copytree(ship[0].parent, home / ".codex/skills/ship")
    sync(home)
    assert SHARED not in places(home, "ship")


def test_edits_to_different_parts_merge_whatever_the_line_ends(home, ship):
    replace_in(ship[0], "Step 1 ", "First ")
    replace_in(ship[2], "Step 9 ", "Ninth ")
    replace_in(ship[2], "\n", "\r\n")
    sync(home)
    wanted = skill_text().replace("Step 1 ", "First ").replace("Step 9 ", "Ninth ")
    assert [file.read_text() for file in ship] == [wanted] * 3


def test_a_conflict_is_shown_loses_neither_side_and_can_be_resolved(home, ship):
    replace_in(ship[0], "Step 1 ", "Mine ")
    replace_in(ship[1], "Step 1 ", "Yours ")
    before = home.files()
    out = sync(home, fails=True).out
    assert "Mine of" in out and "Yours of" in out
    assert home.files() == before
    home.cli("skills", "resolve", "ship", "--keep", ship[1].parent)
    assert all("Yours" in file.read_text() for file in ship)
    home.cli("undo")
    assert home.files() == before


def test_an_old_copy_that_turns_up_overwrites_nothing(home, ship):
    home.write(".cursor/skills/ship/SKILL.md", skill_text(body="Old words.\n"))
    assert "Conflict" in sync(home, fails=True).out
    assert ship[0].read_text() == skill_text()


def test_scripts_run_bits_assets_links_and_unknown_fields_survive(home, ship):
    folder, copy = ship[0].parent, ship[1].parent
    before_all = home.files()
    ship[0].write_text(skill_text(fields="x-mine: [1,  2]  # why\n"))
    home.write(f"{CLAUDE}/ship/scripts/go.sh", "exit 0\n").chmod(0o755)
    home.write(f"{CLAUDE}/ship/logo.png", b"\x89PNG\0\xff\r\n")
    home.write(".claude/common.md", "Common")
    (folder / "inner").symlink_to("scripts/go.sh")
    (folder / "outer").symlink_to("../../common.md")
    before = home.files()
    sync(home)
    assert ship[1].read_bytes() == ship[0].read_bytes()
    assert (copy / "logo.png").read_bytes() == b"\x89PNG\0\xff\r\n"
    assert os.access(copy / "scripts/go.sh", os.X_OK)
    assert (os.readlink(copy / "inner"), (copy / "outer").read_text()) == (
        "scripts/go.sh",
        "Common",
    )
    assert os.readlink(folder / "outer") == "../../common.md"
    (copy / "scripts/go.sh").chmod(0o644)
    sync(home)
    assert not os.access(folder / "scripts/go.sh", os.X_OK)
    home.cli("undo")
    (copy / "scripts/go.sh").chmod(0o755)
    home.cli("undo")
    assert home.files() == before != before_all


def test_a_file_may_become_a_folder(home, ship):
    notes = home.write(f"{CLAUDE}/ship/notes", "one")
    sync(home)
    notes.unlink()
    home.write(f"{CLAUDE}/ship/notes/two.md", "two")
    before = home.files()
    sync(home)
    assert (ship[1].parent / "notes/two.md").read_text() == "two"
    home.cli("undo")
    assert home.files() == before


def test_a_linked_skill_is_written_through_and_its_target_never_deleted(home, ship):
    real = home.write("dotfiles/tidy/SKILL.md", skill_text("tidy"))
    (home / CLAUDE / "tidy").symlink_to(real.parent)
    sync(home)
    replace_in(home / SHARED / "tidy/SKILL.md", "Step 1 ", "First ")
    sync(home)
    assert "First" in real.read_text()
    home.cli("skills", "remove", "tidy", "--yes")
    assert places(home, "tidy") == ["dotfiles"]


@pytest.mark.parametrize("owner", ["plugin", "lock", "mark"])
def test_another_managers_skill_is_left_alone(home, ship, owner):
    fields = "metadata:\n  managed-by: other\n" * (owner == "mark")
    shelf = ".claude/plugins/cache/p/skills" if owner == "plugin" else SHARED
    theirs = home.write(f"{shelf}/theirs/SKILL.md", skill_text("theirs", fields=fields))
    if owner == "plugin":
        (home / SHARED / "theirs").symlink_to(theirs.parent)
    if owner == "lock":
        home.write(".agents/.skill-lock.json", '{"skills": {"theirs": {}}}')
    before = home.files()
    sync(home)
    assert home.files() == before


def test_a_faulty_skill_is_named_and_the_others_go_ahead(home, ship):
    home.write(f"{CLAUDE}/other/skill.md", skill_text("other"))
    replace_in(ship[0], "Step 1 ", "First ")
    assert "Rename it SKILL.md" in sync(home, fails=True).err
    assert "First" in ship[1].read_text()


def test_forgetting_leaves_the_latest_version_in_the_users_own_place(home, ship):
    replace_in(ship[1], "Step 1 ", "First ")
    home.write(f"{LIBRARY}/unsynced/SKILL.md", skill_text("unsynced"))
    linked = home.write(f"{LIBRARY}/linked/SKILL.md", skill_text("linked"))
    (home / CLAUDE / "linked").symlink_to(linked.parent)
    home.cli("forget", "--all", "--yes")
    assert [places(home, name) for name in ("ship", "unsynced", "linked")] == [[CLAUDE]] * 3
    assert "First" in ship[0].read_text()
    assert not (home / ".agents").exists()


def test_forgetting_keeps_every_side_of_a_conflict(home, ship):
    for file, word in ((ship[1], "Mine "), (home / LIBRARY / "ship/SKILL.md", "Yours ")):
        replace_in(file, "Step 1 ", word)
    home.cli("forget", "--all", "--yes")
    left = "".join(path.read_text() for path in home.path.rglob("SKILL.md"))
    assert "Mine" in left and "Yours" in left


def test_a_schedule_spreads_edits_and_no_deletion(home, ship):
    home.write(f"{CLAUDE}/other/SKILL.md", skill_text("other"))
    shutil.rmtree(ship[1].parent)
    home.cli("schedule", "run")
    assert places(home, "other") == [CLAUDE]
    home.cli("sources", "disable", "claude-code")
    home.cli("unattended", "enable", "--skills", "--yes")
    home.cli("schedule", "run")
    assert (len(places(home, "other")), len(places(home, "ship"))) == (4, 3)


def test_a_deleted_file_spreads_neither_on_leaving_nor_against_the_users_word(home, ship):
    notes = home.write(f"{CLAUDE}/ship/notes.md", "Mine")
    sync(home)
    for command in (("restore", "ship"), ("resolve", "ship", "--keep", "claude-code")):
        (spare := ship[1].parent / "notes.md").unlink()
        home.cli("skills", *command)
        assert spare.read_text() == "Mine"
    spare.unlink()
    home.cli("forget", "--all", "--yes")
    assert notes.read_text() == "Mine"


def test_leaving_spares_a_copy_that_another_manager_has_replaced(home, ship):
    ship[1].write_text(theirs := skill_text(body="Theirs\n", fields="managed-by: other\n"))
    home.cli("forget", "--all", "--yes")
    assert (ship[0].read_text(), ship[1].read_text()) == (skill_text(), theirs)


@pytest.mark.parametrize("shelf", [SHARED, LIBRARY])
@pytest.mark.parametrize("name", ["SKILL.md", "notes.md"])
def test_a_file_linked_to_another_copy_is_never_lost(home, ship, shelf, name):
    home.write(f"{CLAUDE}/ship/notes.md", "Mine")
    sync(home)
    text = (own := ship[0].parent / name).read_text()
    own.unlink()
    own.symlink_to(home / shelf / "ship" / name)
    sync(home, fails=name == "notes.md")
    home.cli("forget", "--all", "--yes")
    assert own.read_text() == text


def test_leaving_keeps_whatever_else_the_library_holds(home, ship):
    home.write(f"{LIBRARY}/ship/.git/HEAD", "Mine")
    home.cli("forget", "--all", "--yes")
    assert (home / "shadowclone-skills/ship/.git/HEAD").read_text() == "Mine"


def test_a_moved_copy_is_no_deletion_and_a_second_name_no_second_skill(home, ship):
    (home / ".codex/skills").mkdir(parents=True)
    ship[1].parent.rename(home / ".codex/skills/ship")
    (home / CLAUDE / "alias").symlink_to("ship")
    sync(home)
    assert places(home, "ship") == [CLAUDE, ".codex/skills", GEMINI, LIBRARY]
    assert not (home / LIBRARY / "alias").exists()


def test_a_link_to_dotfiles_is_not_replaced_without_a_word(home, ship):
    (link := ship[0].parent / "notes.md").symlink_to(home.write("dotfiles/notes.md", "Mine"))
    sync(home)
    (ship[1].parent / "notes.md").unlink()
    (ship[1].parent / "notes.md").write_text("Edited")
    assert "Conflict" in sync(home, fails=True).out
    assert link.is_symlink()


def test_a_skill_that_is_not_opted_in_may_quote_our_markers(home, ship):
    ship[0].write_text(
        text := skill_text(body="<!-- shadowclone begin -->\n<!-- shadowclone end -->\n")
    )
    sync(home)
    assert [file.read_text() for file in ship] == [text] * 3


def test_a_sync_that_dies_at_any_write_is_rolled_back(home, ship, monkeypatch):
    (ship[0].parent / "link").symlink_to("SKILL.md")
    home.write(f"{CLAUDE}/ship/go.sh", "exit 0").chmod(0o755)
    replace_in(ship[1], "Step 1 ", "First ")
    before, write = home.files(), writer._write
    for survived in range(12):
        budget = iter([write] * survived)
        with monkeypatch.context() as patch:
            patch.setattr(writer, "_write", lambda file, left=budget: next(left)(file))
            sync(home, fails="badly")
        assert home.files() == before
    sync(home)
    assert all("First" in file.read_text() for file in ship)


@pytest.mark.parametrize(
    ("agents", "variable", "copies"),
    [
        (["opencode", "pi", "gemini-cli", "copilot-cli"], "", [SHARED]),
        (["claude-code", "opencode"], "", [CLAUDE]),
        (["cursor", "codex"], "", [SHARED]),
        (["copilot-cli", "pi"], "COPILOT_HOME", [SHARED, "moved/skills"]),
        (["gemini-cli"], "GEMINI_CLI_HOME", ["moved/.gemini/skills"]),
    ],
)
def test_the_fewest_copies_reach_the_chosen_agents(home, monkeypatch, agents, variable, copies):
    home.allow("skills")
    monkeypatch.setenv(variable or "UNUSED", str(home / "moved"))
    with home.paths.config.open("a") as config:
        config.write(f"[skills]\nagents = {agents}\n")
    home.write(f"{LIBRARY}/ship/SKILL.md", skill_text())
    sync(home)
    assert places(home, "ship") == [*copies, LIBRARY]


def test_gemini_cli_alone_gets_no_copy_for_antigravity(home):
    home.allow("skills")
    home.write(".gemini/skills/ship/SKILL.md", skill_text())
    sync(home)
    assert places(home, "ship") == [SHARED, CLAUDE, ".gemini/skills", LIBRARY]
