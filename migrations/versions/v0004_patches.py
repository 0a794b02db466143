"""Revisions keep only our own edit of a file of the user's, and so none of its keys."""

import re

import sqlalchemy as sa
from alembic import op

from shadowclone.core.revisions.patch import Patch, make_patch

revision = "0004"
down_revision = "0003"

# By the revision, since a path is that of a link's target, which may have any name.
_GUEST_EDIT = re.compile(
    r"(?:Undo \d+: )*(?:Install for |Uninstall|Refresh the copy for |\w+ the schedule$)"
)
_RECORD = re.compile(r"/(?:[a-z-]+-(?:global|[0-9a-f]{8})|schedule)\.json$")
_FILES = """
SELECT revision_files.id, path, summary FROM revision_files
JOIN revisions ON revisions.id = revision_id WHERE old_mode IS NULL ORDER BY 1"""
_SIDES = 'SELECT "before", "after" FROM revision_files WHERE id = ?'
_REPLACE = 'UPDATE revision_files SET "before" = ?, "after" = ?, patch = ? WHERE id = ?'


def upgrade() -> None:
    op.add_column("revision_files", sa.Column("patch", sa.LargeBinary(), nullable=True))
    run = op.get_bind().exec_driver_sql
    patches: list[Patch] = []
    for number, path, summary in run(_FILES).all():
        if not (_GUEST_EDIT.match(summary) or path.endswith("/info/exclude")):
            continue
        before, after = run(_SIDES, (number,)).one()
        if _RECORD.search(path) and (before or after).startswith((b'{"agent":', b'{"scheduler":')):
            continue
        patches.append(make_patch(before or b"", after or b"", reversed(patches)))
        run(_REPLACE, (before and b"", after and b"", patches[-1].encode(), number))
    if patches:
        run("INSERT OR REPLACE INTO marks (name, value) VALUES ('unscrubbed', '')")
