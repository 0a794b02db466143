"""Marks: named checkpoints, each one row of text."""

from sqlalchemy.orm import Mapped, Session, mapped_column

from shadowclone.models.base import Base

UNSCRUBBED = "unscrubbed"
"""A mark that is set along with deleting private text, and stays until `scrub` has worked."""


class Mark(Base):
    """A named checkpoint, such as the consent under which the rules were last worked out."""

    __tablename__ = "marks"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


def get_mark(session: Session, name: str) -> str | None:
    mark = session.get(Mark, name)
    return mark.value if mark else None


def set_mark(session: Session, name: str, value: str) -> None:
    session.merge(Mark(name=name, value=value))
