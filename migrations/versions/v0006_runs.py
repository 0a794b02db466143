"""Tables for runs and evaluations. The library imports their old folders when it first looks."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("started_at", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("engine", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("repository", sa.JSON(), nullable=False),
        sa.Column("profile_sha256", sa.String(), nullable=False),
        sa.Column("rule_ids", sa.JSON(), nullable=False),
        sa.Column("skills", sa.JSON(), nullable=False),
        sa.Column("limits", sa.JSON(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("detail", sa.String(), nullable=False),
        sa.Column("agent_outcome", sa.String(), nullable=True),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("files_changed", sa.JSON(), nullable=True),
        sa.Column("tree", sa.String(), nullable=True),
        sa.Column("is_prepared", sa.Boolean(), nullable=False),
        sa.Column("worked_until", sa.Double(), nullable=False),
        sa.Column("check", sa.JSON(), nullable=True),
        sa.Column("denials", sa.JSON(), nullable=True),
        sa.Column("guards_broken", sa.JSON(), nullable=False),
        sa.Column("cost_usd", sa.Double(), nullable=True),
        sa.Column("turns", sa.Integer(), nullable=True),
        sa.Column("commit", sa.String(), nullable=True),
        sa.Column("actions", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_runs"),
        sa.UniqueConstraint("id", name="uq_runs_id"),
    )
    op.create_table(
        "evaluations",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("started_at", sa.String(), nullable=False),
        sa.Column("repository", sa.JSON(), nullable=False),
        sa.Column("tasks", sa.JSON(), nullable=False),
        sa.Column("slots", sa.JSON(), nullable=False),
        sa.Column("engine", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("judge", sa.String(), nullable=False),
        sa.Column("judge_model", sa.String(), nullable=True),
        sa.Column("limits", sa.JSON(), nullable=False),
        sa.Column("check", sa.String(), nullable=True),
        sa.Column("guidance", sa.String(), nullable=False),
        sa.Column("skills", sa.JSON(), nullable=False),
        sa.Column("rubric", sa.JSON(), nullable=False),
        sa.Column("rubric_sha256", sa.String(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("unclean", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_evaluations"),
        sa.UniqueConstraint("id", name="uq_evaluations_id"),
    )
    op.create_table(
        "trials",
        sa.Column("evaluation_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("work", sa.JSON(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=True),
        sa.Column("diff", sa.String(), nullable=False),
        sa.Column("check", sa.JSON(), nullable=True),
        sa.Column("is_complete", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("evaluation_id", "number", name="pk_trials"),
        sa.ForeignKeyConstraint(
            ["evaluation_id"],
            ["evaluations.id"],
            name="fk_trials_evaluation_id",
            ondelete="CASCADE",
        ),
    )
    op.create_table(
        "votes",
        sa.Column("evaluation_id", sa.String(), nullable=False),
        sa.Column("trial", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("evaluation_id", "trial", "number", name="pk_votes"),
        sa.ForeignKeyConstraint(
            ["evaluation_id"], ["evaluations.id"], name="fk_votes_evaluation_id", ondelete="CASCADE"
        ),
    )
