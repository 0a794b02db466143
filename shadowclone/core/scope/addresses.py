"""Addresses of repositories, and whether an exclusion covers one.

An address is a scope. One that is reached over SSH starts with `ssh:`, since its host may be an
alias for any other.
"""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from shadowclone.core.scope import names

SSH = "ssh:"

_MOUNT = re.compile(
    r"_?git|gitlab|gitea|bitbucket|stash|scm|tfs|defaultcollection|gerrit|plugins|gitiles|[ar]"
    r"|projects|repos|users|groups|v\d|\d+"
)


def address_of(url: str) -> str | None:
    """Return the address of a remote's URL, or None for a path."""
    scope = names.from_remote(url)
    scheme, separator, _ = url.partition("://")
    return SSH + scope if scope and (not separator or "ssh" in scheme.lower()) else scope


def scope_in(address: str) -> str:
    """Return the scope of an address, which is the address without its `ssh:` prefix."""
    return address.removeprefix(SSH)


def host_of(address: str) -> str:
    return scope_in(address).partition("/")[0]


def has_public_host(address: str) -> bool:
    """Return whether the address's host looks like a real domain name.

    False for an alias such as `github-work` or `github.com-work`, and for a numeric address.
    """
    return re.fullmatch(r".+\.[a-z]{2,}", host_of(address)) is not None


def lies_within(exclusion: str, scope: str) -> bool:
    """Return whether a scope lies in the excluded one, in any spelling of either."""
    if names.is_local(exclusion) or names.is_local(scope):
        is_folder = names.is_local(exclusion) and names.is_local(scope)
        return is_folder and _leads(_parts(exclusion), _parts(scope))
    return _leads([host_of(exclusion)], [host_of(scope)]) and _path_leads(exclusion, scope)


def covers(exclusion: str, address: str) -> bool:
    """Return whether the exclusion names this repository, what holds it, or one of its pages."""
    scope = scope_in(address)
    if lies_within(exclusion, scope):
        return True
    return not names.is_local(scope) and lies_within(scope, exclusion)


def may_cover(exclusion: str, address: str) -> bool:
    """Return whether the exclusion may name this repository, where an alias hides a host.

    The host of either may be the one in doubt.
    """
    if names.is_local(exclusion) or names.is_local(address):
        return False
    is_alias = address.startswith(SSH) and not has_public_host(address)
    if "/" not in exclusion:
        return is_alias
    is_in_doubt = address.startswith(SSH) or not has_public_host(exclusion)
    if not is_in_doubt:
        return False
    # On a plain server the owner comes after the folder that holds all repositories.
    wanted, found = _parts(exclusion)[1:], _parts(scope_in(address))[1:]
    is_owner = any(_leads(wanted, found[start:]) for start in range(len(found) - 1))
    return is_owner or _path_leads(exclusion, scope_in(address))


def _path_leads(exclusion: str, scope: str) -> bool:
    wanted, found = _parts(exclusion)[1:], _parts(scope)[1:]
    if _leads(wanted, found):
        return True
    wanted, found = _without_mount(exclusion, wanted), _without_mount(scope, found)
    return bool(wanted) and _leads(wanted, found)


def _without_mount(scope: str, parts: list[str]) -> list[str]:
    """Drop what a server adds for one protocol only, as in `bitbucket/scm/PROJECT`."""
    if host_of(scope) in names.FORGES:
        return parts
    parents = (part.lstrip("~") for part in parts[:-1] if not _MOUNT.fullmatch(part))
    return [*parents, *parts[-1:]]


def _parts(scope: str) -> list[str]:
    # Letter case counts on no forge, nor on a Mac's disk.
    spelled = scope if names.is_local(scope) else unquote(scope)
    return [part for part in spelled.casefold().split("/") if part]


def _leads(wanted: list[str], found: list[str]) -> bool:
    return len(wanted) <= len(found) and all(
        part == pattern or ("*" in pattern and fnmatchcase(part, pattern))
        for pattern, part in zip(wanted, found, strict=False)
    )
