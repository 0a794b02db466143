"""Adds and removes the remotes that rules are synced with."""

import re

from shadowclone.core.config import edits
from shadowclone.core.config.sync_remotes import SyncRemote, clash, owner_named, url_problem
from shadowclone.core.errors import UserError
from shadowclone.core.health import SYNC, end_streak
from shadowclone.core.workspace import Workspace


def require_remotes(workspace: Workspace) -> list[SyncRemote]:
    if remotes := [each for each in workspace.consent.sync_remotes if each.url]:
        return remotes
    raise UserError(
        "There is no remote yet. Make a private git repository, and run: shadowclone sync init URL"
    )


def remotes_with(
    workspace: Workspace, url: str, owners: list[str], inherited: tuple[str, ...] | None = None
) -> tuple[SyncRemote, ...]:
    """Return the remotes with this one added last, or raise if it cannot be.

    With no owners it keeps those that it has, or else takes the `inherited` ones from the remote.
    While those are not known, it is not compared with the others.
    """
    if problem := url_problem(url):
        raise UserError(f"That remote cannot be used: {problem}")
    url, present = _in_full(workspace, url), workspace.consent.sync_remotes
    earlier = next((each.scopes for each in present if each.url == url), None)
    scopes = tuple(dict.fromkeys(_owner(workspace, each) for each in owners))
    new = SyncRemote(url, scopes or (inherited or () if earlier is None else earlier))
    others = [each for each in present if each.url and each.url != url]
    if inherited is not None and (problem := clash(others, new)):
        raise UserError(
            f"That remote was not added: {problem} Limit it with --scope OWNER, or first run: "
            "shadowclone sync remove URL"
        )
    # Owners that were kept apart stay so, until a remote is named for them.
    parted = (s for each in present if each.url in ("", url) for s in each.scopes)
    reserved = tuple(each for each in parted if each not in new.scopes)
    return (*others, *[SyncRemote("", reserved)] * bool(reserved), new)


def remove_remote(workspace: Workspace, url: str) -> SyncRemote:
    """Stop syncing with a remote. The rules stay here and there, and its owners go nowhere else."""
    present, url = workspace.consent.sync_remotes, _in_full(workspace, url)
    remote = next((each for each in present if each.url == url), None)
    if remote is None:
        raise UserError("That is none of your remotes. See: shadowclone sync status")
    left = [each._replace(url="") if each == remote else each for each in present]
    left = [each for each in left if each.url or each.scopes]
    changes = [edits.set_sync_remotes(left)]
    if workspace.consent.standing.sync and not any(each.url for each in left):
        changes.append(edits.set_table("unattended", {"sync": False}))
    # Its base stays, for `forget` to tell what it holds, and for a merge if it is added again.
    workspace.configure("Remove a remote", *changes, derived=True)
    end_streak(workspace.paths, SYNC)
    return remote


def _in_full(workspace: Workspace, url: str) -> str:
    """Return an address that means the same in every folder. Git's own forms have a colon."""
    url = url.strip()
    return url if re.match(r"[^/]+:", url) else str(workspace.paths.expand(url))


def _owner(workspace: Workspace, target: str) -> str:
    scope = owner_named(workspace.paths, target)
    if scope is None:
        raise UserError(f"'{target}' is no owner. Write it like github.com/acme, or global.")
    if workspace.consent.excludes(scope):
        raise UserError(f"{scope} is excluded, so its rules are never synced.")
    return scope
