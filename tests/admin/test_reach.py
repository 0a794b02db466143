import shlex
import shutil

import pytest

from shadowclone.admin.reach.scopes import is_scope_seen, unreached_scopes, unseen_scope_warning
from shadowclone.transcripts.index.folder_notes import folder_notes, note_folder


def remember(home, folder):
    home.cli("remember", "--repo", folder, "Use tabs")
    with home.workspace() as workspace:
        note_folder(workspace, folder)


def learn(home, folder):
    home.claude("from now on, always use tabs", cwd=folder)
    home.learn()


def warnings(home):
    return [c for c in home.cli("doctor", "--json").json["checks"] if c["check"] == "scopes"]


def mend(home):
    (warning,) = warnings(home)
    home.cli(*shlex.split(warning["fix"])[1:])
    assert warnings(home) == []


@pytest.mark.parametrize(
    ("make", "name"), [(remember, "w/journal"), (learn, "w/notes-2027"), (learn, "x/notes")]
)
def test_the_rules_of_a_renamed_folder_are_offered_the_new_one(home, make, name):
    home.allow()
    folder = home.write("w/notes/todo.txt", "").parent
    make(home, folder)
    assert warnings(home) == []
    folder.parent.rename(home / "x") if name == "x/notes" else folder.rename(home / name)
    assert "tabs" not in home.guidance(home / name)
    mend(home)
    assert "tabs" in home.guidance(home / name)


def test_no_scope_is_guessed_for_a_deleted_folder(home):
    home.write("w/other/todo.txt", "")
    remember(home, home.write("w/notes/todo.txt", "").parent)
    shutil.rmtree(home / "w/notes")
    assert warnings(home)[0]["fix"].endswith(" SCOPE")


@pytest.mark.parametrize("make", [remember, learn])
@pytest.mark.parametrize("remote", ["acme/core", "newco/api", None])
def test_the_rules_of_a_changed_remote_are_offered_the_new_one(home, make, remote):
    home.allow()
    make(home, home.repo())
    assert warnings(home) == []
    change = ["set-url", "origin", f"git@github.com:{remote}.git"]
    home.git(home.repo(), "remote", *(change if remote else ["remove", "origin"]))
    assert "tabs" not in home.guidance()
    mend(home)
    assert "tabs" in home.guidance()


def test_an_owners_rules_follow_its_new_name(home):
    home.allow()
    learn(home, home.repo())
    home.cli("rules", "move", home.rules()[0]["id"], "owner")
    home.git(home.repo(), "remote", "set-url", "origin", "git@github.com:newco/api.git")
    assert warnings(home)[0]["fix"].endswith(" github.com/newco")


def test_a_repository_that_is_not_cloned_or_has_another_clone_is_no_fault(home):
    home.allow()
    learn(home, home.repo("acme/web"))
    shutil.rmtree(home.repo("acme/web"))
    learn(home, home.repo())
    learn(home, home.repo("second", "git@github.com:acme/api.git"))
    home.git(home.repo(), "remote", "set-url", "origin", "git@github.com:newco/api.git")
    home.write("state/profile/remotes/github.com/far/away.md", "- Use uv\n")
    assert warnings(home) == []


def test_a_repositorys_rules_reach_nothing_without_git_metadata(home):
    home.write("state/profile/remotes/github.com/acme/api.md", "- Use uv\n")
    assert warnings(home)[0]["fix"] == "shadowclone sources enable git-metadata"


def test_the_rules_of_an_unknown_folder_are_named(home):
    home.write("state/profile/folders/unknown-folder/cursor/1.md", "- Use uv\n")
    assert "named no folder" in warnings(home)[0]["detail"]


@pytest.mark.parametrize(
    "command",
    [
        ("sources", "disable", "git-metadata"),
        ("sources", "exclude", "github.com/acme"),
        ("forget", "--repo", "github.com/acme/api", "--yes"),
    ],
)
def test_a_noted_folder_goes_with_consent(home, command):
    home.allow()
    remember(home, home.repo())
    home.cli(*command)
    with home.workspace() as workspace, workspace.database.read() as session:
        assert folder_notes(session) == []


def test_the_usual_check_starts_no_process(home, monkeypatch):
    home.allow()
    learn(home, home.repo())
    home.cli("sources", "exclude", "github.com/client")
    monkeypatch.setattr("subprocess.Popen", None)
    with home.workspace() as workspace:
        assert unreached_scopes(workspace) == []


def test_a_scope_never_seen_gets_a_close_spelling(home):
    home.allow()
    learn(home, home.repo())
    with home.workspace() as workspace:
        seen = ("global", "github.com/acme", "github.com/acme/api", f"local:{home.path}/code")
        assert all(is_scope_seen(workspace, scope) for scope in seen)
        assert "mean github.com/acme/api?" in unseen_scope_warning(workspace, "github.com/amce/api")
        assert "mean" not in unseen_scope_warning(workspace, "github.com/other/thing")
