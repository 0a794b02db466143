import os
import sys

import pytest

from shadowclone.core.errors import UserError
from shadowclone.core.revisions.plan import Plan

KILLED_MIDWAY = """
import os
from pathlib import Path
from shadowclone.core.revisions import writer
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.config.paths import Paths
from shadowclone.agents import known_names
from shadowclone.core.workspace import Workspace

write = writer.replace_file
writer.replace_file = lambda path, *rest: os._exit(9) if path.name == "c" else write(path, *rest)
plan = Plan("Three files")
for name in ("a", "new/b", "c"):
    plan.edit(Path(name), lambda before: b"after")
with Workspace(Paths(os.environ), known_names).changing() as changing:
    changing.apply(plan)
"""


def planned(*paths):
    plan = Plan("Test")
    for path in paths:
        plan.edit(path, lambda before: b"after")
    return plan


def apply(home, plan):
    with home.workspace() as workspace, workspace.changing() as writer:
        return writer.apply(plan)


def test_a_link_is_written_through_and_the_mode_kept(home):
    target = home.write("dotfiles/settings", "before")
    target.chmod(0o640)
    (home / "link").symlink_to(target)
    apply(home, planned(home / "link"))
    assert (home / "link").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("after", 0o640)


def test_an_edit_made_after_planning_is_never_overwritten(home):
    first, second = home.write("a", "before"), home.write("b", "before")
    plan = planned(first, second)
    second.write_text("mine")
    with pytest.raises(UserError, match="changed just now"):
        apply(home, plan)
    assert (first.read_text(), second.read_text()) == ("before", "mine")


def test_a_plan_that_fails_midway_is_rolled_back(home):
    first = home.write("a", "before")
    home.write("file", "no folder")
    with pytest.raises(UserError, match="Cannot write"):
        apply(home, planned(first, home / "new/b", home / "file/c"))
    assert first.read_text() == "before"
    assert not (home / "new").exists()


def test_a_plan_that_is_killed_midway_is_rolled_back_by_the_next_command(home):
    first = home.write("a", "before")
    assert home.spawn("-c", KILLED_MIDWAY, command=[sys.executable]).wait() == 9
    assert first.read_text() == "after"
    home.cli("rules")
    assert first.read_text() == "before"
    assert sorted(os.listdir(home.path)) == ["a", "state"]
