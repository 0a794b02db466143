"""What `learn` reports: how often the user steered, and what came of it."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from sqlalchemy import Select, func, select

from shadowclone.core.database import Database
from shadowclone.core.revisions.files import replace_file
from shadowclone.core.storage import StorageError
from shadowclone.core.workspace import Workspace
from shadowclone.deliver.installs.records import read_installs
from shadowclone.learn.curation.transaction import refresh
from shadowclone.learn.rules.inbox import inbox
from shadowclone.learn.saved_mirror import SavedMirror, stamp_of
from shadowclone.models.decisions import Action, Decider, Decision
from shadowclone.models.marks import get_mark, set_mark
from shadowclone.models.revisions import Revision
from shadowclone.models.rules import Amendment, Rule, Status
from shadowclone.profile.rules import list_rules
from shadowclone.transcripts.index.inventory import Inventory
from shadowclone.transcripts.index.places import files_behind_scopes
from shadowclone.transcripts.index.settle import is_unsettled
from shadowclone.transcripts.index.views import Totals, count_totals

IS_LEARNING = Revision.summary.startswith("Learn") | (Revision.summary == "Distil")

_MOST_REPEATED = 8
_TOLD_MARK = "decisions told"


@dataclass(frozen=True)
class Mirror:
    totals: Totals
    unreadable_files: int
    repeated: list[Rule]
    """Of those that were active already."""
    active: list[Rule]
    activated: list[Rule]
    retired: list[Rule]
    withdrawn: list[Rule]
    """The rules that no longer stand, and that the user has not yet been told of."""
    reworded: list[Rule]
    """Likewise, the active ones whose text or scope the learner has changed."""
    candidates: list[Rule]
    has_amendments: bool


Render = Callable[[Mirror], object]
"""Turns a mirror into what is printed, in a form that JSON can hold."""


def active_ids(database: Database) -> set[str]:
    with database.read() as session:
        return set(session.scalars(select(Rule.id).filter_by(status=Status.ACTIVE, hidden=False)))


def build_mirror(workspace: Workspace, active_before: Collection[str], unreadable: int) -> Mirror:
    with workspace.database.read() as session:
        totals, candidates = (
            count_totals(session, workspace.consent),
            inbox(session, workspace.clock()),
        )
        active, retired = (list_rules(session, each) for each in (Status.ACTIVE, Status.RETIRED))
        has_amendments = session.scalar(select(Amendment.id).limit(1)) is not None
        told = int(get_mark(session, _TOLD_MARK) or 0)
        untold = select(Rule).where(~Rule.hidden).order_by(Rule.scope, Rule.created_at, Rule.id)
        withdrawn, reworded = (
            list(session.scalars(untold.where(Rule.id.in_(_changed_since(told, actions)), status)))
            for actions, status in (
                ([Action.WITHDRAW], Rule.status != Status.ACTIVE),
                ([Action.REWORD, Action.MOVE], Rule.status == Status.ACTIVE),
            )
        )
    older = (
        rule
        for rule in active
        if rule.id in active_before and rule.sessions > 1 and rule not in reworded
    )
    repeated = sorted(older, key=lambda rule: -rule.sessions)
    return Mirror(
        totals=totals,
        unreadable_files=unreadable + totals.damaged_files,
        repeated=repeated[:_MOST_REPEATED],
        active=active,
        activated=[rule for rule in active if rule.id not in active_before],
        retired=[rule for rule in retired if rule.id in active_before and rule not in withdrawn],
        withdrawn=withdrawn,
        reworded=[rule for rule in reworded if rule.id in active_before],
        candidates=candidates,
        has_amendments=has_amendments,
    )


def _changed_since(decision: int, actions: list[Action]) -> Select[str]:
    later = select(Decision.rule_id).where(Decision.id > decision, Decision.action.in_(actions))
    was_active = Decision.before["status"].as_string() == Status.ACTIVE
    # Any other revision is told of as it is made, and with its own reason.
    later = later.where(Decision.revision_id.in_(select(Revision.id).where(IS_LEARNING)))
    return later.filter_by(decider=Decider.PROGRAM).where(was_active)


def mark_told(database: Database, mirror: Mirror) -> None:
    """Record that a person has seen these changes. Those of a scheduled run wait until then."""
    if mirror.withdrawn or mirror.reworded:
        with database.write() as session:
            set_mark(session, _TOLD_MARK, str(session.scalar(select(func.max(Decision.id)))))


def save_mirror(workspace: Workspace, inventory: Inventory, render: Render) -> None:
    """Save what the next `learn` is to show if it finds nothing new, unless it has work even so.

    Call it under the lock on learning, or it could write back what `forget` has just deleted.
    """
    paths = workspace.paths
    # Copies of rules lie in other programs' files, and each `learn` checks them.
    footprints = (each for install in read_installs(paths) for each in install.files.values())
    if paths.additions.exists() or any(each.kind == "copy" for each in footprints):
        return
    with workspace.lock("changes"):
        # Stamped before they are read, so that no edit can fall between the two.
        stamp = stamp_of(paths, inputs := _inputs_of_mirror(workspace))
        refresh(workspace)
        idle = build_mirror(workspace, active_ids(workspace.database), 0)
        with workspace.database.read() as session:
            if is_unsettled(session) or idle.withdrawn or idle.reworded:
                return
        shown = render(idle)
        workspace.database.checkpoint()
        stamps = (inventory.stamp, inputs, stamp, stamp_of(paths, [str(paths.database)]))
        saved = msgspec.json.encode(SavedMirror(shown, workspace.clock(), *stamps))
        with suppress(OSError, StorageError):  # It only saves time.
            replace_file(paths.saved_mirror, saved)


def _inputs_of_mirror(workspace: Workspace) -> list[str]:
    paths = workspace.paths
    with workspace.database.read() as session:
        found = files_behind_scopes(session, workspace.settings)
    found += [paths.config, paths.compiled, *paths.superseded, paths.additions]
    for top in (paths.profile, paths.installs):
        found.append(top)
        for folder, folders, files in os.walk(top, followlinks=True):
            folders[:] = [name for name in folders if name != ".git"]
            found += [Path(folder, name) for name in folders + files]
    return list(map(str, found))
