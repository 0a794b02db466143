"""Asks before anything is forgotten for good, and then forgets it."""

from typing import Literal

from shadowclone.admin.forget import evidence
from shadowclone.admin.forget.everything import Remains, forget_everything
from shadowclone.admin.startup import upgrade_stored_text
from shadowclone.core.config.paths import Paths
from shadowclone.core.labels import count, scope_label
from shadowclone.core.user import User
from shadowclone.core.workspace import Workspace

_UNPLACED = (
    "A session that cannot be placed may be theirs, so what was learned from it goes too. "
    "It is learned again if you place it elsewhere."
)


def forget_part(
    workspace: Workspace, user: User, kind: Literal["source", "place", "session"], name: str
) -> evidence.Forgotten:
    """Forget what was learned from a source, a session, or the scope of a place."""
    question = f"Delete for good what was learned from {scope_label(workspace.paths, name)}?"
    user.approve(f"{_UNPLACED}\n{question}" if kind == "place" else question)
    forget = {
        "source": evidence.forget_source,
        "place": evidence.forget_place,
        "session": evidence.forget_session,
    }[kind]
    forgotten = forget(workspace, name)
    # Only now, since forgetting must work whatever is damaged.
    upgrade_stored_text(workspace)
    return forgotten


def forget_all(workspace: Workspace, user: User) -> Remains:
    state, worktrees = (
        workspace.paths.shorten(workspace.paths.state),
        count_worktrees(workspace.paths),
    )
    runs = f" Any uncommitted work in {count(worktrees, 'run')} goes too." if worktrees else ""
    user.approve(
        f"Uninstall, and delete your profile, consent, index and history in {state}?{runs}"
    )
    return forget_everything(workspace)


def count_worktrees(paths: Paths) -> int:
    return len(list(paths.runs.glob("*/work")))
