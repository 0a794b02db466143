"""Notes the folders in which rules were declared, which no transcript may mention."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from shadowclone.core.config.consent import GIT_METADATA, Consent
from shadowclone.core.scope import git_files, names
from shadowclone.core.workspace import Workspace
from shadowclone.models.marks import Mark, set_mark
from shadowclone.transcripts.index.exclusions import Exclusions

_PREFIX = "folder "


class FolderNote(NamedTuple):
    """A folder, and the scope that it had."""

    folder: str
    scope: str
    inode: int = 0
    """By which the folder is recognised under another name. 0 if it is not known."""


def note_folder(workspace: Workspace, folder: Path) -> None:
    """Note a folder's scope, so that a later change of its name or remote can be told.

    Call it outside any transaction. An excluded folder is not noted.
    """
    paths, folder = workspace.paths, Path(os.path.realpath(folder))
    top = git_files.find_root(folder, Path(os.path.realpath(paths.home)))
    top = git_files.main_root(top) if top else folder
    if not os.path.isdir(top) or Exclusions(workspace.settings).cover(folder):
        return
    name = json.dumps([str(top), workspace.consent.scopes_of(paths, folder).own])
    with workspace.database.write() as session:
        set_mark(session, _PREFIX + name, str(top.stat().st_ino))


def folder_notes(session: Session) -> list[FolderNote]:
    return list(_notes(session).values())


def drop_disallowed_notes(session: Session, consent: Consent, exclusions: Exclusions) -> None:
    """Delete the notes of excluded folders, and those of remotes once these may not be read."""
    for name, (folder, scope, _) in _notes(session).items():
        is_allowed = names.is_local(scope) or GIT_METADATA in consent.sources
        if not is_allowed or exclusions.covering([scope]) or exclusions.cover(folder):
            session.execute(delete(Mark).filter_by(name=name))


def _notes(session: Session) -> dict[str, FolderNote]:
    notes = {}
    for mark in session.scalars(select(Mark).where(Mark.name.startswith(_PREFIX))):
        folder, scope = json.loads(mark.name.removeprefix(_PREFIX))
        notes[mark.name] = FolderNote(folder, scope, int(mark.value))
    return notes
