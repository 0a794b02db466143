"""Asks before anything is forgotten for good, and then forgets it."""

from pathlib import Path
from typing import Literal

from shadowclone.admin.forget import evidence
from shadowclone.admin.forget.backup import check_backup, usual_backup
from shadowclone.admin.forget.everything import Remains, forget_everything
from shadowclone.admin.forget.listing import list_losses
from shadowclone.admin.startup import upgrade_stored_text
from shadowclone.core.labels import scope_label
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


def forget_all(workspace: Workspace, user: User, backup: Path | None) -> Remains:
    """List what will go, offer a backup unless one is named, and ask before deleting it all."""
    paths = workspace.paths
    if backup:
        check_backup(paths, backup)
    for line in (losses := list_losses(paths)):
        user.say(line)
    if losses and not (backup or user.yes):
        usual = usual_backup(paths, workspace.clock())
        if user.confirm(f"Save a backup first, as {paths.shorten(usual)}?", default=True):
            backup = usual
    user.approve("Uninstall, and delete all of that?" if losses else "Uninstall everything?")
    return forget_everything(workspace, backup)
