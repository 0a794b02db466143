"""Rules and their evidence, which outlive transcripts."""

from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint
from sqlalchemy import text as sql
from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base

Basis = list[list[int]]
"""Pieces of evidence, each as its event key and digest. Unlike ids, those are never reused."""


class Status(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    RETIRED = "retired"
    REJECTED = "rejected"


class Provenance(StrEnum):
    DECLARED = "declared"
    QUOTED = "quoted"
    HABIT = "habit"
    DISTILLED = "distilled"


class Opinion(StrEnum):
    """What a consolidation made of a rule."""

    LASTING = "lasting"
    DOUBTFUL = "doubtful"
    WITHDRAWN = "withdrawn"
    MERGED = "merged"
    """The rule that `contradicts` names covers it, and holds its evidence."""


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
    contradicts: Mapped[str | None] = mapped_column(index=True)
    """The rule that replaced this one, or that this candidate would replace."""
    resembles: Mapped[str | None] = mapped_column(index=True)
    """The rejected rule that keeps this one from becoming active."""
    proposed: Mapped[bool] = mapped_column(default=False)
    """Whether an agent or a file suggested it. It needs no evidence to wait in the inbox."""
    sessions: Mapped[int] = mapped_column(default=0)
    strength: Mapped[float] = mapped_column(default=0.0)
    chance: Mapped[float] = mapped_column(default=0.0, server_default=sql("0.5"))
    """That the user would accept it."""
    held: Mapped[int | None]
    """How much evidence it had when the user undid a change. It stays put until it has more."""
    restored: Mapped[bool] = mapped_column(default=False, server_default=sql("0"))
    """Whether it was read back from the profile, and stands on evidence that was lost."""
    stale: Mapped[bool] = mapped_column(default=False, server_default=sql("0"), index=True)
    """Whether its evidence has changed since it was worked out. Database triggers set this."""
    opinion: Mapped[str | None]
    """While it has one, learning without a model leaves its text alone."""
    opinion_until: Mapped[int | None]
    """The time of the latest evidence that the model knew of. Only later words can overrule it."""
    basis: Mapped[Basis | None] = mapped_column(JSON(none_as_null=True))
    """The evidence that the model's text may draw on, wherever that has gone since."""
    shelved_opinion: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """The opinion and its text, kept while consent hides words that the text borrows."""
    replaces: Mapped[str | None] = mapped_column(index=True)
    """The rule that a model says this one conflicts with."""
    guard: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    """As its bullet spells it. Kept while the rule is out of the profile, to return with it."""
    trigger: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    """The commands and paths for which it waits. Kept in the same way as the guard."""
    offered_guard: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    """One that came from another machine or from a teammate, and that the user has not taken."""
    received: Mapped[bool] = mapped_column(default=False, server_default=sql("0"))
    """Whether another machine has it too. It then needs no evidence here, and keeps its words."""
    shared_rank: Mapped[float] = mapped_column(default=0.0, server_default=sql("0"))
    shared_at: Mapped[int] = mapped_column(default=0, server_default=sql("0"))
    """Its rank on other machines, and the day on which it was last asserted there."""
    forked_from: Mapped[str | None]
    """The rule of which this is a second edit, until the user has chosen between the two."""
    imported_from: Mapped[str | None]
    """The file that it was imported from."""
    imported_elsewhere: Mapped[bool] = mapped_column(default=False, server_default=sql("0"))
    """Whether another machine has it from a file, which may be a private one."""
    written_trigger: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    written_text: Mapped[str | None]
    written_scope: Mapped[str | None]
    written_guard: Mapped[Any] = mapped_column(JSON(none_as_null=True), nullable=True)
    """The bullet as last seen in the profile: the base for telling the user's edits from ours."""

    @property
    def is_imported(self) -> bool:
        """Whether a file gave it, on this machine or another."""
        return bool(self.imported_from or self.imported_elsewhere)


class SeenFile(Base):
    """A file of the profile as last seen, by which an edit is shown and an accident mended."""

    __tablename__ = "seen_files"

    scope: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class RuleTerm(Base):
    """The index by which new evidence finds the rules that it may bear on."""

    __tablename__ = "rule_terms"
    __table_args__ = ({"sqlite_with_rowid": False},)

    term: Mapped[int] = mapped_column(primary_key=True)
    """A hash of a shelf and a term."""
    rule_id: Mapped[str] = mapped_column(
        ForeignKey("rules.id", ondelete="CASCADE"), primary_key=True, index=True
    )


class Evidence(Base):
    """One clause of one message."""

    __tablename__ = "evidence"
    __table_args__ = (
        # A fork keeps an event's key but not always its time; a rewrite does the reverse.
        UniqueConstraint("event_key", "digest"),
        UniqueConstraint("place_id", "at", "digest"),
        Index("ix_evidence_former", "former_rule_id", sqlite_where=sql("former_rule_id NOT NULL")),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    event_key: Mapped[int]
    place_id: Mapped[int] = mapped_column(ForeignKey("places.id"))
    at: Mapped[int]
    digest: Mapped[int]
    """A hash of the redacted clause."""
    quote: Mapped[str | None]
    """Redacted and short. None while it is kept as a hash, and empty if its words were lost."""
    wording: Mapped[str | None]
    """The observation that a model drew from the quote. Its quotes share one digest."""
    lent: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))
    """Hashes of the words of `wording` that the message holds, in or outside the quote."""
    pending: Mapped[bool] = mapped_column(server_default=sql("0"))
    """Whether it belongs to an observation that counts for no rule."""
    considered: Mapped[bool] = mapped_column(server_default=sql("0"))
    """Whether a consolidation has dealt with it."""
    former_rule_id: Mapped[str | None]
    """The rule that had it before it was merged into another."""
    score: Mapped[float]
    force: Mapped[int]
    says_global: Mapped[bool]
    rule_id: Mapped[str | None] = mapped_column(
        ForeignKey("rules.id", deferrable=True, initially="DEFERRED"), index=True
    )
    owner: Mapped[str | None]
    """The owner that it was grouped under."""
    version: Mapped[int] = mapped_column(server_default=sql("1"))
    """Of the learner that judged it."""
    withdrawn: Mapped[bool] = mapped_column(server_default=sql("0"))
    """Whether a later judgement found it to be no evidence. It then only ties a rule to consent."""
    fragment: Mapped[bool] = mapped_column(server_default=sql("0"))
    """Whether the quote is unfit to be a rule's text."""
    topic: Mapped[str | None]
    """What it asks for, whatever the words."""
    occasion: Mapped[str | None]
    """When it says that this is due."""
    seen_command: Mapped[str | None]
    seen_occasion: Mapped[str | None]
    """The bare command with which the agent did it, and the act that followed."""
    seen_until: Mapped[int | None]
    """How far its transcript had been read when those were noted. -1 once no more can count."""
    likely_at: Mapped[int | None]
    """If `at` lay in the future when it was read: the earliest that it can have been said."""

    @property
    def statement(self) -> str:
        """What it says as a rule. Empty once its words are no longer kept."""
        return self.wording or self.quote or ""


class Amendment(Base):
    """One change that a consolidation proposes, until the user takes or declines it."""

    __tablename__ = "amendments"

    id: Mapped[int] = mapped_column(primary_key=True)
    owner: Mapped[str]
    opinion: Mapped[str]
    text: Mapped[str]
    """Empty if it withdraws its rule, or if that rule is not the model's to word."""
    reason: Mapped[str]
    """Why it withdraws its rule."""
    rules: Mapped[dict[str, int | None]] = mapped_column(JSON)
    """The rules that it covers, each with its `decided_at`. The first takes over the others."""
    basis: Mapped[Basis] = mapped_column(JSON)
    """The evidence of its rules and observations, as the model was shown them."""
    replaces: Mapped[str | None]
    needs_user: Mapped[bool]
    """Whether an unattended run must leave it waiting."""
