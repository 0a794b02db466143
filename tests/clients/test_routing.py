"""Requests go where the client's own settings say, and carry nothing else of the user's."""

import json
import shutil
from pathlib import Path

import pytest

from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.agents.codex.locations import codex_home
from tests import fakes
from tests.clients.conftest import BIN
from tests.clients.test_distill import answer
from tests.clients.test_guards import shell_step
from tests.dispatch.project import make_project
from tests.scripted import serving
from tests.skills.conftest import skill_text

pytestmark = pytest.mark.clients


@pytest.fixture
def gateway(home, clients, tmp_path):
    """A second server. The clients are as installed, and their arguments are noted."""
    make_project(home)
    home.allow("codex")
    home.claude("why is this in a new file?")
    for name in ("claude", "codex"):
        home.program(name, f'echo "$@" >> {home.path}/arguments; exec {BIN}/{name} "$@"')
    with serving(tmp_path / "gateway.jsonl") as server:
        yield server


def call(home, server, engine, command, **how):
    if command == "learn":
        server.script(answer(engine, {"check_words": [], "observations": []}))
        return home.cli("learn", "--deep", "--engine", engine, "--yes", **how)
    server.script(shell_step(engine, "env; cat ~/.claude/settings.json ~/.codex/config.toml"))
    return home.cli("run", "Tidy up", "--repo", home.repo(), "--engine", engine, "--yes", **how)


def require_routed(home, clients, gateway, result, token, header):
    assert clients.model.requests == []
    assert json.loads(gateway.requests[0])["model"] == "company-model"
    assert gateway.headers[-1]["authorization"] == f"Bearer {token}"
    assert gateway.headers[-1]["x-team"] == header
    assert gateway.url in result.err and "company-model" in result.err
    assert home.cli("ledger", "--json").json[0]["model"] == "company-model"
    public = [(home / "arguments").read_text(), result.err, str(home.stored()), *gateway.requests]
    assert not any(secret in each for each in public for secret in (token[20:], header))


@pytest.mark.parametrize("command", ["learn", "run"])
@pytest.mark.parametrize("by_helper", [False, True])
def test_claude_keeps_its_gateway_model_and_login(
    home, clients, gateway, monkeypatch, command, by_helper
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    token = fakes.github_token()
    variables = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_CUSTOM_HEADERS": "X-Team: plum-pie"}
    settings = {"model": "company-model", "env": variables}
    if by_helper:
        home.write(".aws/start", token[:10])
        variables["MIDDLE"] = token[10:20]
        settings["apiKeyHelper"] = f'echo "$(cat ~/.aws/start)$MIDDLE"{token[20:]}'
    else:
        variables["ANTHROPIC_AUTH_TOKEN"] = token
    home.write(".claude/settings.json", json.dumps(settings))
    result = call(home, gateway, "claude", command)
    require_routed(home, clients, gateway, result, token, "plum-pie")


@pytest.mark.parametrize(
    ("name", "state", "is_followed"),
    [
        ("settings.local.json", "untracked", True),
        ("settings.local.json", "committed", False),
        ("settings.json", "committed", False),
        ("settings.json", "trusted", True),
    ],
)
def test_a_repositorys_gateway_is_followed_if_the_user_set_or_trusts_it(
    home, clients, gateway, name, state, is_followed
):
    repo = home.repo()
    home.write(repo / ".claude" / name, json.dumps({"env": {"ANTHROPIC_BASE_URL": gateway.url}}))
    if state != "untracked":
        home.git(repo, "add", "-f", ".claude")
        home.git(repo, "commit", "-m", "Settings")
    if state == "trusted":
        trust = {"projects": {str(repo): {"hasTrustDialogAccepted": True}}}
        home.write(".claude.json", json.dumps(trust))
    call(home, gateway, "claude", "run")
    assert (bool(gateway.requests), bool(clients.model.requests)) == (is_followed, not is_followed)


@pytest.mark.parametrize("command", ["learn", "run"])
@pytest.mark.parametrize("by_helper", [False, True])
def test_codex_keeps_its_providers_token_and_headers_and_the_users_opt_outs(
    home, clients, gateway, command, by_helper
):
    token = fakes.github_token()
    login = f'experimental_bearer_token = "{token}"'
    if by_helper:
        home.write(".aws/start", token[:10])
        home.write(".codex/token", '#!/bin/sh\necho "$(cat ~/.aws/start)$1"').chmod(0o755)
        login = f'auth = {{command = "./token", args = ["{token[10:]}"]}}'
    home.write(
        ".codex/config.toml",
        f"""
        model = "company-model"
        model_provider = "company"
        forced_login_method = "api"
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        [model_providers.company]
        name = "Company"
        base_url = "{gateway.url}/v1"
        {login}
        http_headers = {{ "X-Team" = "plum-pie" }}
        query_params = {{ tenant = "blue" }}
        """,
    )
    result = call(home, gateway, "codex", command)
    require_routed(home, clients, gateway, result, token, "plum-pie")
    assert "/v1/responses?tenant=blue" in gateway.log.read_text()
    kept = ('forced_login_method="api"', 'analytics={"enabled"=false}', 'metrics_exporter="none"')
    assert all(each in (home / "arguments").read_text() for each in kept)


def test_claude_keeps_the_users_rules_against_reading(home, clients, gateway):
    home.write(".claude/settings.json", '{"permissions": {"deny": ["Read(~/diary/**)"]}}')
    for name in ("diary", "public"):
        home.write(f"{name}/notes", f"{name.upper()}-TEXT")
    clients.model.script(shell_step("claude", "grep -r TEXT ~/public ~/diar*"))
    home.cli("run", "Go", "--repo", home.repo(), "--yes")
    assert [f"{n}-TEXT" in clients.model.requests[-1] for n in ("PUBLIC", "DIARY")] == [True, False]


@pytest.fixture
def notes(home, clients):
    """The user's own instructions, skills and memories, none of which has consent."""
    home.allow("claude-code")
    home.claude("why is this in a new file? Use $mine and /mine")
    (codex_home(home.paths) / "AGENTS.md").symlink_to(home.write("dotfiles/agents.md", "PRIVATE"))
    for name in ("CLAUDE.md", "rules/mine.md", "output-styles/mine.md", "memory/MEMORY.md"):
        home.write(f".claude/{name}", "PRIVATE")
    home.write(".claude/settings.json", '{"outputStyle": "mine", "language": "PRIVATE"}')
    for name in ("memories/memory_summary.md", "memories/MEMORY.md", "instructions.md"):
        home.write(f".codex/{name}", "PRIVATE")
    home.write(".codex/config.toml", 'developer_instructions = "PRIVATE"\nfeatures.memories = true')
    for folder in (".claude", ".codex", ".agents"):
        home.write(f"{folder}/skills/mine/SKILL.md", skill_text("mine") + "PRIVATE")


@pytest.mark.parametrize(
    ("engine", "more"), [("claude", "CLAUDE.md"), ("codex", ""), ("codex", "AGENTS.override.md")]
)
def test_an_engine_sends_no_global_instructions_skills_or_memories(
    home, clients, notes, tmp_path, engine, more
):
    if more:
        home.write(
            codex_home(home.paths) / more if engine == "codex" else tmp_path / more, "PRIVATE"
        )
    call(home, clients.model, engine, "learn")
    assert "new file" in clients.model.requests[0]
    assert "PRIVATE" not in clients.model.requests[0]


def test_where_agents_md_cannot_be_hidden_codex_needs_that_source(home, clients, notes):
    home.program("bwrap", "exit 1")
    refusal = call(home, clients.model, "codex", "learn", fails=True).err
    assert ("sources enable agent-instructions" in refusal, clients.model.requests) == (True, [])
    home.allow("agent-instructions")
    (claude_home(home.paths) / "CLAUDE.md").unlink()
    home.write("dotfiles/agents.md", f"My key is {fakes.github_token()}")
    refusal = call(home, clients.model, "codex", "learn", fails=True).err
    assert ("hold a secret" in refusal, clients.model.requests) == (True, [])
    home.write("dotfiles/agents.md", "Be brief")
    assert "cannot be hidden" in call(home, clients.model, "codex", "learn").err
    assert "PRIVATE" not in clients.model.requests[0]


@pytest.mark.parametrize("engine", ["claude", "codex"])
@pytest.mark.parametrize("can_wrap", [True, False])
def test_an_agent_reads_no_credentials_excluded_work_or_history(
    home, clients, monkeypatch, engine, can_wrap
):
    repo = make_project(home)
    theirs = home.repo("quince/api")
    home.claude("PRIVATE words", cwd=theirs)
    home.learn()
    for target in ("github.com/quince", home.write("code/medlar/notes", "PRIVATE").parent):
        home.cli("sources", "exclude", target)
    names = (".ssh/key", ".aws/credentials", ".kube/config", ".netrc", ".codex/x", ".claude/x")
    for name in (*names, ".bash_history", "code/quince/api/notes", "keys/linked"):
        home.write(name, "PRIVATE")
    (home / ".ssh/linked").symlink_to(home / "keys/linked")
    home.write("public/notes", "PUBLIC")
    monkeypatch.setenv("DEPLOY_TOKEN", "PRIVATE")
    monkeypatch.setenv("CODEX_API_KEY", "dummy-key")
    if not can_wrap:  # As on macOS, only the client's own sandbox is left.
        real = shutil.which("bwrap")
        home.program("bwrap", f'[ "$1" = --dev-bind ] && exit 1; exec {real} "$@"')
    search = f"grep -rhao 'PRIVAT[E]\\|PUBLI[C]' {home.path}"
    commands = [f"({search}; env; git log) > found 2>/dev/null", f"cat {home.path}/.{engine}/x"]
    steps = [shell_step(engine, each) for each in commands]
    if engine == "claude":
        file = str(home / ".claude/x")
        grep = {"path": file, "pattern": ".", "output_mode": "content"}
        tools = [{"name": "Read", "input": {"file_path": file}}, {"name": "Grep", "input": grep}]
        steps.append({"tools": tools})
    clients.model.script(*steps)
    receipt = home.cli("run", "Go", "--repo", repo, "--engine", engine, "--yes", "--json").json
    found = Path(receipt["worktree"], "found").read_text()
    assert ("PUBLIC" in found, "First" in found, "PRIVATE" in found) == (True, True, False)
    assert "PRIVATE" not in clients.model.requests[len(steps)]
    if can_wrap or engine == "codex":
        assert not any(name in str(clients.model.requests) for name in ("quince", "medlar"))
