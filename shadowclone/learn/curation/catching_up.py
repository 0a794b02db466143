"""Takes in what has happened since the last command: edits by hand, consent, and an upgrade."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.config.paths import Paths
from shadowclone.core.notices import RULES, leave_notice
from shadowclone.core.workspace import Workspace
from shadowclone.learn.curation.consent_changes import follow_consent
from shadowclone.learn.rules.lifecycle import update_rules
from shadowclone.models.decisions import Decider
from shadowclone.models.index import Place
from shadowclone.models.marks import get_mark
from shadowclone.models.rules import Evidence, Rule
from shadowclone.profile.decisions import Journal
from shadowclone.profile.files import ProfileFiles
from shadowclone.profile.hand_edits import take_in_edits
from shadowclone.profile.rules import IN_PROFILE

HAND_EDIT = "Edit by hand"
RESTORATION = "Put back what was emptied or lost"
UPGRADE = "Upgrade the profile"
FIRST_SIGHT = "Read the profile"
CONSENT = "Follow what may be read"
IMPORT = "Import rules"

_BY_LINES_MARK = "profile read by lines"


class CaughtUp(NamedTuple):
    """How to record what was taken in."""

    summary: str
    is_of_files: bool
    """Whether it concerns the profile's files, and so needs a revision of its own."""
    is_derived: bool = True


def catch_up(
    session: Session, workspace: Workspace, journal: Journal, files: ProfileFiles
) -> CaughtUp:
    paths, now = workspace.paths, workspace.clock()
    is_old = not files.is_known and (
        get_mark(session, _BY_LINES_MARK) is not None or paths.old_standing.exists()
    )
    is_upgrade = is_old or paths.old_guards.exists()
    if is_upgrade:
        from shadowclone.profile.upgrade import upgrade_profile  # Late, since it runs once.

        edited = upgrade_profile(session, paths, files, journal, now, is_read_by_lines=is_old)
    else:
        take_in_edits(session, files, now)
        edited = journal.record(Decider.USER)
    consented = follow_consent(session, workspace.settings)
    if edited or consented:
        active = set(session.scalars(select(Rule.id).where(IN_PROFILE)))
        update_rules(session, edited, everything=consented)
        journal.record(Decider.PROGRAM)
        _tell_of_held(session, paths, active)
    if is_upgrade:
        return CaughtUp(UPGRADE, is_of_files=True)
    if edits := files.hand_edits():
        summary = f"{HAND_EDIT}. {RESTORATION}" if files.restored else HAND_EDIT
        # Undoing that a link has appeared would delete its target, so `undo` passes it over.
        new = (each.path.resolve() for each in edits if each.before is None)
        is_link = not all(path.is_relative_to(paths.profile.resolve()) for path in new)
        return CaughtUp(summary, is_of_files=True, is_derived=is_link)
    if files.restored:
        return CaughtUp(RESTORATION, is_of_files=True)
    return CaughtUp(FIRST_SIGHT if edited else CONSENT, is_of_files=False)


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
