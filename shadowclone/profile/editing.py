"""The one way to change rules: take in the user's edits, change, and write the profile."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.changes.plan import Plan
from shadowclone.changes.writer import Writer
from shadowclone.config.consent import AGENT_COMMANDS
from shadowclone.guards.guard import read_guards
from shadowclone.index.forks import settle_forks
from shadowclone.index.places import apply_consent, locate_places
from shadowclone.index.settle import mark_unsettled
from shadowclone.integrations.copies import refresh_copies
from shadowclone.learn.habits.aftermath import forget_commands
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.database import get_mark, set_mark
from shadowclone.models.decisions import Decider
from shadowclone.models.rules import Rule
from shadowclone.profile.decisions import Journal, claim, has_unclaimed
from shadowclone.profile.edits import ProfileFiles, take_in_edits
from shadowclone.profile.publish import IN_PROFILE, plan_profile, record_written, write_standing
from shadowclone.workspace import Workspace

_CONSENT_MARK = "consent"
_UNWRITTEN_MARK = "unwritten"
_FOLLOW = "Follow edits made by hand"


@contextmanager
def editing_rules(workspace: Workspace, summary: str, derived: bool = False) -> Iterator[Session]:
    """If the body raises, nothing is changed. `summary` names the revision and quotes no rule."""
    with workspace.changing() as writer:
        for may_wait in (not derived, False):
            files = ProfileFiles(workspace.paths.profile)
            with workspace.database.write() as session:
                journal = Journal(session, workspace.clock())
                unwritten = has_unclaimed(session) and get_mark(session, _UNWRITTEN_MARK)
                _catch_up(session, workspace, journal, files)
                # What happened earlier gets a revision of its own, or `undo` would reverse both.
                waits = may_wait and has_unclaimed(session)
                if not waits:
                    yield session
                    update_rules(session, journal.record(Decider.USER))
                    journal.record(Decider.PROGRAM)
                plan = plan_profile(session, files, _FOLLOW if waits else summary)
                plan.derived = derived or waits
                if unwritten and plan.derived:
                    plan.summary, plan.derived = unwritten, False
                decides = has_unclaimed(session)
                if decides:
                    # If we are killed now, the next command writes this revision under its name.
                    set_mark(session, _UNWRITTEN_MARK, "" if plan.derived else plan.summary)
            _publish(workspace, writer, plan, decides)
            if not waits:
                return


def refresh(workspace: Workspace, summary: str = _FOLLOW) -> None:
    """Bring rules and files up to date with consent and with each other."""
    with editing_rules(workspace, summary, derived=True):
        pass


def _catch_up(
    session: Session, workspace: Workspace, journal: Journal, files: ProfileFiles
) -> None:
    take_in_edits(session, files, workspace.clock())
    # A guard is a decision, and its file can outlive the database.
    guarded = Rule.id.in_([guard.rule for guard in read_guards(workspace.paths)])
    for rule in session.scalars(select(Rule).where(guarded, IN_PROFILE, Rule.decided_at.is_(None))):
        rule.decided_at = workspace.clock()
    edited, consented = journal.record(Decider.USER), _follow_consent(session, workspace)
    if edited or consented:
        update_rules(session, edited, everything=consented)
        journal.record(Decider.PROGRAM)


def _publish(workspace: Workspace, writer: Writer, plan: Plan, decides: bool) -> None:
    # Made apart from the plan, so that an undo empties the profile and does not lose it.
    workspace.paths.profile.mkdir(exist_ok=True)
    writer.apply(plan, alongside=claim if decides else None)
    with workspace.database.write() as session:
        record_written(session)
        write_standing(session, workspace.paths)
    workspace.stale_copies = refresh_copies(workspace, writer)
    if workspace.paths.additions.exists():
        from shadowclone.skills.additions import refresh_additions

        workspace.stale_copies += refresh_additions(workspace, writer)


def _follow_consent(session: Session, workspace: Workspace) -> bool:
    consent = workspace.consent
    present = repr((sorted(consent.sources), sorted(consent.excluded), consent.forgotten))
    if get_mark(session, _CONSENT_MARK) == present:
        return False
    set_mark(session, _CONSENT_MARK, present)
    settle_forks(session, consent)
    locate_places(session, workspace.settings)
    apply_consent(session, workspace.settings)
    if AGENT_COMMANDS not in consent.sources:
        forget_commands(session)
    # What has become visible may not have been judged yet.
    mark_unsettled(session)
    return True
