import json

import pytest

from tests.clients.drivers import DRIVERS, WITH_TOOLS
from tests.clients.test_guards import shell_step

pytestmark = pytest.mark.clients
COMMAND = "touch shadowclone-try.txt"
HOOKS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}


def tried(home, clients, agent, fails):
    """Run `doctor --try` with a model that runs the command, and then says what it was told."""
    step = DRIVERS[agent].shell(COMMAND) if agent in DRIVERS else shell_step(agent, COMMAND)
    answer = {"when": "answer: quillwort", "text": "quillwort", "unless": "title generator"}
    clients.model.script({**step, "when": step.get("when", COMMAND)}, answer)
    checks = home.cli("doctor", "--try", "--yes", "--json", fails=fails).json["checks"]
    return [each for each in checks if each["check"] == f"try {agent}"]


def prepare(home, clients, agent):
    clients.set_up(agent)
    home.allow(agent)
    home.cli("remember", "Answer briefly", "--global")
    home.cli("install", "--agent", agent, "--live", "--yes")


@pytest.mark.parametrize("agent", [*HOOKS, *DRIVERS])
def test_a_rehearsal_passes_and_leaves_nothing_behind(home, clients, agent):
    prepare(home, clients, agent)
    clients.trust_codex_hooks()
    rules, config = home.rules(), (home / ".codex/config.toml").read_bytes()
    assert [each["status"] for each in tried(home, clients, agent, False)] == ["ok", "ok"]
    assert any(WITH_TOOLS in each or COMMAND in each for each in clients.model.requests)
    totals = home.cli("learn", "--json").json
    assert (totals["sessions"], totals["prompts"], home.rules()) == (0, 0, rules)
    assert b"quillwort" not in home.stored() and not list(home.paths.hooks.glob("catches/*"))
    assert (home / ".codex/config.toml").read_bytes() == config


@pytest.mark.parametrize("agent", HOOKS)
def test_a_rehearsal_fails_without_the_hook(home, clients, agent):
    prepare(home, clients, agent)
    settings = json.loads((file := home / HOOKS[agent]).read_text())
    del settings["hooks"]["PreToolUse"]
    file.write_text(json.dumps(settings))
    clients.trust_codex_hooks()
    rule, guard = tried(home, clients, agent, True)
    assert (rule["status"], guard["status"]) == ("ok", "problem")
    file.write_text("{}")
    rule, guard = tried(home, clients, agent, True)
    assert "did not arrive" in rule["detail"] and "did not stop" in guard["detail"]
    assert rule["fix"] == f"shadowclone install --agent {agent} --global"


def test_an_untrusted_hook_is_a_finding_and_stays_untrusted(home, clients):
    prepare(home, clients, "codex")
    rule, _ = tried(home, clients, "codex", True)
    assert (rule["status"], rule["fix"]) == ("problem", "codex") and "trust" in rule["detail"]
    assert not (home / ".codex/config.toml").exists()
