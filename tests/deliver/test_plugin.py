"""The plugin's own files, run as its two clients run them."""

import asyncio
import json
import os
import shlex
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.home import COMMAND

PLUGIN = Path(__file__).parents[2] / "deploy/plugin"
HOSTS = {
    "claude-code": {"CLAUDE_PLUGIN_ROOT": str(PLUGIN)},
    "codex": {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "PLUGIN_ROOT": str(PLUGIN)},
}


@pytest.fixture(autouse=True)
def profile(home):
    home.program("shadowclone", f'exec {shlex.join(COMMAND)} "$@"')
    home.cli("remember", "Never force push", "--global")


def reply(home, agent, event="session-start", folder=None, **more):
    payload = {"cwd": str(folder or home.repo()), "session_id": os.urandom(4).hex(), **more}
    command = ["/bin/sh", str(PLUGIN / "hooks/run")]
    hook = home.spawn(event, command=command, env=os.environ | HOSTS[agent])
    return hook.communicate(json.dumps(payload))[0]


def delivers(home, agent, folder=None):
    return "Never force push" in reply(home, agent, folder=folder)


def test_uninstall_stops_the_plugin_of_that_agent_until_an_undo_or_an_install(home):
    assert delivers(home, "claude-code")
    home.cli("uninstall", "--agent", "claude-code", "--yes")
    assert (delivers(home, "claude-code"), delivers(home, "codex")) == (False, True)
    home.cli("undo")
    assert delivers(home, "claude-code")
    home.cli("uninstall", "--yes")
    assert (delivers(home, "claude-code"), delivers(home, "codex")) == (False, False)
    assert "Nothing to change" in home.cli("uninstall").out
    home.cli("install", "--agent", "codex", "--yes")
    assert (delivers(home, "claude-code"), delivers(home, "codex")) == (False, True)


def test_uninstall_in_one_repository_stops_it_there_alone(home):
    (inner := home.repo() / "src").mkdir()
    home.cli("uninstall", "--repo", home.repo(), "--yes")
    assert not delivers(home, "codex", inner)
    assert delivers(home, "codex", home.repo("acme/web"))


def test_its_guards_stop_too(home):
    home.cli("guard", "on", home.rules()[0]["id"], "--mode", "block")
    push = {"tool_name": "Bash", "tool_input": {"command": "git push -f"}}
    assert "deny" in reply(home, "claude-code", "pre-tool-use", **push)
    home.cli("uninstall", "--yes")
    assert reply(home, "claude-code", "pre-tool-use", **push) == ""


def test_its_server_stops_too_even_in_a_session_that_is_open(home):
    entry = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]["shadowclone"]
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env={**os.environ})

    async def converse():
        async with Client(server) as client:
            before = await client.call_tool("get_guidance", {})
            home.cli("uninstall", "--yes")
            after = await client.call_tool("get_guidance", {})
        async with Client(server) as client:
            return before, after, (await client.list_tools()).tools

    before, after, tools = asyncio.run(converse())
    assert "Never force push" in before.content[0].text
    assert (after.is_error, tools) == (True, [])
