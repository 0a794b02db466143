"""The user's logged-in Codex, read-only, with as few tools as it allows."""

import json
import re
from functools import lru_cache
from pathlib import Path

import tomlkit

from shadowclone.config.document import read_toml
from shadowclone.config.paths import Paths
from shadowclone.engine.process import Finished, Launch, ask_client, client_environment
from shadowclone.engine.protocol import (
    Context,
    Question,
    Reply,
    events_of,
    failure_for,
    json_in,
    usage_limit,
)

LOGIN = "Run: codex login"

_NEVER_WANTED = (
    "hooks",
    "plugins",
    "apps",
    "memories",
    "tool_suggest",
    "image_generation",
    "goals",
)
_CARRIED = (
    "model",
    "model_provider",
    "model_reasoning_effort",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
)
# Only keys that hold no credential, since a command line is public.
_CARRIED_OF_PROVIDER = (
    "name",
    "base_url",
    "env_key",
    "wire_api",
    "requires_openai_auth",
    "env_http_headers",
)


def launch(context: Context, question: Question, scratch: Path, dollars: float) -> Launch:
    (scratch / "instructions.md").write_text(question.instructions, "utf-8")
    (scratch / "schema.json").write_text(json.dumps(question.schema))
    settings = {
        "agents.enabled": False,
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "include_environment_context": False,
        "include_permissions_instructions": False,
        "model_instructions_file": str(scratch / "instructions.md"),
    }
    command = [
        *exec_command(context, settings, ("shell_tool", "view_image", "sleep_tool"), retries=0),
        *(
            "--skip-git-repo-check",
            "-s",
            "read-only",
            "--output-schema",
            str(scratch / "schema.json"),
        ),
        "-",
    ]
    return Launch(command, question.prompt, client_environment(context.paths))


def exec_command(
    context: Context, settings: dict[str, object], disabled: tuple[str, ...], retries: int
) -> list[str]:
    """The user's config is ignored, except for what says which model to reach and where."""
    config = read_toml(context.paths.codex / "config.toml")
    carried = {key: config[key] for key in _CARRIED if key in config}
    if provider := config.get("model_providers", {}).get(config.get("model_provider")):
        kept = {key: provider[key] for key in _CARRIED_OF_PROVIDER if key in provider}
        if version := provider.get("query_params", {}).get("api-version"):
            kept["query_params"] = {"api-version": version}
        kept |= {"request_max_retries": retries, "stream_max_retries": retries}
        carried["model_providers"] = {config["model_provider"]: kept}
    if context.model:
        carried["model"] = context.model
    settings = {**carried, "approval_policy": "never", "web_search": "disabled", **settings}
    known = _features(context.paths)
    return [
        *("codex", "exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules"),
        *(f"--disable={name}" for name in (*_NEVER_WANTED, *disabled) if name in known),
        *(word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")),
    ]


def read(finished: Finished) -> Reply:
    """Judged by `turn.completed`, since error events also carry mere warnings."""
    events = events_of(finished)
    if any(event.get("type") == "turn.completed" for event in events):
        items = [event.get("item") or {} for event in events]
        said = [item.get("text") for item in items if item.get("type") == "agent_message"]
        return Reply(json_in(said[-1]) if said else None)
    failed = next((event for event in events if event.get("type") == "turn.failed"), None)
    if failed is None:
        return Reply(failure=f"codex ended with no result (exit {finished.code}).")
    message = str(failed.get("error"))
    if "usage limit" in message or "Quota exceeded" in message:
        when = re.search(r"try again at ([\w ,:]{1,40})", message, re.IGNORECASE)
        return usage_limit(when[1] if when else None)
    if re.search(r"(?:sign|log) in again|Missing environment variable", message):
        return failure_for(401, LOGIN)
    status = re.search(r"status:? (\d{3})", message)
    unnumbered = 400 if "invalid_request_error" in message else None
    return failure_for(int(status[1]) if status else unnumbered, LOGIN)


@lru_cache(maxsize=1)
def _features(paths: Paths) -> list[str]:
    """Codex refuses to start if told to disable a feature that it does not know."""
    return ask_client(paths, "codex", "features", "list", seconds=20).stdout.split() or ["hooks"]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(k)}={_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return tomlkit.string(value).as_string() if isinstance(value, str) else json.dumps(value)
