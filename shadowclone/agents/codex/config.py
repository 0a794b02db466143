"""Reads from Codex's config where it connects, as whom, and to which model."""

import base64
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from shadowclone.agents.codex.locations import codex_home
from shadowclone.agents.protocols.routing import PROXIES, Routing, addresses_in
from shadowclone.core.config.paths import Paths
from shadowclone.core.config.toml_file import read_toml
from shadowclone.core.errors import UserError
from shadowclone.core.redact.secrets import redact
from shadowclone.core.user_files import read_text

_CARRIED = (
    r"model(?:_provider|_reasoning_effort|_catalog_json|_context_window)?|service_tier"
    r"|oss_provider|\w+_base_url|forced_\w+|cli_auth_credentials_store"
    r"|analytics|feedback|check_for_update_on_startup|disable_response_storage"
)
_CARRIED_FEATURES = r"\w*(?:system_proxy|auth_storage|request_compression|websockets?)\w*"
_ADDRESSES = rf"model_provider|\w*base_url|OPENAI_BASE_URL|CODEX_OSS_\w+|aws|{PROXIES}"


def read_routing(paths: Paths, model: str | None) -> Routing:
    file = codex_home(paths) / "config.toml"
    config = read_toml(file)
    try:
        return _routing(paths, config, model)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise UserError(f"{file} holds a setting of the wrong form. Mend it.") from None


def _routing(paths: Paths, config: dict[str, Any], model: str | None) -> Routing:
    config |= config.get("profiles", {}).get(config.get("profile"), {})
    carried = {key: value for key, value in config.items() if re.fullmatch(_CARRIED, key)}
    carried |= {f"otel.{k}": v for k, v in config.get("otel", {}).items() if v in ("none", False)}
    for name, value in config.get("features", {}).items():
        carried |= {f"features.{name}": value} if re.fullmatch(_CARRIED_FEATURES, name) else {}
    if catalogue := carried.get("model_catalog_json"):
        carried["model_catalog_json"] = str(_beside_config(paths, catalogue))
    if model:
        carried["model"] = model
    provider = dict(config.get("model_providers", {}).get(config.get("model_provider"), {}))
    variables = paths.environ | _dotenv(paths)
    addresses = addresses_in(variables | carried | provider, _ADDRESSES)
    if addresses.get("model_provider") == "openai":
        del addresses["model_provider"]
    environ = _move_credentials(provider, variables)
    if auth := provider.get("auth"):
        environ["SHADOWCLONE_AUTH_HELPER"] = _helper_script(paths, auth)
        provider["auth"] = auth | {
            "command": "/bin/sh",
            "args": ["-c", 'eval "$SHADOWCLONE_AUTH_HELPER"'],
            "cwd": "/",
        }
    if provider:
        carried["model_providers"] = {config["model_provider"]: provider}
    problem = ""
    if name := _exposed_credential(carried, provider):
        file = paths.shorten(codex_home(paths) / "config.toml")
        problem = (
            f"{name} in {file} holds a credential, which a "
            "command line would show to others. Move it to http_headers of a provider."
        )
    is_helped = bool({"auth", "aws"} & {*provider}) or "bedrock" in config.get("model_provider", "")
    return Routing(carried.get("model"), addresses, carried, environ, is_helped, problem=problem)


def has_key(paths: Paths, routing: Routing, variable: str) -> bool:
    """Return whether Codex will find this variable set."""
    return bool({**paths.environ, **routing.environ, **_dotenv(paths)}.get(variable))


def _move_credentials(provider: dict[str, Any], variables: dict[str, str]) -> dict[str, str]:
    """Make the provider name variables in place of its credentials, and return those."""
    environ = {}
    if (token := provider.pop("experimental_bearer_token", None)) and "env_key" not in provider:
        provider["env_key"] = "SHADOWCLONE_PROVIDER_TOKEN"
        environ[provider["env_key"]] = str(token)
    headers = dict(provider.pop("http_headers", {}))
    url = urlsplit(provider.get("base_url", ""))
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}").encode()
        headers.setdefault("Authorization", f"Basic {base64.b64encode(login).decode()}")
        provider["base_url"] = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    by_variable = dict(provider.get("env_http_headers", {}))
    for number, (header, value) in enumerate(headers.items()):
        if not variables.get(by_variable.get(header, "")):
            by_variable[header] = f"SHADOWCLONE_HEADER_TOKEN_{number}"
            environ[by_variable[header]] = str(value)
    if by_variable:
        provider["env_http_headers"] = by_variable
    return environ


def _helper_script(paths: Paths, auth: dict[str, Any]) -> str:
    """Return a script that runs the provider's auth command in its configured folder.

    It runs outside the sandbox, so a relative path must not lead into the worktree.
    """
    folder = shlex.quote(str(_beside_config(paths, auth.get("cwd", "."))))
    return f"cd {folder} && exec {shlex.join([auth['command'], *auth.get('args', [])])}"


def _beside_config(paths: Paths, name: str) -> Path:
    return paths.expand(name) if name.startswith("~") else codex_home(paths) / name


def _exposed_credential(carried: dict[str, Any], provider: dict[str, Any]) -> str | None:
    """Return the name of a setting with a credential that Codex cannot take from a variable."""
    for name, value in provider.get("query_params", {}).items():
        pair = f"?{name}={value}"
        if redact(pair) != pair or re.search(r"(?i)key|token|secret|password|^(?:sig|code)$", name):
            return f"query_params.{name}"
    urls = (key for key in carried if key.endswith("_base_url"))
    return next((key for key in urls if urlsplit(carried[key]).username), None)


def _dotenv(paths: Paths) -> dict[str, str]:
    """Return the variables in Codex's `.env`, which it loads into its own environment."""
    file = codex_home(paths) / ".env"
    line = r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?([^\s"']*)"""
    return dict(re.findall(line, read_text(file)))
