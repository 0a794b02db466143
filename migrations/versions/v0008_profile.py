"""Guards move to their rules, the profile's files are remembered, and revisions are compressed."""

import msgspec
import sqlalchemy as sa
import zstandard
from alembic import op

revision = "0008"
down_revision = "0007"

_STATEMENTS = (
    "ALTER TABLE revision_files DROP COLUMN before",
    "ALTER TABLE revision_files DROP COLUMN after",
    # The files are read in the old way once more, by the first command that changes rules.
    """INSERT INTO marks SELECT 'profile read by lines', ''
    WHERE EXISTS (SELECT 1 FROM rules WHERE written_text IS NOT NULL)""",
    # Only this gives back the room that compressing has saved.
    "INSERT OR IGNORE INTO marks SELECT 'unscrubbed', '' FROM revision_files LIMIT 1",
)


def upgrade() -> None:
    op.add_column("rules", sa.Column("guard", sa.JSON()))
    op.add_column("rules", sa.Column("written_guard", sa.JSON()))
    op.create_table(
        "seen_files",
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("scope", name="pk_seen_files"),
    )
    op.add_column(
        "revisions", sa.Column("untold", sa.Boolean(), server_default=sa.text("0"), nullable=False)
    )
    op.create_index("ix_revisions_untold", "revisions", ["untold"])
    op.add_column(
        "revision_files",
        sa.Column("sides", sa.LargeBinary(), server_default=sa.text("x''"), nullable=False),
    )
    execute = op.get_bind().exec_driver_sql
    for number in execute("SELECT id FROM revision_files").scalars().all():
        sides = execute("SELECT before, after FROM revision_files WHERE id = ?", (number,)).one()
        packed = zstandard.compress(msgspec.msgpack.encode(tuple(sides)))
        execute("UPDATE revision_files SET sides = ? WHERE id = ?", (packed, number))
    for statement in _STATEMENTS:
        op.execute(statement)
