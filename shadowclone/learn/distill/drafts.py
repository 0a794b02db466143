"""Keeps the changes that a consolidation proposes, for as long as what they rest on stands."""

from collections.abc import Iterable

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from shadowclone.learn.rules.evidence import witnesses
from shadowclone.learn.rules.opinions import is_merged
from shadowclone.models.index import Place
from shadowclone.models.rules import Draft, Evidence, Rule


def waiting_drafts(session: Session) -> list[Draft]:
    """Return the drafts, less those that consent or the user has overtaken, which it discards."""
    drafts = session.scalars(select(Draft).order_by(Draft.id)).all()
    if not drafts:
        return []
    owners = {each.evidence.id: each.owner for each in witnesses(session, pending=True)}
    hidden = select(Evidence.rule_id).where(Evidence.considered, Evidence.rule_id.is_not(None))
    partly_hidden = set(session.scalars(hidden.join(Place).where(~Place.visible)))

    def stands(draft: Draft) -> bool:
        rules = [(session.get(Rule, key), decided_at) for key, decided_at in draft.rules.items()]
        return (
            all(owners.get(each) == draft.owner for each in draft.evidence)
            and all(r and not (r.hidden or is_merged(r)) and r.decided_at == at for r, at in rules)
            and partly_hidden.isdisjoint(draft.rules)
        )

    overtaken = [draft for draft in drafts if not stands(draft)]
    discard_drafts(session, overtaken)
    return [draft for draft in drafts if draft not in overtaken]


def discard_drafts(session: Session, drafts: Iterable[Draft] | None = None) -> None:
    """Delete these drafts, or all, and leave what they covered to the next consolidation."""
    for draft in session.scalars(select(Draft)).all() if drafts is None else drafts:
        covered = Evidence.id.in_(draft.evidence) | Evidence.rule_id.in_(draft.rules)
        session.execute(update(Evidence).where(covered).values(considered=False))
        session.delete(draft)
