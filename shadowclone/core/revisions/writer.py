"""Applies plans, all or nothing, and keeps each as a revision.

The revision is stored before any file is touched. If the process dies, the next one finds it
unfinished and rolls it back. Callers hold the workspace's `changes` lock.
"""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.clock import Clock
from shadowclone.core.database import Database
from shadowclone.core.errors import UserError
from shadowclone.core.revisions.files import (
    count_missing_folders,
    draft_of,
    holds,
    remove_empty_folders,
    replace_file,
    try_draft,
)
from shadowclone.core.revisions.patch import decode_patch, make_patch
from shadowclone.core.revisions.plan import Change, Plan
from shadowclone.core.revisions.relocation import follow_state_folder
from shadowclone.core.storage import read_only, storage_error
from shadowclone.core.user_files import read_bytes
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
        """Apply the plan as a revision, and return its id, or None if it changes nothing.

        `alongside` makes the revision's changes to the database, in the transaction that ends it.
        """
        if not plan and not alongside:
            return None
        with self._database.write() as session:
            files = [_journal_entry(session, change) for change in plan]
            named = {"summary": plan.summary, "derived": plan.derived, "undoes": undoes}
            session.add(revision := Revision(at=self._clock(), files=files, **named))
        try:
            for change, file in zip(plan, files, strict=True):
                _write(change, file.mode)
            with self._database.write() as session:
                session.get_one(Revision, revision.id).applied = True
                if alongside:
                    alongside(session, revision.id)
        except BaseException:
            # If this fails too, the next command does it. The first failure is the one to name.
            with contextlib.suppress(UserError):
                self.recover(plan)
            raise
        for change in plan:
            if change.after is None:
                remove_empty_folders(change.path, change.spent_folders)
        return revision.id

    def recover(self, plan: Iterable[Change] = ()) -> None:
        """Roll back whatever was left half done, sparing any file that was edited since.

        `plan` is the one that failed, if it is still at hand. It has what a patch leaves out.
        """
        planned = {str(change.path): change for change in plan}
        follow_state_folder(self._database)
        unfinished = select(Revision).where(~Revision.applied)
        with self._database.read() as session:
            revisions = session.scalars(unfinished).all()
            files = [file for revision in revisions for file in revision.files]
        if not revisions:
            return
        # The files come first, since a full disk may take no transaction.
        for file in reversed(files):
            _roll_back(file, planned.get(file.path))
        with self._database.write() as session:
            for revision in session.scalars(unfinished).all():
                session.delete(revision)


def reversal_of(file: RevisionFile) -> Change:
    """Return the change that undoes this one, or raise the reason that there is none."""
    path, present, earlier = Path(file.path), file.after, file.before
    mode, old_mode = (file.mode, None) if file.old_mode is None else (file.old_mode, file.mode)
    if file.patch is None:
        is_untouched = holds(path, present, old_mode)
    else:
        patch, present = decode_patch(file.patch), read_bytes(path)
        is_untouched = (present is None) == (file.after is None) and patch.led_to(present or b"")
        if not patch.is_reversible:
            raise UserError(
                f"Revision {file.revision_id} took text out of {path} that may have been a key of "
                "yours, and kept no copy, so nothing was undone. Use install in its place."
            )
        earlier = None if earlier is None else patch.reverse(present or b"")
    if not is_untouched:
        raise UserError(
            f"{path} has changed since revision {file.revision_id}, so nothing was undone. "
            f"To do it by hand, see: shadowclone history {file.revision_id}"
        )
    return Change(path, present, earlier, mode, file.new_folders, old_mode, file.patch is not None)


def rehearse(plan: Plan) -> None:
    """Raise the reason that a plan for our own files would fail, and change none of them."""
    for change in plan:
        _require_writable(change)
        try:
            try_draft(change.path, change.after or b"")
        except OSError as error:
            raise _cannot_write(change.path, error) from None


def include_done(session: Session, number: int, done: Iterable[Change]) -> None:
    """Make changes that the user has already made the first part of a revision."""
    revision = session.get_one(Revision, number)
    ours = {file.path: file for file in revision.files}
    for change in {os.path.realpath(each.path): each for each in done}.values():
        path = os.path.realpath(change.path)
        if path in ours:
            ours[path].sides = change.before, ours[path].after
        else:
            mode = change.mode if not os.path.exists(path) else stat.S_IMODE(os.stat(path).st_mode)
            sides = change.before, change.after
            revision.files.append(RevisionFile(path=path, sides=sides, mode=mode, new_folders=0))


def _require_writable(change: Change) -> bool:
    """Raise unless the change can be made, and return whether its file is there already."""
    if not holds(change.path, change.before, change.old_mode):
        raise EditedMeanwhileError(change.path)
    exists = change.before is not None and not change.path.is_symlink()
    # A rename would get round the file's own permission.
    if exists and (problem := read_only(change.path)):
        raise problem
    return exists


def _cannot_write(path: Path, error: OSError) -> UserError:
    return storage_error(error, path) or UserError(
        f"Cannot write {path}: {error.strerror}. Nothing was changed. Mend that and try again."
    )


def _journal_entry(session: Session, change: Change) -> RevisionFile:
    exists = _require_writable(change)
    keeps_mode = exists and change.old_mode is None
    file = RevisionFile(
        path=str(change.path),
        sides=(change.before, change.after),
        mode=stat.S_IMODE(change.path.stat().st_mode) if keeps_mode else change.mode,
        old_mode=change.old_mode,
        new_folders=count_missing_folders(change.path),
    )
    if change.is_guest:
        query = select(RevisionFile.patch).where(RevisionFile.patch.is_not(None))
        with session.scalars(query.order_by(RevisionFile.id.desc())) as stored:
            earlier = map(decode_patch, filter(None, stored))
            patch = make_patch(change.before or b"", change.after or b"", earlier)
        file.patch = patch.encode()
        file.sides = change.before and b"", change.after and b""
    return file


def _write(change: Change, mode: int) -> None:
    path = change.path
    if not holds(path, change.before, change.old_mode):
        raise EditedMeanwhileError(path)
    try:
        replace_file(path, change.after, mode)
    except OSError as error:
        raise _cannot_write(path, error) from None


def _roll_back(file: RevisionFile, planned: Change | None) -> None:
    path = Path(file.path)
    with contextlib.suppress(OSError):
        draft_of(path).unlink()
    if planned:
        file = RevisionFile(
            path=file.path,
            sides=(planned.before, planned.after),
            mode=file.mode,
            old_mode=file.old_mode,
            new_folders=file.new_folders,
        )
    try:
        undo = reversal_of(file)
    except UserError:
        pass  # It was never written, or it is no longer the file that we wrote.
    else:
        _write(undo, undo.mode)
    remove_empty_folders(path, file.new_folders)
