"""Finds each captured prompt among the judged messages, so that it counts once or not at all."""

from contextlib import suppress
from itertools import takewhile

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from shadowclone.agents.parsing.lines import CORRUPT, lines_from
from shadowclone.agents.parsing.pairing import hint_in, words_hint
from shadowclone.agents.protocols.live import LivePart
from shadowclone.agents.registry import part_of
from shadowclone.learn.rules.evidence import bare
from shadowclone.models.decisions import Action, Decision
from shadowclone.models.index import AgentSession, Capture, Event, Place, Transcript
from shadowclone.models.rules import Evidence, Rule
from shadowclone.transcripts.sources import SOURCE_FACTS

_CLOCK_SLACK = 60_000
"""How long before its capture a client may have dated a prompt."""


def confirm_captures(session: Session) -> dict[str, int]:
    """Swap each capture's evidence for its message's own, or withdraw it if that gives none.

    Call it after every message has been judged, and before evidence is grouped. A capture that no
    transcript shows yet goes on waiting. Return when the user undid any of their rules.
    """
    session.execute(delete(Capture).where(Capture.key.not_in(select(Evidence.event_key))))
    query = select(Capture, AgentSession).join_from(Capture, Place).join_from(Place, AgentSession)
    waiting = session.execute(query.where(Place.visible)).all()
    undone_at = _undone(session) if waiting else {}
    for capture, origin in waiting:
        unmatched = []
        for evidence in session.scalars(select(Evidence).filter_by(event_key=capture.key)).all():
            alike = _same_clause(session, evidence, origin)
            # One that was grouped before the capture is from an earlier message.
            fresh = (each for each in alike if each.rule_id is None or each.id > evidence.id)
            if twin := min(fresh, key=lambda each: abs(each.at - evidence.at), default=None):
                twin.rule_id, twin.owner = evidence.rule_id, evidence.owner
                twin.former_rule_id = evidence.former_rule_id
                if evidence.rule_id in undone_at:
                    undone_at[evidence.rule_id] = max(undone_at[evidence.rule_id], twin.at)
                session.delete(evidence)
            elif all(each.withdrawn for each in alike):
                unmatched.append(evidence)
        if unmatched and _was_sent(session, capture, origin, unmatched):
            for evidence in unmatched:
                evidence.withdrawn = True
            session.delete(capture)
        session.flush()
    return undone_at


def _undone(session: Session) -> dict[str, int]:
    captured = select(Evidence.rule_id).where(Evidence.event_key.in_(select(Capture.key)))
    query = select(Rule.id, func.max(Decision.at)).join(Decision, Decision.rule_id == Rule.id)
    query = query.where(Rule.id.in_(captured), Rule.held.is_not(None))
    return dict(session.execute(query.filter_by(action=Action.UNDO).group_by(Rule.id)).all())


def _same_clause(session: Session, captured: Evidence, origin: AgentSession) -> list[Evidence]:
    """Return the evidence that the transcripts of its session and forks gave for the same words."""
    places = select(Place.id).join(AgentSession).where(AgentSession.family == origin.family)
    query = select(Evidence).where(Evidence.place_id.in_(places))
    is_indexed = Evidence.event_key.not_in(select(Capture.key))
    return list(session.scalars(query.where(Evidence.digest == captured.digest, is_indexed)))


def _was_sent(
    session: Session, capture: Capture, origin: AgentSession, evidence: list[Evidence]
) -> bool:
    """Return whether the judged part of the session's transcript holds the captured prompt.

    The index cannot say, since it has no event for a headless run, a paste or a command's body.
    """
    is_named = Transcript.name.endswith(f"{origin.name}.jsonl", autoescape=True)
    is_named |= Transcript.name.endswith(origin.name, autoescape=True)
    query = select(Transcript).filter_by(source=origin.source, present=True)
    found = session.scalar(query.where((Transcript.path == capture.transcript) | is_named))
    if found is None:
        return False
    # A store's offset counts events. One that is a database has no size, and no lines to search.
    is_log = SOURCE_FACTS[origin.source].is_log
    end = found.offset if is_log else int(found.stamp.partition(":")[0])
    if end and end == capture.searched:
        return False
    unjudged = select(Event.id).filter_by(transcript_id=found.id, signal=None, is_copy=False)
    if session.scalar(unjudged.join(Place).where(Place.visible).limit(1)):
        return False
    capture.searched = end
    if not end:
        since = min(each.at for each in evidence) - _CLOCK_SLACK
        keys = select(Event.key).filter_by(transcript_id=found.id).where(Event.at >= since)
        return hint_in(capture.key) in map(hint_in, session.scalars(keys))
    agent: LivePart = part_of(origin.source, "live")
    quotes = [quote for each in evidence if (quote := bare(each.quote))]
    for line in takewhile(lambda each: each.end <= end, lines_from(found.path, 0)):
        with suppress(*CORRUPT):
            if text := agent.sent_text(line.content):
                letters = bare(text)
                if words_hint(text) == hint_in(capture.key) or any(q in letters for q in quotes):
                    return True
    return False
