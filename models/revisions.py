"""The record of every change to a file, which is also the journal that finishes a killed one."""

import msgspec
import zstandard
from sqlalchemy import Dialect, ForeignKey, LargeBinary, TypeDecorator, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from shadowclone.models.base import Base

Sides = tuple[bytes | None, bytes | None]
"""A file's content before and after. None stands for no file."""


class _PackedSides(TypeDecorator[Sides]):
    """Compresses both sides as one, so that the second costs only what has changed."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Sides | None, dialect: Dialect) -> bytes:
        return zstandard.compress(msgspec.msgpack.encode(value), 6)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Sides:
        return msgspec.msgpack.decode(zstandard.decompress(value or b""), type=Sides)


class RevisionFile(Base):
    __tablename__ = "revision_files"

    id: Mapped[int] = mapped_column(primary_key=True)
    revision_id: Mapped[int] = mapped_column(ForeignKey("revisions.id"), index=True)
    path: Mapped[str]
    sides: Mapped[Sides] = mapped_column(_PackedSides)
    """With a patch, a file that was there is stored as empty."""
    patch: Mapped[bytes | None]
    """A `changes.patch.Patch`, which is all that is kept of a file of the user's."""
    mode: Mapped[int]
    old_mode: Mapped[int | None]
    """As in `changes.plan.Change`."""
    new_folders: Mapped[int]
    """How many of the folders above the file were made for it."""

    @property
    def before(self) -> bytes | None:
        return self.sides[0]

    @property
    def after(self) -> bytes | None:
        return self.sides[1]


class Revision(Base):
    __tablename__ = "revisions"
    # Ids are shown to the user, so one is never given out twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[int]
    summary: Mapped[str]
    applied: Mapped[bool] = mapped_column(default=False)
    derived: Mapped[bool] = mapped_column(default=False)
    undoes: Mapped[int | None]
    untold: Mapped[bool] = mapped_column(server_default=text("0"), index=True)
    """Whether the user has yet to be told what it did to their rules."""
    files: Mapped[list[RevisionFile]] = relationship(
        cascade="all, delete-orphan", order_by=RevisionFile.id
    )
