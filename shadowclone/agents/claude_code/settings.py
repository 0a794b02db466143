"""Reads from Claude Code's settings where it connects, as whom, and to which model."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import msgspec

from shadowclone.agents.claude_code.locations import claude_config, claude_home
from shadowclone.agents.protocols.routing import PROXIES, Routing, addresses_in
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.git import try_git
from shadowclone.core.scope import git_files
from shadowclone.core.user_files import read_text

_SETTINGS = r"model|fallbackModel|modelOverrides|availableModels|effortLevel|forceLogin\w+"
_HELPERS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "otelHeadersHelper",
    "proxyAuthHelper",
)
_PROVIDERS = r"CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY\w*|ANTHROPIC_\w+)"
# Not all of `env`: other variables widen permissions, or run files outside the sandbox.
_VARIABLES = (
    r"(?:ANTHROPIC|API|AWS|AZURE|CLOUD_ML|CLOUDSDK|GCLOUD|GOOGLE|VERTEX|OTEL|DISABLE|MAX)_\w+"
    r"|DO_NOT_TRACK|(?i:\w+_PROXY)|NODE_EXTRA_CA_CERTS|NODE_TLS_\w+|NODE_USE_SYSTEM_CA|SSL_CERT_\w+"
    r"|CLAUDE_CODE_\w*(?:AUTH|PROXY|GATEWAY|BASE_URL|HEADER|HELPER|CLIENT_KEY|CERT|MODEL|TELEMETRY"
    r"|TRAFFIC|FEEDBACK|FEATURE_FLAGS|BETAS|THINKING|EFFORT|OUTPUT_TOKENS|EXTRA_BODY)\w*"
    f"|{_PROVIDERS}"
)
_ADDRESSES = (
    r"ANTHROPIC_\w*(?:BASE_URL|UNIX_SOCKET|RESOURCE|PROJECT|PROJECT_ID|WORKSPACE_ID|PROFILE)"
    f"|CLAUDE_CODE_API_BASE_URL|{_PROVIDERS}|{PROXIES}"
)
_CLOUD_ADDRESSES = r"AWS_(?:PROFILE|(?:DEFAULT_)?REGION|ENDPOINT_URL\w*)|CLOUD_ML_REGION"


class _Project(msgspec.Struct, rename="camel"):
    has_trust_dialog_accepted: bool = False


class _GlobalConfig(msgspec.Struct):
    """The parts of `.claude.json` that we use. The rest holds the account, and is skipped."""

    env: dict[str, Any] = {}
    projects: dict[str, _Project] = {}


def read_routing(paths: Paths, model: str | None, repository: Path | None) -> Routing:
    """Merge the settings as Claude Code would if the user started it in that repository."""
    config = _global_config(paths)
    settings: dict[str, Any] = {}
    variables, denied = dict(config.env), list[str]()
    for file in (claude_home(paths) / "settings.json", *_project_files(paths, config, repository)):
        layer = _read(file)
        settings |= layer
        denied += _denied_reads(layer)
        variables |= layer.get("env") or {}
    variables = {n: v if isinstance(v, str) else json.dumps(v) for n, v in variables.items()}
    environ = {name: value for name, value in variables.items() if re.fullmatch(_VARIABLES, name)}
    carried = {key: value for key, value in settings.items() if re.fullmatch(_SETTINGS, key)}
    carried |= {"permissions": {"deny": denied}} if denied else {}
    helpers = [key for key in _HELPERS if settings.get(key)]
    for key in helpers:
        variable = f"SHADOWCLONE_HELPER_{key.upper()}"
        environ[variable] = _helper_script(settings[key], variables, repository or paths.home)
        carried[key] = f'eval "${variable}"'
    effective = paths.environ | environ
    is_cloud = bool(addresses_in(effective, _PROVIDERS))
    return Routing(
        model or effective.get("ANTHROPIC_MODEL") or settings.get("model"),
        addresses_in(effective, f"{_ADDRESSES}|{_CLOUD_ADDRESSES}" if is_cloud else _ADDRESSES),
        carried,
        environ,
        uses_credential_files=is_cloud or bool(helpers),
    )


def _denied_reads(settings: dict[str, Any]) -> list[str]:
    """Return the rules by which the user keeps files from the model."""
    permissions = settings.get("permissions")
    rules = permissions.get("deny") if isinstance(permissions, dict) else None
    return [str(rule) for rule in rules or [] if str(rule).startswith("Read(")]


def _helper_script(command: str, variables: dict[str, str], folder: Path) -> str:
    """Return a script that runs a credential helper in `folder`, with the settings' variables.

    It runs outside the sandbox, so a relative path must not lead into the worktree.
    """
    named = {name: value for name, value in variables.items() if name.isidentifier()}
    exports = (f"export {name}={shlex.quote(value)}" for name, value in named.items())
    return "\n".join([f"cd {shlex.quote(str(folder))} || exit", *exports, str(command)])


def _project_files(paths: Paths, config: _GlobalConfig, repository: Path | None) -> list[Path]:
    """Return the repository's settings files that are safe to apply.

    A file that came with a clone may send the login anywhere, so it needs the user's trust.
    """
    if repository is None:
        return []
    roots = list(dict.fromkeys([git_files.main_root(repository), repository]))
    projects = (config.projects.get(str(f)) for root in roots for f in (root, *root.parents))
    if any(project and project.has_trust_dialog_accepted for project in projects):
        shared = repository / ".claude/settings.json"
        return [shared, *(root / ".claude/settings.local.json" for root in roots)]
    local = (root / ".claude/settings.local.json" for root in roots)
    return [file for file in local if file.is_file() and _is_untracked(paths, file)]


def _is_untracked(paths: Paths, file: Path) -> bool:
    root = file.parents[1]
    # A link or a submodule named .claude is tracked under that name, and not under the file's.
    listing = try_git(paths.environ, root, "ls-files", "-z", ":(icase).claude", seconds=30)
    names = {".claude", str(file.relative_to(root))}
    return listing.code == 0 and names.isdisjoint(listing.stdout.lower().split("\0"))


def _global_config(paths: Paths) -> _GlobalConfig:
    try:
        return msgspec.json.decode(claude_config(paths).read_bytes(), type=_GlobalConfig)
    except (OSError, msgspec.DecodeError):
        return _GlobalConfig()  # Claude Code can take nothing from it either.


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(read_text(path).strip() or "{}")
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}. Mend it.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("env") or {}, dict):
        raise UserError(f"{path} must hold an object, and so must its env. Mend it.")
    return settings
