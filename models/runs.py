"""The receipts of runs, and the designs, trials and votes of evaluations.

Each column is a field of the value that the library works with, and is described there.
"""

from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base

_JSON = JSON(none_as_null=True)


class RunRow(Base):
    __tablename__ = "runs"

    number: Mapped[int] = mapped_column(primary_key=True)
    """Orders those that started in the same second."""
    id: Mapped[str] = mapped_column(unique=True)
    started_at: Mapped[str]
    task: Mapped[str]
    engine: Mapped[str]
    version: Mapped[str | None]
    model: Mapped[str | None]
    repository: Mapped[Any] = mapped_column(_JSON)
    profile_sha256: Mapped[str]
    rule_ids: Mapped[Any] = mapped_column(_JSON)
    skills: Mapped[Any] = mapped_column(_JSON)
    limits: Mapped[Any] = mapped_column(_JSON)
    status: Mapped[str]
    detail: Mapped[str]
    agent_outcome: Mapped[str | None]
    message: Mapped[str]
    files_changed: Mapped[Any | None] = mapped_column(_JSON)
    tree: Mapped[str | None]
    is_prepared: Mapped[bool]
    worked_until: Mapped[float]
    check: Mapped[Any | None] = mapped_column(_JSON)
    denials: Mapped[Any | None] = mapped_column(_JSON)
    guards_broken: Mapped[Any] = mapped_column(_JSON)
    cost_usd: Mapped[float | None]
    turns: Mapped[int | None]
    commit: Mapped[str | None]
    actions: Mapped[Any] = mapped_column(_JSON)


class EvaluationRow(Base):
    __tablename__ = "evaluations"

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    started_at: Mapped[str]
    repository: Mapped[Any] = mapped_column(_JSON)
    tasks: Mapped[Any] = mapped_column(_JSON)
    slots: Mapped[Any] = mapped_column(_JSON)
    engine: Mapped[str]
    version: Mapped[str | None]
    model: Mapped[str | None]
    judge: Mapped[str]
    judge_model: Mapped[str | None]
    limits: Mapped[Any] = mapped_column(_JSON)
    check: Mapped[str | None]
    guidance: Mapped[str]
    skills: Mapped[Any] = mapped_column(_JSON)
    rubric: Mapped[Any] = mapped_column(_JSON)
    rubric_sha256: Mapped[str]
    seed: Mapped[int]
    unclean: Mapped[Any] = mapped_column(_JSON)
    notes: Mapped[Any] = mapped_column(_JSON)


class TrialRow(Base):
    __tablename__ = "trials"

    evaluation_id: Mapped[str] = mapped_column(
        ForeignKey("evaluations.id", ondelete="CASCADE"), primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True)
    work: Mapped[Any] = mapped_column(_JSON)
    seconds: Mapped[float]
    files: Mapped[Any | None] = mapped_column(_JSON)
    diff: Mapped[str]
    check: Mapped[Any | None] = mapped_column(_JSON)
    is_complete: Mapped[bool]


class VoteRow(Base):
    __tablename__ = "votes"

    evaluation_id: Mapped[str] = mapped_column(
        ForeignKey("evaluations.id", ondelete="CASCADE"), primary_key=True
    )
    trial: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    verdicts: Mapped[Any] = mapped_column(_JSON)
