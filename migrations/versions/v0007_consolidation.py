"""Opinions and amendments. What a model had proposed moves from the evidence to its rule."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_TAKEN = "SELECT {} FROM evidence WHERE wording IS NOT NULL AND rule_id = rules.id"
_REPLACED = f"{_TAKEN.format('target')} AND operation IN ('narrow', 'contradict')"
_STATEMENTS = (
    # A rule that a model has worded or supported keeps its text and its status.
    f"""
    UPDATE rules SET
        opinion = CASE WHEN status = 'retired' THEN 'withdrawn'
            WHEN status = 'candidate' AND NOT hidden THEN 'doubtful' ELSE 'lasting' END,
        opinion_until = (SELECT max(at) FROM evidence WHERE rule_id = rules.id),
        basis = (SELECT json_group_array(json_array(event_key, digest)) FROM evidence
            WHERE rule_id = rules.id),
        replaces = ({_REPLACED} ORDER BY at DESC LIMIT 1)
    WHERE EXISTS ({_TAKEN.format(1)})""",
    "UPDATE evidence SET pending = 1 WHERE wording IS NOT NULL AND rule_id IS NULL",
    "UPDATE distilled SET outcome = 'earlier', tries = 0 WHERE outcome IN ('lessons', 'nothing')",
    "ALTER TABLE evidence DROP COLUMN operation",
    "ALTER TABLE evidence DROP COLUMN target",
)


def upgrade() -> None:
    op.add_column("rules", sa.Column("opinion", sa.String()))
    op.add_column("rules", sa.Column("opinion_until", sa.Integer()))
    op.add_column("rules", sa.Column("basis", sa.JSON()))
    op.add_column("rules", sa.Column("shelved_opinion", sa.JSON()))
    op.add_column("rules", sa.Column("replaces", sa.String()))
    op.create_index("ix_rules_replaces", "rules", ["replaces"])
    op.add_column(
        "evidence",
        sa.Column("considered", sa.Boolean(), server_default=sa.text("0"), nullable=False),
    )
    op.add_column("evidence", sa.Column("lent", sa.JSON()))
    op.add_column("evidence", sa.Column("former_rule_id", sa.String()))
    op.create_index(
        "ix_evidence_former",
        "evidence",
        ["former_rule_id"],
        sqlite_where=sa.text("former_rule_id NOT NULL"),
    )
    op.create_table(
        "amendments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("opinion", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("basis", sa.JSON(), nullable=False),
        sa.Column("replaces", sa.String(), nullable=True),
        sa.Column("needs_user", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_amendments"),
    )
    for statement in _STATEMENTS:
        op.execute(statement)
