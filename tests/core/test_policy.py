import os

import pytest

from shadowclone.core.config import policy


@pytest.fixture
def limit(home, monkeypatch):
    def write(text):
        monkeypatch.setenv("SHADOWCLONE_POLICY", str(home.write("policy.toml", text)))

    home.claude("always use uv, never pip")
    home.codex("always use tabs", cwd=home.repo("globex/api"))
    return write


@pytest.mark.parametrize(
    "text", ['sources = ["codex", "git-metadata"]', 'blocked = ["github.com/acme"]']
)
def test_it_narrows_what_was_allowed_already(home, limit, text):
    home.learn()
    limit(text)
    assert home.active() == {("github.com/globex/api", "Always use tabs")}
    assert "policy.toml sets" in home.cli("doctor").out


def test_it_grants_nothing(home, limit):
    limit('sources = ["codex"]\nunattended = true')
    assert "No source" in home.cli("learn", fails=True).err


def test_a_blocked_owner_cannot_be_read_by_switching_off_remotes(home, limit):
    limit('blocked = ["github.com/acme"]\nsources = ["claude-code"]')
    home.claude("always use uv, never pip")
    home.claude("go on", cwd=home.repo("globex/web"))
    home.allow("claude-code")
    home.learn()
    assert home.typed() == ["go on"]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("distill = false", "learn --deep --yes"),
        ('engines = ["claude"]', "learn --deep --yes"),
        ("sources = []", "sources enable codex"),
        ("unattended = false", "unattended enable --yes"),
        ("unattended = false", "schedule install --yes"),
        ("[oops", "learn"),
        ("distil = false", "learn --deep --yes"),
    ],
)
def test_what_it_forbids_or_leaves_unclear_is_refused(home, model, limit, text, command):
    limit(text)
    assert "policy.toml" in home.cli(*command.split(), fails=True).err
    assert model.prompts == []


def test_the_local_engine_cannot_be_pointed_elsewhere(home, model, limit, monkeypatch):
    limit('engines = ["local"]')
    monkeypatch.setenv("SHADOWCLONE_LOCAL__URL", "https://model.invalid/v1")
    assert "does not allow" in home.cli("learn", "--deep", "--dry-run", fails=True).err


def test_a_system_policy_that_others_can_write_fails_closed(home):
    home.allow()
    home.write(policy.SYSTEM_FILE, "").chmod(0o666 if os.geteuid() == 0 else 0o644)
    assert "cannot be trusted" in home.cli("learn", fails=True).err
    assert not home.cli("doctor", "--json", fails=True).json["ok"]
