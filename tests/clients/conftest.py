import json
import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tomlkit

from shadowclone.agents.codex.locations import codex_home
from tests.clients.drivers import DRIVERS, WITH_TOOLS, environment_for, set_up
from tests.clients.terminal import Terminal
from tests.scripted import serving

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".clients/node_modules/.bin"
_TERMINALS = {
    "claude-code": (["claude"], "API Usage Billing"),
    "codex": (["codex", "--no-daemon"], "for shortcuts"),
    **{agent: ([driver.program], driver.ready) for agent, driver in DRIVERS.items()},
}


class Clients:
    """The real clients, with a dummy key, talking to the scripted model."""

    def __init__(self, home, model):
        self.home, self.model = home, model
        self.terminals = []

    def run(self, *command, cwd=None):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.home.repo(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done
        return done.stdout

    def turn(self, agent, *steps, options=(), cwd=None):
        """Run one headless turn, and return the requests that it made."""
        self.model.script(*steps)
        start = ("claude", "-p", "hello") if agent == "claude-code" else ("codex", "exec")
        self.run(*start, *options, *(["hello"] if agent == "codex" else []), cwd=cwd)
        return self.model.requests

    def set_up(self, agent):
        set_up(self.home, agent, self.model.url)
        return DRIVERS.get(agent)

    def drive(self, agent, *steps, prompt="hello", resumes=False, cwd=None):
        """Run one headless turn of a client that has a driver, and return the agent's requests."""
        self.model.script(*steps)
        driver = DRIVERS[agent]
        options = (*driver.headless[:-1], *driver.resume * resumes, driver.headless[-1])
        options = (*driver.headless, *driver.resume * resumes) if agent == "opencode" else options
        self.run(driver.program, *options, prompt, cwd=cwd)
        return self.agents_requests

    @property
    def agents_requests(self):
        return [each for each in self.model.requests if WITH_TOOLS in each]

    def open(self, agent, may_edit=False):
        """Start a client's terminal interface in the repository, and wait for its prompt."""
        if agent == "claude-code":
            state = {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy-key"]},
                "projects": {str(self.home.repo()): {"hasTrustDialogAccepted": True}},
            }
            self.home.write(".claude.json", json.dumps(state))
        command, prompt = _TERMINALS[agent]
        command = [*command, *DRIVERS[agent].headless[:-1]] if may_edit else command
        self.terminals.append(terminal := Terminal(command, self.home.repo()))
        terminal.wait_for(prompt)
        time.sleep(2)  # Keys are dropped for a moment after the prompt is drawn.
        return terminal

    def trust_codex_hooks(self):
        """What Codex's terminal does when the user agrees, using the hashes that Codex gives."""
        config = codex_home(self.home.paths) / "config.toml"
        document = tomlkit.parse(config.read_text() if config.exists() else "")
        document["projects"] = {str(self.home.repo()): {"trust_level": "trusted"}}
        config.write_text(tomlkit.dumps(document))
        server = self.home.spawn("app-server", command=["codex"])
        for message in (
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "t", "version": "1"}},
            },
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.home.repo())]}},
        ):
            print(json.dumps(message), file=server.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        server.communicate(timeout=30)
        hooks = reply["result"]["data"][0]["hooks"]
        document["hooks"] = {"state": {}}
        for hook in hooks:
            hashes = zip(
                ("trusted_hash", "trusted_content_hash"),
                hook["currentHash"].split("/"),
                strict=False,
            )
            document["hooks"]["state"][hook["key"]] = dict(hashes)
        config.write_text(tomlkit.dumps(document))


@pytest.fixture
def clients(home, tmp_path, monkeypatch):
    if not (ROOT / ".clients/installed").exists():
        pytest.skip("The real clients are not installed. Use: make test-clients")
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        pytest.fail("Real clients run only without a network. Use: make test-clients")
    folder = tmp_path / "bin"
    folder.mkdir()
    (tmp_path / "tmp").mkdir()
    with serving(tmp_path / "requests.jsonl") as model:
        provider = f"{{name='scripted',base_url='{model.url}/v1',env_key='SCRIPTED_KEY'}}"
        options = (
            "model_provider=scripted",
            f"model_providers.scripted={provider}",
            "analytics.enabled=false",
        )
        flags = shlex.join(word for option in options for word in ("-c", option))
        # After a subcommand, since options given there replace those given before it.
        (folder / "codex").write_text(
            f'#!/bin/sh\n[ "$1" = exec ] && shift && set -- exec {flags} "$@"\n'
            f'[ "$1" = --no-daemon ] && set -- {flags} "$@"\n'
            f'exec {BIN}/codex "$@"\n'
        )
        (folder / "codex").chmod(0o755)
        for program in ("claude", *(driver.program for driver in DRIVERS.values())):
            (folder / program).symlink_to(BIN / program)
        (folder / "node").symlink_to(ROOT / ".clients/node/bin/node")
        (folder / "shadowclone").symlink_to(Path(sys.executable).with_name("shadowclone"))
        environment = {
            "PATH": f"{folder}:{os.defpath}",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "SCRIPTED_KEY": "dummy-key",
            # Codex refuses some of its work in a home that lies under the temporary folder.
            "TMPDIR": str(tmp_path / "tmp"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            **environment_for(model.url),
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        codex_home(home.paths).mkdir()
        yield (clients := Clients(home, model))
        for terminal in clients.terminals:
            terminal.close()
