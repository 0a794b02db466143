"""Authorship, habits, decisions, and the index and triggers that keep updates local."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_COLUMNS: dict[str, list[tuple[str, Any, str | None]]] = {
    "transcripts": [
        ("closing_offset", sa.Integer, None),
        ("closing_length", sa.Integer, None),
        ("closing_checksum", sa.Integer, None),
    ],
    "events": [
        ("sent_by", sa.String, None),
        ("aside", sa.String, None),
        ("composed", sa.Boolean, "1"),
        ("passages", sa.LargeBinary, None),
        ("context", sa.LargeBinary, None),
    ],
    "rules": [
        ("resembles", sa.String, None),
        ("chance", sa.Double, "0.5"),
        ("held", sa.Integer, None),
        ("restored", sa.Boolean, "0"),
        ("stale", sa.Boolean, "0"),
    ],
    "evidence": [
        ("version", sa.Integer, "1"),
        ("withdrawn", sa.Boolean, "0"),
        ("fragment", sa.Boolean, "0"),
        ("topic", sa.String, None),
        ("occasion", sa.String, None),
        ("seen_command", sa.String, None),
        ("seen_occasion", sa.String, None),
        ("seen_until", sa.Integer, None),
        ("likely_at", sa.Integer, None),
    ],
}

# Whatever changes what a rule rests on marks the rule, in the same transaction.
_OF_PLACES = "SELECT rule_id FROM evidence WHERE place_id IN ({})"
_TRIGGERS = {
    "evidence_deleted": ("DELETE ON evidence", "SELECT old.rule_id"),
    "evidence_changed": (
        "UPDATE OF place_id, at, force, withdrawn, version, seen_command, seen_occasion "
        "ON evidence",
        "SELECT old.rule_id",
    ),
    "place_changed": ("UPDATE OF scope, visible, root ON places", _OF_PLACES.format("new.id")),
    "family_changed": (
        "UPDATE OF family ON sessions",
        _OF_PLACES.format("SELECT id FROM places WHERE session_id = new.id"),
    ),
}

# Version 0001 took a learned rule that it read back from the profile for the user's decision.
_RESTORED = """
UPDATE rules SET decided_at = NULL, restored = 1
WHERE decided_at = created_at AND placed AND status = 'active' AND provenance != 'declared'"""
_DECISIONS = """
INSERT INTO decisions (at, rule_id, action, decider, "after", revision_id)
SELECT coalesce(decided_at, created_at), id,
    CASE WHEN status = 'rejected' THEN 'reject' WHEN status = 'retired' THEN 'retire'
        WHEN decided_at IS NULL THEN 'activate' WHEN provenance = 'declared' THEN 'declare'
        WHEN placed THEN 'move' ELSE 'accept' END,
    CASE WHEN decided_at IS NULL THEN 'program' ELSE 'user' END,
    json_object('text', text, 'status', status, 'scope', scope, 'provenance', provenance,
        'decided_at', decided_at, 'placed', json(CASE WHEN placed THEN 'true' ELSE 'false' END),
        'contradicts', contradicts),
    0
FROM rules WHERE decided_at IS NOT NULL OR status != 'candidate' ORDER BY 1, id"""
_LEARNER = """
INSERT INTO marks (name, value) SELECT 'learner', '1'
WHERE EXISTS (SELECT 1 FROM transcripts) OR EXISTS (SELECT 1 FROM rules)"""


def upgrade() -> None:
    for table, columns in _COLUMNS.items():
        for name, kind, default in columns:
            filled = None if default is None else sa.text(default)
            op.add_column(
                table, sa.Column(name, kind(), server_default=filled, nullable=default is None)
            )
    for column in ("contradicts", "resembles", "stale"):
        op.create_index(f"ix_rules_{column}", "rules", [column])
    op.create_table(
        "rule_terms",
        sa.Column("term", sa.Integer(), nullable=False),
        sa.Column("rule_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["rule_id"], ["rules.id"], name="fk_rule_terms_rule_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("term", "rule_id", name="pk_rule_terms"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_rule_terms_rule_id", "rule_terms", ["rule_id"])
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.Column("rule_id", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("decider", sa.String(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=True),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.Column("revision_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
        sqlite_autoincrement=True,
    )
    for column in ("rule_id", "revision_id"):
        op.create_index(f"ix_decisions_{column}", "decisions", [column])
    for name, (event, rules) in _TRIGGERS.items():
        marking = f"UPDATE rules SET stale = 1 WHERE id IN ({rules})"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} BEGIN {marking}; END")
    for statement in (_RESTORED, _DECISIONS, _LEARNER):
        op.execute(statement)
