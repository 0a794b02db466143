"""The first release widened these rules to `gitlab.com/agency` and `github.com/me`."""

from shadowclone.deliver.hooks.main import run_hook
from tests.released import restore

ONE, TWO = "gitlab.com/agency/one", "gitlab.com/agency/two"
PLACED = {
    "Never edit vendor/ by hand",  # Moved.
    "Never restart the job queue",  # Edited in that scope's file.
    "Answer briefly",  # Declared.
}
OF_BOTH = {
    "Never use print for logging",  # Learned.
    "Always write docstrings",  # Accepted.
    "Never force push",  # Guarded.
}


def clone(home, client, name="api"):
    return home.repo(f"{client}/{name}", f"git@gitlab.com:agency/{client}/{name}")


def upgrade(home):
    restore(home, "release-0001-owners")
    for client in ("one", "two"):
        clone(home, client)
        fork = home.repo(f"me/{client}")
        home.git(fork, "remote", "add", "upstream", f"https://github.com/{client}/api")
    clone(home, "one", "web")
    return home.active()


def test_learned_rules_return_to_their_owners_and_placed_ones_stay(home):
    migrated = upgrade(home)
    assert migrated == {
        (ONE, "Always use uv, never pip"),
        *((f"github.com/me/{client}", "Always use tabs") for client in ("one", "two")),
        *((f"{owner}/api", text) for owner in (ONE, TWO) for text in OF_BOTH),
        *(("gitlab.com/agency", text) for text in PLACED),
    }
    third = home.guidance(clone(home, "three"))
    assert {text for _, text in migrated if text in third} == PLACED
    home.claude("always answer in French", cwd=clone(home, "two"))
    home.learn(rebuild=True)
    assert home.active() == migrated


def test_a_guard_follows_each_part_of_its_rule(home):
    upgrade(home)
    guards = [each for each in home.cli("guard", "--json").json if each["state"] == "block"]
    assert sorted(each["scope"] for each in guards) == [f"{ONE}/api", f"{TWO}/api"]
    home.cli("guard", "off", guards[0]["id"])
    assert [each["state"] for each in home.cli("guard", "--json").json].count("block") == 1


def test_a_hook_that_comes_first_gives_one_owner_nothing_of_anothers(home, monkeypatch):
    restore(home, "release-0001-owners")
    third = clone(home, "three")
    monkeypatch.setattr("shadowclone.deliver.hooks.detach.start_detached", lambda *_: None)
    monkeypatch.setattr(
        "shadowclone.deliver.hooks.main._read_payload", lambda _: {"cwd": str(third)}
    )
    reply = run_hook(["session-start", "--agent", "codex"])
    assert "Answer briefly" in reply
    assert not any(text in reply for text in OF_BOTH)
