"""The `[[sync]]` tables of config.toml, and which of them a scope's rules go to.

Standard library only, since it is part of consent.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shadowclone.core.config.paths import Paths
from shadowclone.core.config.targets import parse_exclusion
from shadowclone.core.config.toml_file import config_error
from shadowclone.core.scope import names

_FORM = 'write [[sync]] tables, each with url = "URL" and perhaps scopes = ["github.com/acme"].'


class SyncRemote(NamedTuple):
    """A git remote that the user's machines share."""

    url: str
    """Empty once it is removed. Its scopes then go to no remote."""
    scopes: tuple[str, ...] = ()
    """The owners that it is limited to. With none, it gets what no other remote does."""


def remote_for(remotes: Sequence[SyncRemote], scope: str) -> SyncRemote | None:
    """Return the remote that names the narrowest owner around a scope, or else the open one."""
    if names.is_local(scope):
        return None
    claims = [
        (len(owner), remote)
        for remote in remotes
        for owner in remote.scopes
        if owner == scope or (owner != names.GLOBAL and names.contains(owner, scope))
    ]
    return max(claims)[1] if claims else next((e for e in remotes if not e.scopes), None)


def owner_named(paths: Paths, target: str) -> str | None:
    """Return `global`, or the host, owner or repository that a remote can be limited to."""
    if target.strip().lower() == names.GLOBAL:
        return names.GLOBAL
    scope = parse_exclusion(paths, target)
    return None if scope is None or names.is_local(scope) or "*" in scope else scope


def url_problem(url: str) -> str | None:
    if not url.strip() or url.strip().startswith("-") or not url.isprintable():
        return "that is no address of a git repository."
    if re.search(
        r"https?://[^/]*(?::[^/]*|[^/@]{20,})@|://[^/@:]*:[^/]*@|https?://.*\?", url, re.I
    ):
        return "that address holds a password or a token. Leave those to git's credential helper."
    return None


def read_sync_remotes(paths: Paths, tables: object) -> tuple[SyncRemote, ...]:
    """Return the remotes in the parsed value of `sync`, or raise with the line at fault."""
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise config_error(paths.config, "[sync", _FORM)
    remotes: list[SyncRemote] = []
    for written in tables:
        table = {key.lower(): value for key, value in written.items()}
        url, targets = table.pop("url", ""), table.pop("scopes", [])
        is_list = isinstance(targets, list) and all(isinstance(each, str) for each in targets)
        if table or not (isinstance(url, str) and is_list and (url or targets)):
            raise config_error(paths.config, "[sync", _FORM, next(iter(table), ""))
        scopes = [owner_named(paths, each) for each in targets]
        remote = SyncRemote(url, tuple(filter(None, scopes)))
        if None in scopes:
            raise config_error(paths.config, "[sync", _FORM, targets[scopes.index(None)])
        if problem := (url and url_problem(url)) or clash(remotes, remote):
            raise config_error(paths.config, "[sync", problem, url)
        remotes.append(remote)
    return tuple(remotes)


def clash(remotes: Sequence[SyncRemote], new: SyncRemote) -> str | None:
    """Return why a remote cannot stand beside these."""
    for other in remotes:
        if new.url and other.url == new.url:
            return "that remote is named twice."
        if shared := set(other.scopes) & set(new.scopes):
            return f"{min(shared)} can go to one remote only, and has {other.url or 'none'}."
        if not (other.scopes or new.scopes):
            return f"only one remote can be without scopes, and that is {other.url}."
    return None
