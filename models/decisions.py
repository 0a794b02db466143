"""The record of each change to a rule, which is what `undo` reverses."""

from enum import StrEnum
from typing import Any

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base


class Decider(StrEnum):
    USER = "user"
    PROGRAM = "program"


class Action(StrEnum):
    DECLARE = "declare"
    IMPORT = "import"
    """It came from a file, as a candidate."""
    ACCEPT = "accept"
    EDIT = "edit"
    MOVE = "move"
    REJECT = "reject"
    GUARD = "guard"
    """Its guard was turned on, changed or turned off."""
    TRIGGER = "trigger"
    """Its trigger was set, changed or taken off."""
    UNDO = "undo"
    ACTIVATE = "activate"
    REWORD = "reword"
    RETIRE = "retire"
    """For another rule, which contradicts or covers it."""
    WITHDRAW = "withdraw"
    """Its evidence no longer makes it a rule."""
    HIDE = "hide"
    """Consent no longer covers its evidence."""


class Decision(Base):
    __tablename__ = "decisions"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[int]
    rule_id: Mapped[str] = mapped_column(index=True)
    """Not a foreign key: undoing the making of a rule deletes it, and that can be undone too."""
    action: Mapped[str]
    decider: Mapped[str]
    before: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """None if there was no such rule, or if that is not on record."""
    after: Mapped[dict[str, Any]] = mapped_column(JSON)
    revision_id: Mapped[int | None] = mapped_column(index=True)
    """None until its revision is written. 0 if it was made before decisions were recorded."""
