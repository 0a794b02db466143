"""The one way to change rules: take in the user's edits, change, and write the profile."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.notices import RULES, leave_notice
from shadowclone.core.revisions.plan import Plan
from shadowclone.core.revisions.writer import Writer
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.guards.guard import encode_guards, read_guards
from shadowclone.deliver.installs.copies import refresh_copies
from shadowclone.learn.curation.consent_changes import follow_consent, hide_excluded_proposals
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.decisions import Decider
from shadowclone.models.index import Place
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.rules import Evidence, Rule
from shadowclone.profile.decisions import Journal, claim, has_unclaimed, new_parts
from shadowclone.profile.hand_edits import ProfileFiles, take_in_edits
from shadowclone.profile.markdown import id_for
from shadowclone.profile.publish import IN_PROFILE, plan_profile, record_written, write_standing

_UNWRITTEN_MARK = "unwritten"


@contextmanager
def editing_rules(
    workspace: Workspace, summary: str, derived: bool = False, decider: Decider = Decider.USER
) -> Iterator[Session]:
    """Yield a session in which to change rules, then write the profile as one revision.

    If the body raises, nothing is changed. `summary` names the revision and quotes no rule.
    """
    with workspace.changing() as writer:
        for may_wait in (not derived, False):
            files = ProfileFiles(workspace.paths.profile)
            with workspace.database.write() as session:
                journal = Journal(session, workspace.clock())
                unwritten = has_unclaimed(session) and get_mark(session, _UNWRITTEN_MARK)
                followed = _catch_up(session, workspace, journal, files)
                # What happened earlier gets a revision of its own, or `undo` would reverse both.
                waits = may_wait and has_unclaimed(session)
                if not waits:
                    yield session
                    update_rules(session, journal.record(decider))
                    journal.record(Decider.PROGRAM)
                hide_excluded_proposals(session, workspace.consent)
                plan = plan_profile(session, files, followed if waits or not summary else summary)
                _guard_parts(session, workspace.paths, plan)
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


def refresh(workspace: Workspace, summary: str = "") -> None:
    """Bring rules and files up to date with consent and with each other."""
    with editing_rules(workspace, summary, derived=True):
        pass


def _catch_up(session: Session, workspace: Workspace, journal: Journal, files: ProfileFiles) -> str:
    """Take in edits by hand and changes of consent, and return a summary for their revision."""
    take_in_edits(session, files, workspace.clock())
    # A guarded rule counts as accepted, and the guards' file can outlive the database.
    guarded = Rule.id.in_([guard.rule for guard in read_guards(workspace.paths)])
    for rule in session.scalars(select(Rule).where(guarded, IN_PROFILE, Rule.decided_at.is_(None))):
        rule.decided_at = workspace.clock()
    edited, consented = journal.record(Decider.USER), follow_consent(session, workspace.settings)
    if edited or consented:
        active = set(session.scalars(select(Rule.id).where(IN_PROFILE)))
        update_rules(session, edited, everything=consented)
        journal.record(Decider.PROGRAM)
        _tell_of_held(session, workspace.paths, active)
    return "Follow what may be read" if consented and not edited else "Follow edits made by hand"


def _tell_of_held(session: Session, paths: Paths, active: set[str]) -> None:
    of_held = select(Evidence.rule_id).join(Place).where(Place.held)
    if held := active & set(
        session.scalars(select(Rule.id).where(~IN_PROFILE, Rule.id.in_(of_held)))
    ):
        leave_notice(
            paths,
            RULES,
            "These rules are held back, since they come from sessions that cannot be placed and "
            f"so may be excluded: {', '.join(sorted(held))}. See: shadowclone sources held",
        )


def _guard_parts(session: Session, paths: Paths, plan: Plan) -> None:
    """Give each new part of a rule that was split between owners the guard of the whole."""
    guards = read_guards(paths)
    by_wording, guarded = {each.wording: each for each in guards}, {each.rule for each in guards}
    added = [
        by_wording[wording]._replace(rule=rule_id)
        for rule_id, text in (new_parts(session) if guards else {}).items()
        if rule_id not in guarded and (wording := id_for("", text)) in by_wording
    ]
    if added:
        plan.write(paths.guards, encode_guards(guards + added))


def _publish(workspace: Workspace, writer: Writer, plan: Plan, decides: bool) -> None:
    # Made apart from the plan, so that an undo empties the profile and does not lose it.
    workspace.paths.profile.mkdir(exist_ok=True)
    writer.apply(plan, alongside=claim if decides else None)
    with workspace.database.write() as session:
        record_written(session)
        write_standing(session, workspace.settings)
    workspace.stale_copies = refresh_copies(workspace, writer)
    if workspace.paths.additions.exists():
        from shadowclone.skills.library.additions import refresh_additions

        workspace.stale_copies += refresh_additions(workspace, writer)
