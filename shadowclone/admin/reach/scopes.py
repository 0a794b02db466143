"""Finds the scopes whose rules reach no folder, and tells whether a scope was ever seen."""

import os
import shlex
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from shadowclone.admin.reach.folders import KnownFolders
from shadowclone.admin.reach.renames import are_alike, inode_of, likely_rename
from shadowclone.core.config.consent import GIT_METADATA
from shadowclone.core.config.targets import as_target
from shadowclone.core.labels import count, scope_label
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.models.rules import Rule
from shadowclone.profile.rules import IN_PROFILE, LIVE


class UnreachedScope(NamedTuple):
    """A scope whose active rules no agent gets."""

    scope: str
    rule_ids: list[str]
    detail: str
    fix: str
    """A command. It ends in the word SCOPE if the new scope cannot be told."""
    new_scope: str | None = None


class _Cause(NamedTuple):
    words: str
    new_scope: str | None = None
    fix: str | None = None


def unreached_scopes(workspace: Workspace, folder: Path | None = None) -> list[UnreachedScope]:
    """Return the scopes whose active rules reach nothing. `folder` is the user's current one.

    A repository that is not cloned here is none of them, and nor is what the user has excluded.
    """
    query = select(Rule.scope, Rule.id).where(IN_PROFILE)
    ids: dict[str, list[str]] = defaultdict(list)
    with workspace.database.read() as session:
        for scope, rule_id in session.execute(query.order_by(Rule.scope, Rule.id)):
            ids[scope].append(rule_id)
    known, found = KnownFolders(workspace, folder), []
    for scope, rule_ids in ids.items():
        if scope == names.GLOBAL or workspace.consent.excludes(scope):
            continue
        find_cause = _cause_in_folder if names.is_local(scope) else _cause_in_repository
        if cause := find_cause(workspace, known, scope):
            label, new = scope_label(workspace.paths, scope), cause.new_scope
            reach = "reaches" if len(rule_ids) == 1 else "reach"
            detail = f"{count(len(rule_ids), 'rule')} for {label} {reach} no agent: {cause.words}"
            move = ["shadowclone", "rules", "move", *rule_ids, as_target(new) if new else "SCOPE"]
            found.append(
                UnreachedScope(scope, rule_ids, detail, cause.fix or shlex.join(move), new)
            )
    return found


def is_scope_seen(workspace: Workspace, scope: str, folder: Path | None = None) -> bool:
    """Return whether a session, a known checkout, a folder or a rule lies in or below a scope.

    Ask before giving a rule that scope, or the rule itself will count.
    """
    is_folder = names.is_local(scope) and os.path.isdir(scope.removeprefix(names.LOCAL))
    if is_folder or scope == names.GLOBAL:
        return True
    return any(names.contains(scope, each) for each in _seen_scopes(workspace, folder))


def unseen_scope_warning(
    workspace: Workspace, scope: str, folder: Path | None = None
) -> str | None:
    """Return what to tell the user of a scope never seen, with a close spelling. Else None."""
    if is_scope_seen(workspace, scope, folder):
        return None
    label = scope_label(workspace.paths, scope)
    if names.is_local(scope):
        known = KnownFolders(workspace, folder)
        close = _renamed_scope(known, Path(scope.removeprefix(names.LOCAL)), scope)
        warning = f"There is no folder {label.removeprefix(names.LOCAL)}."
    else:
        seen = {wider for each in _seen_scopes(workspace, folder) for wider in names.widening(each)}
        level = sorted(each for each in seen if each.count("/") == scope.count("/"))
        close = next(iter(get_close_matches(scope, level, 1, 0.88)), None)
        warning = f"No session, checkout or other rule has been seen in {label}."
    hint = f" Did you mean {scope_label(workspace.paths, close)}?" if close else ""
    return warning + hint


def _seen_scopes(workspace: Workspace, folder: Path | None) -> set[str]:
    known = KnownFolders(workspace, folder)
    live = Rule.status.in_(LIVE)
    with workspace.database.read() as session:
        ruled = set(session.scalars(select(Rule.scope).where(~Rule.hidden, live).distinct()))
    now = (scope for scopes in known.present.values() for scope in scopes.applying)
    return ruled.union(now, (note.scope for note in known.notes))


def _cause_in_folder(workspace: Workspace, known: KnownFolders, scope: str) -> _Cause | None:
    if names.is_unknown(scope):
        return _Cause("the session that they come from named no folder.")
    folder = Path(scope.removeprefix(names.LOCAL))
    if not os.path.isdir(folder):
        new = _renamed_scope(known, folder, scope)
        guess = f" It may now be {scope_label(workspace.paths, new)}." if new else ""
        return _Cause(f"that folder was renamed or deleted.{guess}", new)
    # Agents work in the real folder, whose name no longer matches.
    if os.path.realpath(folder) != str(folder) and (now := known.scopes_in(folder)):
        label = scope_label(workspace.paths, now.own)
        return _Cause(f"that folder is now a link, to {label}.", now.own)
    return None


def _renamed_scope(known: KnownFolders, folder: Path, scope: str) -> str | None:
    inodes = {note.inode for note in known.notes if note.scope == scope and note.inode}
    renamed = likely_rename(folder, inodes, known.present)
    scopes = known.scopes_in(renamed) if renamed else None
    return scopes.own if scopes else None


def _cause_in_repository(workspace: Workspace, known: KnownFolders, scope: str) -> _Cause | None:
    if not known.reads_remotes:
        words = f"{GIT_METADATA} is off, so no folder is known to be that repository. "
        words += "Turn it on, or use shadowclone rules move to give them a folder."
        return _Cause(words, fix=f"shadowclone sources enable {GIT_METADATA}")
    changed: dict[Path, str] = {}
    for note in (each for each in known.notes if names.contains(scope, each.scope)):
        folder = Path(note.folder)
        if note.inode and not os.path.isdir(folder):
            # A repository's folder is often renamed with it. An inode alone may have been reused.
            renamed = likely_rename(folder, [note.inode], ())
            if renamed and inode_of(renamed) == note.inode and are_alike(renamed.name, folder.name):
                folder = renamed
        if (now := known.scopes_in(folder)) and scope in now.applying:
            return None
        if now and os.path.lexists(folder / ".git"):
            is_repository = note.scope == scope or names.is_local(now.own)
            changed[folder] = now.own if is_repository else names.owner_of(now.own)
    if not changed or any(scope in each.applying for each in known.present.values()):
        return None
    folder, new = min(changed.items())
    has = "has no remote now" if names.is_local(new) else f"now belongs to {new}"
    words = f"its checkout, {workspace.paths.shorten(folder)}, {has}."
    return _Cause(words, new if len(set(changed.values())) == 1 else None)
