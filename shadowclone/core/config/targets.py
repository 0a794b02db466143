"""Reads an owner, a repository or a folder as a user writes or pastes it."""

import os
import re

from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import has_public_host

_TWO_LEVELS = ("github.com", "bitbucket.org", "codeberg.org")
_OWNER_PAGES = {"github.com": ("orgs", "users"), "gitlab.com": ("groups", "users")}


def parse_target(paths: Paths, target: str) -> str | None:
    """Return the scope of an owner, a repository, a remote's URL, a web page or a folder."""
    target = re.sub(r"(?<=.)(?:/\*+)+/?$", "", target.strip())
    folder = re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", target.removeprefix(names.LOCAL))
    if (folder := folder.removeprefix("file://")).startswith(("/", "~", ".")):
        return names.local(os.path.realpath(paths.expand(folder)))
    # A bare "acme/api" would be read as a host and an owner, and match nothing.
    if ":" not in target and "." not in target.partition("/")[0]:
        return None
    if ":" not in target or re.match(r"[^:/@]+:\d+/", target):
        target = f"https://{target}"
    scope = names.from_remote(target)
    return scope and _without_page(scope)


def parse_exclusion(paths: Paths, target: str) -> str | None:
    """Return the scope of anything that `parse_target` reads, or of a whole host."""
    host = re.fullmatch(r"(?:\w+://)?(?:[^/@]+@)?([\w*][\w.*-]*)(?::\d*)?[/*]*", target.strip())
    if host and has_public_host(host[1].lower()):
        return names.from_host(host[1])
    return parse_target(paths, target)


def exclusion_named(paths: Paths, target: str) -> str:
    """Return the scope of a target on the command line, where a folder may be relative."""
    folder = paths.expand(target)
    # A tree such as ~/go/src holds folders that are named after owners.
    is_folder = bool(target) and folder.is_dir() and not has_public_host(target.lower())
    if scope := parse_exclusion(paths, str(folder) if is_folder else target):
        return scope
    raise UserError(no_such_target(target))


def as_target(scope: str) -> str:
    """Return a spelling of the scope that `parse_exclusion` reads back."""
    if names.is_local(scope) or "." in scope.partition("/")[0]:
        return scope.removeprefix(names.LOCAL)
    return f"ssh://{scope}"


def no_such_target(target: str) -> str:
    """Return the error message for a target that cannot be read."""
    return (
        f"'{target}' is no owner, repository or folder. "
        "Write it like github.com/acme, github.com/acme/api or ~/work/api."
    )


def _without_page(scope: str) -> str:
    host, *parts = scope.partition("/-/")[0].removesuffix("/-").split("/")
    if len(parts) > 1 and parts[0] in _OWNER_PAGES.get(host, ()):
        parts = parts[1:2] if host in _TWO_LEVELS else parts[1:]
    if host == "bitbucket.org" and parts[1:2] == ["workspace"]:
        parts = parts[:1]
    if host == "dev.azure.com":
        parts = re.sub(r"/_.*", "", "/".join(parts)).split("/")
    return "/".join([host, *(parts[:2] if host in _TWO_LEVELS else parts)])
