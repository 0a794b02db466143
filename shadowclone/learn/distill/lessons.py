"""Keeps what a model found until the user takes it, so that declining loses nothing."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from shadowclone.core.database import Database
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.learn.distill.batch import Batch
from shadowclone.learn.distill.verdict import ReplyVerdict
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.models.calls import Distilled, Outcome
from shadowclone.models.index import Place
from shadowclone.models.rules import Evidence


def mark_moments(session: Session, keys: Collection[int], outcome: Outcome) -> None:
    again = {"outcome": outcome, "tries": Distilled.tries + 1}
    if keys:
        session.connection().execute(
            insert(Distilled).on_conflict_do_update(index_elements=["event_key"], set_=again),
            [{"event_key": key, "outcome": outcome, "tries": 1} for key in keys],
        )


def checkpoint(
    session: Session, batch: Batch, outcome: Outcome, verdict: ReplyVerdict | None
) -> None:
    miscited = set() if verdict is None else verdict.miscited
    tried = select(Distilled.event_key).where(Distilled.event_key.in_(miscited))
    once_more = miscited - set(session.scalars(tried))
    mark_moments(session, {each.key for each in batch.moments.values()} - once_more, outcome)
    mark_moments(session, once_more, Outcome.UNREADABLE)
    # What was forgotten while the call ran must not come back with its answer.
    visible = set(session.scalars(select(Place.id).where(Place.visible)))
    if found := [
        each for each in (verdict.evidence if verdict else []) if each["place_id"] in visible
    ]:
        session.connection().execute(insert(Evidence).on_conflict_do_nothing(), found)


def pending_lessons(database: Database) -> list[Witness]:
    with database.read() as session:
        return witnesses(session, pending=True)


def take_lessons(workspace: Workspace, only: Collection[int] | None = None) -> None:
    """Turn the model's pending evidence into rules. `only` limits it to those moments."""
    with editing_rules(workspace, "Distil") as session:
        for witness in witnesses(session, pending=True):
            witness.evidence.pending = only is not None and witness.evidence.event_key not in only
        session.flush()
