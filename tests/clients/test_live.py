import pytest

from tests.home import wait_for

pytestmark = pytest.mark.clients


@pytest.mark.parametrize(("typist", "other"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_a_rule_typed_into_one_client_is_in_the_others_next_request(home, clients, typist, other):
    def requests_for(prompt):
        there.submit(prompt)
        return wait_for(lambda: [e for e in clients.model.requests if prompt in e and "tools" in e])

    home.allow()
    home.cli("install", "--agent", typist, "--agent", other, "--live", "--yes")
    clients.trust_codex_hooks()
    clients.model.script({"text": "ANSWERED", "repeat": True})
    here, there = clients.open(typist), clients.open(other)
    assert not any("sign off" in each for each in requests_for("look at the basket"))
    there.wait_for("ANSWERED")
    here.submit("From now on, always sign off commits")
    here.wait_for("shadowclone undo")
    requests = requests_for("look at the invoice")
    assert max(each.count("always sign off commits") for each in requests) == 1
    home.learn()
    assert [(rule["status"], rule["sessions"]) for rule in home.rules()] == [("active", 1)]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_headless_run_makes_no_rule(home, clients, agent):
    home.allow()
    home.cli("install", "--agent", agent, "--live", "--yes")
    clients.trust_codex_hooks()
    start = ("claude", "-p") if agent == "claude-code" else ("codex", "exec")
    clients.run(*start, "From now on, always sign off commits")
    assert "sign off" in clients.model.requests[0] and not home.rules()


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_session_is_learned_from_as_it_ends(home, clients, agent):
    home.allow()
    home.cli("install", "--agent", agent, "--yes")
    home.cli("unattended", "enable", "--yes")
    clients.trust_codex_hooks()
    clients.model.script({"text": "ANSWERED", "repeat": True})
    terminal = clients.open(agent)
    terminal.submit("From now on, always sign off commits")
    terminal.wait_for("ANSWERED")
    assert not home.rules()
    terminal.submit("/exit")
    (rule,) = wait_for(lambda: home.rules("active"))
    assert "sign off commits" in rule["text"]
