"""Rules and their evidence, which outlive transcripts."""

from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base


class Status(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    RETIRED = "retired"
    REJECTED = "rejected"


class Provenance(StrEnum):
    DECLARED = "declared"
    QUOTED = "quoted"
    DISTILLED = "distilled"


class Rule(Base):
    __tablename__ = "rules"

    id: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    status: Mapped[str]
    scope: Mapped[str]
    provenance: Mapped[str]
    created_at: Mapped[int]
    decided_at: Mapped[int | None]
    """When the user set the status. From then on, learning changes neither it nor the text."""
    placed: Mapped[bool] = mapped_column(default=False)
    """Whether the user chose the scope."""
    hidden: Mapped[bool] = mapped_column(default=False)
    """Whether it rests only on evidence that consent no longer covers."""
    contradicts: Mapped[str | None]
    """The rule that replaced this one, or that this candidate would replace."""
    proposed: Mapped[bool] = mapped_column(default=False)
    """Whether an agent suggested it. It then has no evidence, and only the user can activate it."""
    sessions: Mapped[int] = mapped_column(default=0)
    strength: Mapped[float] = mapped_column(default=0.0)
    written_text: Mapped[str | None]
    written_scope: Mapped[str | None]
    """The bullet as last seen in the profile: the base for telling the user's edits from ours."""


class Evidence(Base):
    """One clause of one message."""

    __tablename__ = "evidence"
    __table_args__ = (
        # A fork keeps an event's key but not always its time; a rewrite does the reverse.
        UniqueConstraint("event_key", "digest"),
        UniqueConstraint("place_id", "at", "digest"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    event_key: Mapped[int]
    place_id: Mapped[int] = mapped_column(ForeignKey("places.id"))
    at: Mapped[int]
    digest: Mapped[int]
    """A hash of the redacted clause."""
    quote: Mapped[str | None]
    """Redacted and short. Only a few are kept for each rule."""
    wording: Mapped[str | None]
    """The rule that a model drew from the quote."""
    operation: Mapped[str | None]
    target: Mapped[str | None]
    """What the model proposed to do, and to which rule."""
    pending: Mapped[bool] = mapped_column(server_default=text("0"))
    """Whether the user has yet to take it in."""
    score: Mapped[float]
    force: Mapped[int]
    says_global: Mapped[bool]
    rule_id: Mapped[str | None] = mapped_column(
        ForeignKey("rules.id", deferrable=True, initially="DEFERRED"), index=True
    )
    owner: Mapped[str | None]
    """The owner that it was grouped under."""

    @property
    def statement(self) -> str:
        """What it says as a rule. Empty once its words are no longer kept."""
        return self.wording or self.quote or ""

    @property
    def replaces(self) -> str | None:
        return self.target if self.operation in ("narrow", "contradict") else None
