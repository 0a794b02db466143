"""Finds an agent's client on this machine, and tells what its version is too old for."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

from shadowclone.agents.clients import ask_client
from shadowclone.agents.protocols.client import ClientFacts
from shadowclone.agents.registry import client_of
from shadowclone.core.config.paths import Paths

_VERSION = re.compile(r"\d+\.\d+\.\d+")


def program_of(paths: Paths, client: ClientFacts) -> str | None:
    return shutil.which(client.program, path=paths.environ.get("PATH", ""))


def version_of(paths: Paths, agent: str) -> str:
    """Return the version of an agent's client. Empty if it is unknown, or none is too old."""
    client = client_of(agent)
    if not (client and client.hooks_since and (program := program_of(paths, client))):
        return ""
    # Starting a client takes seconds, and has it write in the user's home.
    version = _packaged_version(Path(program), client.package)
    if version and not any(_is_before(version, v) for v in (client.hooks_since, *client.additions)):
        return version
    # One that has updated itself is newer than its package.
    told = ask_client(paths, program, "--version", seconds=20)
    found = _VERSION.search(told.stdout or told.stderr) if told.code == 0 else None
    return found[0] if found else version


def is_too_old(agent: str, version: str) -> bool:
    """Return whether that version cannot take our hooks."""
    client = client_of(agent)
    return bool(client and _is_before(version, client.hooks_since))


def lacking_in(agent: str, version: str) -> dict[str, str]:
    """Return what that version lacks though it takes hooks, by the version that brought it."""
    additions = client.additions if (client := client_of(agent)) else {}
    return {since: what for since, what in additions.items() if _is_before(version, since)}


def _packaged_version(program: Path, package: str) -> str:
    for folder in program.resolve().parents[:3]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            manifest = json.loads((folder / "package.json").read_bytes())
            if manifest["name"] == package and (found := _VERSION.match(manifest["version"])):
                return found[0]
    return ""


def _is_before(version: str, other: str) -> bool:
    ours, theirs = ([int(n) for n in re.findall(r"\d+", each)] for each in (version, other))
    return any(ours) and ours < theirs  # A build from source may call itself 0.0.0.
