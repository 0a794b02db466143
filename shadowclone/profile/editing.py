"""The one way to change rules: take in the user's edits, change, and write the profile."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from shadowclone.index.forks import settle_forks
from shadowclone.index.places import apply_consent, locate_places
from shadowclone.index.settle import mark_unsettled
from shadowclone.integrations.copies import refresh_copies
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.database import get_mark, set_mark
from shadowclone.profile.edits import ProfileFiles, take_in_edits
from shadowclone.profile.publish import plan_profile, record_written, write_standing
from shadowclone.workspace import Workspace

_CONSENT_MARK = "consent"


@contextmanager
def editing_rules(
    workspace: Workspace, summary: str, changes: bool = True, derived: bool = False
) -> Iterator[Session]:
    """If the body raises, nothing is changed. `summary` names the revision and quotes no rule."""
    with workspace.changing() as writer:
        files = ProfileFiles(workspace.paths.profile)
        with workspace.database.write() as session:
            edited = take_in_edits(session, files, workspace.clock())
            if _follow_consent(session, workspace) or edited:
                update_rules(session)
            yield session
            if changes:
                update_rules(session)
            plan = plan_profile(session, files, summary)
            plan.derived = derived
        # Made apart from the plan, so that an undo empties the profile and does not lose it.
        workspace.paths.profile.mkdir(exist_ok=True)
        writer.apply(plan)
        with workspace.database.write() as session:
            record_written(session)
            write_standing(session, workspace.paths)
        workspace.stale_copies = refresh_copies(workspace, writer)
        if workspace.paths.additions.exists():
            from shadowclone.skills.additions import refresh_additions

            workspace.stale_copies += refresh_additions(workspace, writer)


def refresh(workspace: Workspace, summary: str = "Follow edits made by hand") -> None:
    """Bring rules and files up to date with consent and with each other."""
    with editing_rules(workspace, summary, changes=False, derived=True):
        pass


def _follow_consent(session: Session, workspace: Workspace) -> bool:
    consent = workspace.consent
    present = repr((sorted(consent.sources), sorted(consent.excluded), consent.forgotten))
    if get_mark(session, _CONSENT_MARK) == present:
        return False
    set_mark(session, _CONSENT_MARK, present)
    settle_forks(session, consent)
    locate_places(session, workspace.settings)
    apply_consent(session, workspace.settings)
    # What has become visible may not have been assessed yet.
    mark_unsettled(session)
    return True
