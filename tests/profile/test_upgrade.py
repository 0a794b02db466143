"""A profile in varied Markdown, with guards, as the first release left it."""

import pytest

from shadowclone.deliver.hooks.main import run_hook
from tests.released import restore, shown_by

FIXTURE = "release-0001-markdown"
NOW = {
    "Log like this:": 'Log like this:\n\n    log.info("x")',
    "Write short": "Write short commit messages",
    "Never use pip": "Python: Never use pip",
    "Use `@acme/ui` and `npm i @acme/x`": "Python: Use `@acme/ui` and `npm i @acme/x`",
    "Mock the database": "Never do these: Mock the database",
}
DROPPED = {"~~Use black~~", "Python:", "not a rule"}


@pytest.fixture(autouse=True)
def released(home):
    restore(home, FIXTURE)
    return shown_by(home, FIXTURE)


def guards(listed):
    return {e["id"]: (e["state"], e["commands"]) for e in listed if e["state"] != "proposed"}


@pytest.mark.parametrize("database_is_lost", [False, True])
def test_each_rule_keeps_its_id_and_its_guard(home, released, database_is_lost):
    if database_is_lost:
        home.paths.database.unlink()
    told = home.cli("rules").err
    assert all(text.split("\n")[0] in told for text in (*NOW.values(), *DROPPED))
    assert home.cli("rules").err == ""
    before = {rule["id"]: rule["text"] for rule in released["rules"]}
    kept = {key: NOW.get(text, text) for key, text in before.items() if text not in DROPPED}
    assert {rule["id"]: rule["text"] for rule in home.rules("active")} == kept
    assert home.rules("rejected") == []
    assert guards(home.cli("guard", "--json").json) == guards(released["guard"])
    assert not any(path.exists() for path in home.paths.superseded)


def test_a_hook_that_comes_first_guards_and_gives_no_rule_a_wrong_heading(home, monkeypatch):
    payload = {"tool_name": "Bash", "tool_input": {"command": "pip install x"}}
    monkeypatch.setattr("shadowclone.deliver.hooks.detach.start_detached", lambda *_: None)
    monkeypatch.setattr("shadowclone.deliver.hooks.main._read_payload", lambda _: payload)
    assert "deny" in run_hook(["pre-tool-use", "--agent", "codex"])
    reply = run_hook(["session-start", "--agent", "codex"])
    assert "- Write tests first" in reply and "- Never do these: Mock the database" in reply


def test_a_heading_that_the_user_put_above_our_bullet_is_its_condition(home):
    file = home.paths.profile / "global.md"
    file.write_text(file.read_text().replace("- Use pnpm", "## Web only\n- Use pnpm"))
    assert {("global", "Web only: Use pnpm, not npm")} < home.active()
    assert ("global", "Write tests first") in home.active()


def test_its_revisions_are_still_undone_one_by_one(home):
    for _ in range(5):
        home.cli("undo")
    active = {text for _, text in home.active()}
    assert "Never use yarn" in active and active.isdisjoint(("Yarn is fine", "Write tests first"))
    assert guards(home.cli("guard", "--json").json) == {}
    assert home.rules("rejected") == []
