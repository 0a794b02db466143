"""A state folder as the first release left it, from an invented history with secrets it missed."""

import pytest

from shadowclone.admin.rescreen import run
from shadowclone.core.redact.secrets import PLACEHOLDER
from shadowclone.deliver.hooks import detach
from shadowclone.deliver.hooks.main import run_hook
from tests.admin.test_mcp import call
from tests.released import restore

COPY = ".gemini/GEMINI.md"


def key(number):
    return f"c0ffee{number}" * 5 + "c0ffe"


USERS_OWN = key(5)
MISSED = [*map(key, (1, 2, 3, 4, 6, 7, 8)), "walnut"]
SIGN = f"From now on always sign releases everywhere with {PLACEHOLDER}"
ACTIVE = {
    "Always use uv, never pip",
    "Never force push",
    "Answer briefly",
    "Always seed the fixtures from the staging dump",
    f"Pin the vendored parser at {USERS_OWN}",
    f"Never run `purge {PLACEHOLDER}` on shared machines",
    SIGN,
}


@pytest.fixture(autouse=True)
def released(home):
    restore(home, "release-0001-secrets")
    home.write("state/report.html", f"<h3>Always deploy the widgets with {key(1)}</h3>")
    assert left(home) == MISSED


def left(home):
    kept = home.stored() + (home / COPY).read_bytes()
    return [secret for secret in MISSED if secret.encode() in kept]


def active(home):
    return {rule["text"] for rule in home.rules("active")}


@pytest.mark.parametrize(
    "command", ["rules --all", "history", "profile", "guard", "skills pending", "runs"]
)
def test_whichever_command_comes_first_shows_and_leaves_no_secret(home, command):
    result = home.cli(*command.split())
    assert not any(secret in result.out + result.err for secret in MISSED)
    assert left(home) == []


def test_the_user_is_told_once_and_keeps_their_words_and_decisions(home):
    told = home.cli("rules").err
    assert told.endswith(home.cli("doctor", "--json").err)
    assert "missed what seems to be a secret" in told and "Your file is unchanged" in told
    assert home.cli("rules").err == ""
    assert active(home) == ACTIVE
    assert USERS_OWN in (home.paths.profile / "global.md").read_text()
    assert [rule["text"] for rule in home.rules("rejected")] == [
        f"Never call the billing sandbox with {PLACEHOLDER}"
    ]
    guards = {each["text"]: each["state"] for each in home.cli("guard", "--json").json}
    assert guards[SIGN] == "block"
    assert "git show" in next(home.paths.traces.iterdir()).read_text()
    home.learn()
    assert active(home) >= ACTIVE and left(home) == []


def test_undoing_it_brings_back_the_rules_and_no_secret(home):
    number = home.cli("rules").err.partition("history ")[2].split()[0]
    home.cli("undo", number)
    assert active(home) >= {*ACTIVE, f"Always deploy the widgets with {PLACEHOLDER}"}
    assert left(home) == []


def test_a_hook_that_comes_first_delivers_no_secret_and_starts_the_rest(home, monkeypatch):
    started = []
    monkeypatch.setattr(detach, "start_detached", lambda _, *command: started.append(command))
    monkeypatch.setattr(
        "shadowclone.deliver.hooks.main._read_payload", lambda _: {"cwd": str(home.path)}
    )
    reply = run_hook(["session-start", "--agent", "codex"])
    assert SIGN in reply and "c0ffee" not in reply
    home.cli(*started.pop())
    assert left(home) == []
    reply = run_hook(["session-start", "--agent", "codex"])
    assert "warning about a secret" in reply and "c0ffee" not in reply and not started
    assert "missed what seems to be a secret" in home.cli("rules").err


def test_a_doctor_that_comes_first_leaves_the_hook_as_careful(home, monkeypatch):
    started = []
    monkeypatch.setattr(detach, "start_detached", lambda _, *command: started.append(command))
    monkeypatch.setattr(
        "shadowclone.deliver.hooks.main._read_payload", lambda _: {"cwd": str(home.path)}
    )
    home.cli("doctor")
    assert "c0ffee" not in run_hook(["session-start", "--agent", "codex"])
    home.cli(*started.pop())
    assert left(home) == []


def test_mcp_that_comes_first_gives_no_secret(home):
    ((_, guidance),) = call(home.path, ("get_guidance", {}))
    assert SIGN in guidance and "c0ffee" not in guidance
    assert left(home) == []


def test_one_that_is_cut_off_is_finished_by_the_next_command(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(run, "purge_revisions", None)
        home.cli("rules", fails="badly")
    assert "missed what seems to be a secret" in home.cli("rules").err
    assert active(home) == ACTIVE and left(home) == []


def test_a_broken_profile_only_puts_it_off(home):
    stray = home.write("state/profile/stray.md", "- Use tabs\n")
    home.cli("history")
    assert "stands for no scope" in home.cli("rules", fails=True).err
    stray.unlink()
    assert active(home) == ACTIVE and left(home) == []


def test_an_edit_that_no_command_has_seen_is_the_users_own(home):
    file = home.paths.profile / "folders/code/api.md"
    file.write_text(file.read_text().replace("deploy the widgets", "ship the widgets"))
    assert f"Always ship the widgets with {key(1)}" in active(home)
    assert key(1) in file.read_text()


def test_the_guard_of_a_rule_that_the_release_forgot_goes_too(home):
    guards = home.paths.old_guards.read_text()
    home.paths.old_guards.write_text(
        guards.replace("0841604b", "00000000").replace("gpg", "osprey")
    )
    home.cli("rules")
    assert b"osprey" not in home.stored()


def test_a_secret_leaves_the_history_of_guards_that_are_linked_from_elsewhere(home):
    real = home.write("dotfiles/my-guards", home.paths.old_guards.read_text())
    home.paths.old_guards.unlink()
    home.paths.old_guards.symlink_to(real)
    home.cli("rules")
    assert left(home) == []
