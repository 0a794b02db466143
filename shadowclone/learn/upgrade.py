"""Has the whole history judged again after the learner has changed.

Until a `learn` has judged everything, the rules stay as they were. So a run that is killed
loses nothing, and the next one goes on from where it stopped.
"""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from shadowclone.learn.signals.assess import assess
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.learn.version import VERSION
from shadowclone.models.index import Transcript
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.transcripts.index.settle import mark_unsettled

_LEARNER, _REREAD, _JUDGING = "learner", "learner reread", "judging"


def is_outdated(session: Session) -> bool:
    """Return whether the rules were worked out by another version of the learner."""
    return get_mark(session, _LEARNER) not in (None, str(VERSION))


def is_judging(session: Session) -> bool:
    return get_mark(session, _JUDGING) == "yes" or is_outdated(session)


def begin_upgrade(session: Session) -> None:
    """Have every transcript read from its start, a disabled source's once it is allowed again."""
    if is_outdated(session) and get_mark(session, _REREAD) != str(VERSION):
        session.execute(update(Transcript).values(stamp="0:0", fingerprint=-1))
        set_mark(session, _REREAD, str(VERSION))
        mark_unsettled(session)


def begin_judging(session: Session) -> None:
    set_mark(session, _JUDGING, "yes")


def finish_judging(session: Session) -> None:
    if is_outdated(session):
        _judge_restored_rules(session)
        session.execute(update(Rule).values(stale=True))
    set_mark(session, _JUDGING, "no")
    set_mark(session, _LEARNER, str(VERSION))


def _judge_restored_rules(session: Session) -> None:
    """Judge the rules that were restored from the profile, by their own wording."""
    quoted = select(Rule).where(Rule.restored, Rule.provenance == Provenance.QUOTED)
    for rule in session.scalars(quoted.where(Rule.decided_at.is_(None))):
        statements = assess(rule.text).statements
        if not any(each.force >= Firmness.DIRECTIVE and not each.fragment for each in statements):
            rule.status, rule.held = Status.RETIRED, 0
