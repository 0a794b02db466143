"""Applies plans, all or nothing, and keeps each as a revision.

The revision is stored before any file is touched. If the process dies, the next one finds it
unfinished and rolls it back. Callers hold the workspace's `changes` lock.
"""

import contextlib
import os
import stat
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.changes.files import (
    count_missing_folders,
    draft_of,
    holds,
    remove_empty_folders,
    replace_file,
)
from shadowclone.changes.plan import Change, Plan
from shadowclone.clock import Clock
from shadowclone.errors import UserError
from shadowclone.models.database import Database
from shadowclone.models.revisions import Revision, RevisionFile


class EditedMeanwhileError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} changed just now, so nothing was written. Run the command again.")


class Writer:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def apply(
        self,
        plan: Plan,
        undoes: int | None = None,
        alongside: Callable[[Session, int], None] | None = None,
    ) -> int | None:
        """Return the new revision's id, or None if it changes nothing.

        `alongside` makes the revision's changes to the database, in the transaction that ends it.
        """
        if not plan and not alongside:
            return None
        files = [_journal_entry(change) for change in plan]
        revision = Revision(
            at=self._clock(), summary=plan.summary, derived=plan.derived, undoes=undoes, files=files
        )
        with self._database.write() as session:
            session.add(revision)
        try:
            for file in files:
                _write(file)
        except BaseException:
            self.recover()
            raise
        with self._database.write() as session:
            session.get_one(Revision, revision.id).applied = True
            if alongside:
                alongside(session, revision.id)
        for change in plan:
            if change.after is None:
                remove_empty_folders(change.path, change.spent_folders)
        return revision.id

    def recover(self) -> None:
        """Roll back whatever was left half done, sparing any file that was edited since."""
        unfinished = select(Revision).where(~Revision.applied)
        with self._database.read() as session:
            if session.scalars(unfinished).first() is None:
                return
        with self._database.write() as session:
            for revision in session.scalars(unfinished).all():
                for file in reversed(revision.files):
                    _roll_back(file)
                session.delete(revision)


def reversal_of(file: RevisionFile) -> Change:
    mode, old_mode = (file.mode, None) if file.old_mode is None else (file.old_mode, file.mode)
    return Change(Path(file.path), file.after, file.before, mode, file.new_folders, old_mode)


def _journal_entry(change: Change) -> RevisionFile:
    if not holds(change.path, change.before, change.old_mode):
        raise EditedMeanwhileError(change.path)
    exists = change.before is not None and not change.path.is_symlink()
    # A rename would get round the file's own permission.
    if exists and not os.access(change.path, os.W_OK):
        raise UserError(f"{change.path} is read-only, so nothing was written. Make it writable.")
    keeps_mode = exists and change.old_mode is None
    return RevisionFile(
        path=str(change.path),
        before=change.before,
        after=change.after,
        mode=stat.S_IMODE(change.path.stat().st_mode) if keeps_mode else change.mode,
        old_mode=change.old_mode,
        new_folders=count_missing_folders(change.path),
    )


def _write(file: RevisionFile) -> None:
    path = Path(file.path)
    if not holds(path, file.before, file.old_mode):
        raise EditedMeanwhileError(path)
    try:
        replace_file(path, file.after, file.mode)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. Nothing was changed. Mend that and try again."
        ) from None


def _roll_back(file: RevisionFile) -> None:
    path = Path(file.path)
    with contextlib.suppress(OSError):
        draft_of(path).unlink()
    # A file that can no longer be read is not the one that we wrote.
    with contextlib.suppress(UserError):
        undo = reversal_of(file)
        if holds(path, undo.before, undo.old_mode):
            replace_file(path, undo.after, undo.mode)
    remove_empty_folders(path, file.new_folders)
