"""When each rule reached each agent."""

from sqlalchemy.orm import Mapped, mapped_column

from shadowclone.models.base import Base


class Delivery(Base):
    """The first of a day. One row for every session would outgrow the rest of the database."""

    __tablename__ = "deliveries"

    rule_id: Mapped[str] = mapped_column(primary_key=True)
    agent: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[int]
