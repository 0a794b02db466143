"""Points the revisions of a state folder that was moved or copied at its own files."""

import os
from pathlib import Path

from sqlalchemy import func, literal, update

from shadowclone.core.database import Database
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.revisions import RevisionFile

_MARK = "state folder"


def follow_state_folder(database: Database) -> None:
    """Rewrite the paths in revisions, or `undo` in a copied home would change the original."""
    new = Path(os.path.realpath(database.path.parent))
    with database.read() as session:
        noted = get_mark(session, _MARK)
    if noted == str(new):
        return
    old = Path(noted or new)
    with database.write() as session:
        set_mark(session, _MARK, str(new))
        if old == new:
            return
        # What the two paths end in alike has moved along with the folder above it.
        while old.name == new.name and len(old.parts) > 2 < len(new.parts):
            old, new = old.parent, new.parent
        inside = func.substr(RevisionFile.path, 1, len(f"{old}/")) == f"{old}/"
        moved = literal(str(new)).concat(func.substr(RevisionFile.path, len(f"{old}/")))
        session.execute(update(RevisionFile).where(inside).values(path=moved))
