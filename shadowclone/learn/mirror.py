"""What `learn` reports: how often the user steered, and what came of it."""

from collections.abc import Collection
from dataclasses import dataclass

from shadowclone.index.views import Totals, count_totals
from shadowclone.learn.rules.inbox import list_rules
from shadowclone.models.rules import Rule, Status
from shadowclone.workspace import Workspace

_MOST_REPEATED = 8


@dataclass(frozen=True)
class Mirror:
    totals: Totals
    unreadable_files: int
    repeated: list[Rule]
    active: list[Rule]
    activated: list[Rule]
    retired: list[Rule]
    candidates: list[Rule]


def active_ids(workspace: Workspace) -> set[str]:
    with workspace.database.read() as session:
        return {rule.id for rule in list_rules(session, Status.ACTIVE)}


def build_mirror(workspace: Workspace, active_before: Collection[str], unreadable: int) -> Mirror:
    with workspace.database.read() as session:
        totals, rules = count_totals(session, workspace.consent), list_rules(session)
    active = [rule for rule in rules if rule.status == Status.ACTIVE]
    candidates = [rule for rule in rules if rule.status == Status.CANDIDATE]
    repeated = sorted((r for r in active + candidates if r.sessions > 1), key=lambda r: -r.sessions)
    return Mirror(
        totals=totals,
        unreadable_files=unreadable + totals.damaged_files,
        repeated=repeated[:_MOST_REPEATED],
        active=active,
        activated=[rule for rule in active if rule.id not in active_before],
        retired=[r for r in rules if r.status == Status.RETIRED and r.id in active_before],
        candidates=candidates,
    )
