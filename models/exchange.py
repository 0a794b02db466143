"""What is kept about rules that came from an instruction file or from another machine."""

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base

EXPORTED = "exported"
"""In place of a source: `export` wrote the passage."""


class SyncBase(Base):
    """What a remote held at the last sync, as hashes: the base of the next three-way merge."""

    __tablename__ = "sync_bases"

    url: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Alias(Base):
    """The id of a rule that a sync has merged into another."""

    __tablename__ = "aliases"

    id: Mapped[str] = mapped_column(primary_key=True)
    rule_id: Mapped[str]


class Refusal(Base):
    """One hash of a rule that another machine has rejected, and whose words never came here."""

    __tablename__ = "refusals"

    digest: Mapped[str] = mapped_column(primary_key=True)
    rule_id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[int]


class Import(Base):
    """One passage of a file that says what a rule says. It holds no text."""

    __tablename__ = "imports"

    file: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    """Of the passage as a rule, by which the next import knows it."""
    rule_id: Mapped[str]
    source: Mapped[str]
    """The source that the file belongs to, or else `EXPORTED`."""
    is_named: Mapped[bool]
    """Whether the user named the file, which is consent enough."""
    lines: Mapped[list[int]] = mapped_column(JSON)
    """A checksum of each of its lines, by which a hook sees that an agent loads it."""
    wording: Mapped[str]
    """Of the rule's text and trigger then. Once those change, the passage no longer says it."""
