import shutil

import pytest

from shadowclone.core.scope.names import from_remote

RULE = "always use uv, never pip"


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:acme/api.git",
        "https://github.com/Acme/API",
        "ssh://git@ssh.github.com:443/acme/api.git",
        "https://me:p/a@ss@github.com/acme/api.git/",
    ],
)
def test_every_spelling_of_a_remote_is_one_repository(url):
    assert from_remote(url) == "github.com/acme/api"


@pytest.mark.parametrize("url", ["/srv/git/api.git", "file:///srv/api", "../api", "C:/code/api"])
def test_a_path_is_no_remote(url):
    assert from_remote(url) is None


def scopes(home):
    home.learn()
    return [rule["scope"] for rule in home.rules()]


@pytest.mark.parametrize("removal", ["none", "rm", "git"])
def test_a_worktree_finds_its_repository_even_once_deleted(home, removal):
    repo, tree = home.repo(), home / "code/acme/api-fix"
    home.git(repo, "commit", "--allow-empty", "-m", "Start")
    home.git(repo, "worktree", "add", "-b", "fix-login", tree)
    home.claude(RULE, cwd=tree / "src", gitBranch="fix-login")
    if removal == "rm":
        shutil.rmtree(tree)
    elif removal == "git":
        home.git(repo, "worktree", "remove", tree)
    assert scopes(home) == ["github.com/acme/api"]


def test_a_deleted_folder_with_no_trace_is_never_guessed(home):
    home.repo()
    home.claude(RULE, cwd=home / "code/acme/other", gitBranch="main")
    assert scopes(home) == [f"local:{home.path}/code/acme/other"]


def test_without_git_metadata_a_rule_stays_in_its_folder(home):
    home.allow("claude-code")
    home.claude(RULE)
    assert scopes(home) == [f"local:{home.repo()}"]
    assert b"github.com" not in home.stored()
    assert "uv" in home.guidance()
    home.cli("sources", "enable", "git-metadata")
    assert scopes(home) == ["github.com/acme/api"]


def test_one_owners_rule_never_compiles_for_another(home):
    home.claude(RULE, cwd=home.repo("acme/api"))
    home.claude(RULE, cwd=home.repo("acme/web"))
    assert scopes(home) == ["github.com/acme"]
    assert "uv" in home.guidance(home.repo("acme/new"))
    assert "uv" not in home.guidance(home.repo("acme-corp/api"))
    assert "uv" not in home.guidance(home.repo("acme/api/vendor", "git@github.com:globex/x"))


def test_a_rule_said_in_the_home_folder_reaches_no_repository(home):
    home.claude(RULE, cwd=home.path)
    home.learn()
    assert "uv" in home.guidance(home.path)
    assert "uv" not in home.guidance()
