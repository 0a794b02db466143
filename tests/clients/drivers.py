"""How to set up and drive Gemini CLI, Copilot CLI, OpenCode and Pi, with no account."""

import json
from typing import NamedTuple


class Driver(NamedTuple):
    program: str
    headless: tuple[str, ...]
    """The options before the prompt. They let it use any tool."""
    resume: tuple[str, ...]
    ready: str
    """What its terminal shows once it takes a prompt."""
    tools: tuple[str, str, str]
    """Its names for the tools that run a command, write a file and read one."""
    path: str
    content: str = "content"
    compact: str = "/compact"
    quit: str = "/quit"

    def shell(self, command):
        return self._step(0, command=command, description="d")

    def write(self, file, text="x"):
        return self._step(1, **{self.path: str(file), self.content: f"{text}\n"})

    def read(self, file):
        return self._step(2, **{self.path: str(file)})

    def _step(self, tool, **given):
        return {"when": WITH_TOOLS, "tools": [{"name": self.tools[tool], "input": given}]}


WITH_TOOLS = '"tools":'
"""Tells a request of the agent's from one for a title or a summary."""

DRIVERS = {
    "gemini-cli": Driver(
        "gemini",
        ("--approval-mode", "yolo", "-p"),
        ("--resume", "latest"),
        "Type your message",
        ("run_shell_command", "write_file", "read_file"),
        "file_path",
        compact="/compress",
    ),
    "copilot-cli": Driver(
        "copilot",
        ("--allow-all", "-p"),
        ("--continue",),
        "? help",
        ("bash", "create", "view"),
        "path",
        "file_text",
        quit="/exit",
    ),
    "opencode": Driver(
        "opencode",
        ("run",),
        ("--continue",),
        "Ask anything",
        ("bash", "write", "read"),
        "filePath",
        quit="/exit",
    ),
    "pi": Driver(
        "pi", ("--approve", "-p"), ("--continue",), "%/", ("bash", "write", "read"), "path"
    ),
}


def environment_for(url):
    return {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy-key",
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy-key",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",
        "PI_OFFLINE": "1",
    }


def set_up(home, agent, url):
    """Write the settings of a user who has signed in, and has trusted the repository."""
    repo, key = str(home.repo()), {"apiKey": "dummy-key"}
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"name": "gemini-2.5-pro"},
    }
    opencode = {"npm": "@ai-sdk/anthropic", "models": {"m": {}}}
    opencode["options"] = {"baseURL": f"{url}/v1", **key}
    pi = {"baseUrl": url, "api": "anthropic-messages", "models": [{"id": "m"}], **key}
    files = {
        "gemini-cli": {
            ".gemini/settings.json": gemini,
            ".gemini/trustedFolders.json": {repo: "TRUST_FOLDER"},
        },
        "copilot-cli": {".copilot/config.json": {"trustedFolders": [repo]}},
        "opencode": {
            ".config/opencode/opencode.json": {"model": "s/m", "provider": {"s": opencode}}
        },
        "pi": {
            ".pi/agent/models.json": {"providers": {"s": pi}},
            ".pi/agent/settings.json": {
                "defaultProvider": "s",
                "defaultModel": "m",
                "compaction": {"keepRecentTokens": 1},
            },
        },
    }
    for name, settings in files.get(agent, {}).items():
        comment = "// The user's own comment\n" * (agent in ("gemini-cli", "opencode"))
        home.write(name, comment * ("trusted" not in name) + json.dumps(settings, indent=2))
