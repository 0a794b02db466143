"""The one way to change rules: take in the user's edits, change, and write the profile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy.orm import Session

from shadowclone.core.revisions.plan import Plan
from shadowclone.core.revisions.writer import Writer, include_done, rehearse
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.copies import refresh_copies
from shadowclone.deliver.installs.guard_hooks import follow_guards
from shadowclone.learn.curation.catching_up import catch_up
from shadowclone.learn.curation.consent_changes import hide_excluded_proposals
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.decisions import Decider
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.revisions import Revision
from shadowclone.profile.caching import write_compiled
from shadowclone.profile.decisions import Journal, claim, has_unclaimed
from shadowclone.profile.files import ProfileFiles
from shadowclone.profile.last_good import drop_kept_edits
from shadowclone.profile.publish import plan_profile, record_written

_UNWRITTEN_MARK = "unwritten"


@contextmanager
def editing_rules(
    workspace: Workspace,
    summary: str,
    derived: bool = False,
    decider: Decider = Decider.USER,
    is_told: bool = False,
    order: Sequence[str] = (),
) -> Iterator[Session]:
    """Yield a session in which to change rules, then write the profile as one revision.

    If the body raises or a file cannot be written, nothing is changed. `summary` names the
    revision and quotes no rule. The revision waits to be told of, unless the caller does that.
    `order` holds ids in the order that their bullets are to have. The body may fill it.
    """
    with workspace.changing() as writer:
        for is_first in (True, False):
            with workspace.database.write() as session:
                files = ProfileFiles(workspace.paths, session)
                journal = Journal(session, workspace.clock())
                unwritten = has_unclaimed(session) and get_mark(session, _UNWRITTEN_MARK)
                earlier = catch_up(session, workspace, journal, files)
                # What happened earlier gets a revision of its own, or `undo` would reverse both.
                waits = is_first and (
                    earlier.is_of_files or (has_unclaimed(session) and not derived)
                )
                if not waits:
                    yield session
                    update_rules(session, journal.record(decider))
                    journal.record(Decider.PROGRAM)
                hide_excluded_proposals(session, workspace.consent)
                name = summary if summary and not waits else earlier.summary
                plan = plan_profile(session, files, name, () if waits else order)
                plan.derived = earlier.is_derived if waits else derived
                if unwritten and plan.derived:
                    plan.summary, plan.derived = unwritten, False
                rehearse(plan)
                decides = has_unclaimed(session)
                if decides:
                    # If we are killed now, the next command writes this revision under its name.
                    set_mark(session, _UNWRITTEN_MARK, "" if plan.derived else plan.summary)
            is_untold = (decides or earlier.is_of_files) and (waits or not is_told)
            _publish(workspace, writer, plan, files, decides, is_untold)
            if not waits:
                return


def refresh(workspace: Workspace, summary: str = "") -> None:
    """Bring rules and files up to date with consent and with each other."""
    with editing_rules(workspace, summary, derived=True):
        pass


def _publish(
    workspace: Workspace,
    writer: Writer,
    plan: Plan,
    files: ProfileFiles,
    decides: bool,
    is_untold: bool,
) -> None:
    paths, hand_edits = workspace.paths, files.hand_edits()

    def note_written(session: Session) -> None:
        files.note_seen(session)
        record_written(session)

    def finish(session: Session, number: int) -> None:
        claim(session, number)
        include_done(session, number, hand_edits)
        session.get_one(Revision, number).untold = is_untold
        note_written(session)

    # Made apart from the plan, so that an undo empties the profile and does not lose it.
    paths.profile.mkdir(exist_ok=True)
    revision = writer.apply(plan, alongside=finish if decides or hand_edits or plan else None)
    with workspace.database.write() as session:
        if revision is None:
            note_written(session)
        write_compiled(session, workspace.settings, files)
    drop_kept_edits(paths)
    for path in (*paths.superseded, paths.catch_up):
        path.unlink(missing_ok=True)
    workspace.stale_copies = refresh_copies(workspace, writer) + follow_guards(workspace, writer)
    if paths.additions.exists():
        from shadowclone.skills.library.additions import refresh_additions

        workspace.stale_copies += refresh_additions(workspace, writer)
