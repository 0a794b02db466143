"""Rules can be imported from instruction files, and synced between machines."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    for name, kind in (
        ("received", sa.Boolean),
        ("imported_elsewhere", sa.Boolean),
        ("shared_rank", sa.Double),
        ("shared_at", sa.Integer),
    ):
        op.add_column("rules", sa.Column(name, kind(), server_default=sa.text("0"), nullable=False))
    op.add_column("rules", sa.Column("forked_from", sa.String()))
    op.add_column("rules", sa.Column("offered_guard", sa.JSON()))
    op.add_column("rules", sa.Column("imported_from", sa.String()))
    op.create_table(
        "sync_bases",
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("url", name="pk_sync_bases"),
    )
    op.create_table(
        "aliases",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("rule_id", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_aliases"),
    )
    op.create_table(
        "refusals",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("rule_id", sa.String(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "rule_id", name="pk_refusals"),
    )
    op.create_table(
        "imports",
        sa.Column("file", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("rule_id", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("is_named", sa.Boolean(), nullable=False),
        sa.Column("lines", sa.JSON(), nullable=False),
        sa.Column("wording", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("file", "digest", name="pk_imports"),
    )
