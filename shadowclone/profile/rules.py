"""Looks rules up in the database."""

from sqlalchemy import case, select
from sqlalchemy.orm import Session

from shadowclone.core.errors import UserError
from shadowclone.models.rules import Rule, Status

IN_ORDER = (
    case({status.value: number for number, status in enumerate(Status)}, value=Rule.status),
    case((Rule.status == Status.CANDIDATE, -Rule.chance), else_=0),
    -Rule.strength,
    Rule.id,
)


def list_rules(session: Session, status: Status | None = None) -> list[Rule]:
    """Return the visible rules by status: candidates best first, others most repeated first."""
    query = select(Rule).where(~Rule.hidden).order_by(*IN_ORDER)
    return list(session.scalars(query.filter_by(status=status) if status else query))


def find_rule(session: Session, prefix: str) -> Rule:
    """Return the one visible rule whose id starts with `prefix`, or raise `UserError`."""
    query = select(Rule).where(~Rule.hidden, Rule.id.startswith(prefix.lower(), autoescape=True))
    found = session.scalars(query.limit(2)).all() if prefix else []
    if len(found) != 1:
        problem = "More than one rule's id starts with" if found else "There is no rule"
        raise UserError(f"{problem} '{prefix}'. List them with: shadowclone rules --all")
    return found[0]
