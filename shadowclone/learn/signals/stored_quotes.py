"""Judges again the evidence whose transcript can no longer be read, by its stored quote."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import Kind
from shadowclone.learn.signals.assess import assess
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.learn.signals.statements import Statement
from shadowclone.learn.signals.store import IndexedMessage, add_evidence, revise
from shadowclone.learn.version import VERSION
from shadowclone.models.index import Event
from shadowclone.models.rules import Evidence, Rule


def judge_stored_quotes(session: Session) -> None:
    """Judge again, by its stored quote, the evidence whose message could not be read.

    Call it only after every readable message has been judged.
    """
    is_quoted = Evidence.wording.is_(None) & ~Evidence.withdrawn
    is_outdated = Evidence.version < VERSION
    found_to_recur = select(Event.key).where(Event.signal.is_(None), Event.context != b"")
    unread = select(Evidence).where(is_quoted, is_outdated | Evidence.event_key.in_(found_to_recur))
    waiting = session.scalars(unread.order_by(Evidence.at)).all()
    if not waiting:
        return
    foreign = _set_aside_elsewhere(session)
    kept = select(Evidence.digest, Evidence.quote).where(
        Evidence.quote.is_not(None), is_outdated | (Evidence.topic.is_(None))
    )
    quotes = dict(session.execute(kept).all())
    new = []
    for evidence in waiting:
        if evidence.digest not in foreign and evidence.version == VERSION:
            continue
        # Version 1 of the learner kept few quotes. The same digest means the same words.
        evidence.quote = evidence.quote or quotes.get(evidence.digest)
        if not evidence.quote and evidence.digest not in foreign:
            _judge_by_its_rule(session, evidence)
            continue
        is_own = evidence.digest not in foreign
        statements = _by_wording(evidence.quote or "", Firmness(evidence.force)) if is_own else []
        where = (evidence.event_key, evidence.place_id, evidence.at)
        new += revise(
            IndexedMessage(0, *where, Kind.PROMPT, evidence.likely_at), [evidence], statements
        )
    session.flush()
    add_evidence(session, new)


def _judge_by_its_rule(session: Session, evidence: Evidence) -> None:
    """Judge evidence that has no quote by the text of its rule.

    That text is never copied into the evidence, since it may be another owner's.
    """
    rule = session.get(Rule, evidence.rule_id) if evidence.rule_id else None
    forces = [
        each.force for each in _by_wording(rule.text if rule else "", Firmness(evidence.force))
    ]
    evidence.force, evidence.withdrawn = max(forces, default=evidence.force), not forces
    evidence.version = VERSION


def _by_wording(quote: str, force: Firmness) -> list[Statement]:
    """Return the statements in a quote, none of them firmer than `force`.

    The message round the quote may have cast doubt on it.
    """
    found = assess(quote).statements
    return [each._replace(force=min(each.force, force)) for each in found]


def _set_aside_elsewhere(session: Session) -> set[int]:
    """Return the digests of clauses that were set aside where they can still be read."""
    with_asides = select(Event.key).where(Event.aside.is_not(None))
    clauses = select(Evidence.event_key, Evidence.digest, Evidence.quote, Evidence.withdrawn)
    rows = session.execute(clauses.where(Evidence.event_key.in_(with_asides))).all()
    # A clause that is now filed under a topic has a new digest, and is still the user's.
    standing = {(row.event_key, row.quote) for row in rows if not row.withdrawn}
    return {
        row.digest for row in rows if row.withdrawn and (row.event_key, row.quote) not in standing
    }
