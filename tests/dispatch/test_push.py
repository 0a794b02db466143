"""A push publishes nothing of the user's unasked, and goes through their hook."""

import pytest

from tests.dispatch.project import configure, pushed
from tests.dispatch.test_run import ALL, outcomes, run


@pytest.fixture(autouse=True)
def allowed(home, agent):
    configure(home, actions=ALL)


def commit(home, subject, folder=None):
    home.git(folder or home.repo(), "commit", "--allow-empty", "--only", "-m", subject)


def hook(home, body, folder=".git/hooks"):
    home.write(home.repo() / folder / "pre-push", f"#!/bin/sh\n{body}\n").chmod(0o755)


def test_commits_of_the_users_are_listed_and_yes_does_not_publish_them(home):
    commit(home, "Private notes")
    home.program("gh", f"touch {home.path}/opened")
    result = run(home, "--pull-request", fails=True)
    assert "Private notes" in result.err and "First" not in result.err
    assert outcomes(result.json)[:2] == [("commit", "done"), ("push", "refused")]
    key = result.json["id"]
    home.cli("runs", "resume", key)
    for action in ("push", "pull-request"):
        assert "--publish-my-commits" in home.cli("runs", action, key, "--yes", fails=True).err
    assert "--yes" in home.cli("runs", "push", key, "--publish-my-commits", fails=True).err
    assert (pushed(home), (home / "opened").exists()) == ([], False)
    home.cli("runs", "pull-request", key, "--yes", "--publish-my-commits")
    assert (pushed(home), (home / "opened").exists()) == ([f"shadowclone/{key}"], True)


@pytest.mark.parametrize("agrees", [False, True])
def test_at_a_terminal_that_is_asked_despite_yes(home, monkeypatch, agrees):
    commit(home, "Private notes")
    monkeypatch.setattr("shadowclone.cli.terminal.is_interactive", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: agrees)
    assert "Private notes" in run(home, "--push", fails=not agrees).err
    assert bool(pushed(home)) == agrees


def test_a_commit_that_was_taken_off_the_remote_counts_whatever_the_tracking_branch_says(home):
    commit(home, "Leaked a key")
    home.git(home.repo(), "push", "-q", "origin", "main")
    home.git(home / "remote.git", "update-ref", "refs/heads/main", "main~")
    assert "Leaked a key" in run(home, "--push", fails=True).err
    assert pushed(home) == []


def test_commits_that_others_have_built_on_since_the_last_fetch_are_not_asked_about(home):
    home.git(home.path, "clone", "-q", "-b", "main", "remote.git", "theirs")
    commit(home, "Later", home / "theirs")
    home.git(home / "theirs", "push", "-q")
    assert outcomes(run(home, "--push").json) == [("commit", "done"), ("push", "done")]


@pytest.mark.parametrize("folder", [".git/hooks", ".husky"])
def test_the_users_hook_sees_the_push_in_their_checkout_and_can_refuse_it(home, folder):
    if folder == ".husky":
        home.git(home.repo(), "config", "core.hooksPath", folder)
    hook(home, f"(pwd; cat) > {home.path}/seen; echo Not on a Friday; exit 1", folder)
    receipt = run(home, "--push", fails=True).json
    assert (outcomes(receipt)[-1], pushed(home)) == (("push", "failed"), [])
    assert "Not on a Friday" in receipt["actions"][-1]["detail"]
    branch = f"shadowclone/{receipt['id']}"
    assert (home / "seen").read_text().split()[:2] == [str(home.repo()), f"refs/heads/{branch}"]
    hook(home, "exit 0", folder)
    home.cli("runs", "push", receipt["id"], "--yes")
    assert pushed(home) == [branch]


def test_a_hook_is_never_run_on_a_checkout_of_the_agents_work(home):
    key = run(home, "--commit").json["id"]
    home.git(home.repo(), "checkout", "-qf", f"shadowclone/{key}")
    hook(home, f"touch {home.path}/ran")
    assert "push by hand" in home.cli("runs", "push", key, "--yes", fails=True).err
    assert (pushed(home), (home / "ran").exists()) == ([], False)
