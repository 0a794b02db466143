"""Says how this machine stands with its remotes, from what it knows without the network."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import aliased

from shadowclone.core.config.sync_remotes import SyncRemote
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.sync.base import read_base
from shadowclone.exchange.sync.own import OwnRecords, carries
from shadowclone.exchange.sync.records import State
from shadowclone.learn.curation.transaction import editing_rules
from shadowclone.models.rules import Rule, Status
from shadowclone.profile.rules import IN_PROFILE


class RemoteStatus(NamedTuple):
    remote: SyncRemote
    synced_at: int | None
    unsent: list[str]
    """The ids of the rules that have changed here since."""
    absent: list[str]
    """The ids of its active rules that were forgotten, undone or set aside on this machine."""
    held_back: list[tuple[Rule, str]]
    """The rules that cannot leave, with the reason."""
    withheld: list[str]
    """The ids of the changed rules whose owner has a remote that this machine lacks."""
    waiting_guards: list[Rule]


def remote_statuses(workspace: Workspace) -> list[RemoteStatus]:
    found, consent = [], workspace.consent
    for remote in (each for each in consent.sync_remotes if each.url):
        with workspace.database.read() as session:
            base = read_base(session, remote.url)
            own = OwnRecords(workspace, session, consent, remote, base).all()
        active = (key for key, seen in base.seen.items() if seen.state == State.ACTIVE)
        held = (own[key].rule for key in base.held if key in own)
        changed = [key for key, each in own.items() if each.differs_from(base.seen.get(key))]
        found.append(
            RemoteStatus(
                remote,
                base.synced_at,
                [key for key in changed if key not in base.withheld],
                [key for key in active if not own[key].standing],
                [(e.rule, e.obstacle) for e in own.values() if e.rule and e.obstacle],
                [key for key in changed if key in base.withheld],
                [e for e in held if e and e.offered_guard and e.status == Status.ACTIVE],
            )
        )
    return found


def count_staying(workspace: Workspace) -> int:
    """Return the number of active rules whose scope goes to no remote."""
    consent = workspace.consent
    remotes = [each for each in consent.sync_remotes if each.url]
    with workspace.database.read() as session:
        scopes = session.scalars(select(Rule.scope).where(IN_PROFILE)).all()
    return sum(not any(carries(consent, each, scope) for each in remotes) for scope in scopes)


def open_forks(workspace: Workspace) -> list[tuple[Rule, Rule]]:
    """Return each pair of edits of one rule that are both active, and not yet chosen between."""
    first = aliased(Rule)
    query = select(first, Rule).join(Rule, Rule.forked_from == first.id).order_by(Rule.id)
    with workspace.database.read() as session:
        rows = session.execute(query.where(IN_PROFILE, first.status == Status.ACTIVE))
        return [(one, other) for one, other in rows]


def count_questions(workspace: Workspace) -> int:
    """Return the number of pairs of edits, and of guards, that wait for the user."""
    with workspace.database.read() as session:
        bases = [read_base(session, each.url) for each in workspace.consent.sync_remotes]
        held = {key for base in bases for key, each in base.held.items() if not each.is_declined}
        rules = session.scalars(select(Rule).where(IN_PROFILE, Rule.id.in_(held)))
        guards = sum(bool(each.offered_guard) for each in rules)
    return guards + len(open_forks(workspace))


def settle_fork(workspace: Workspace, first: str, second: str, keep: str | None) -> None:
    """Keep one of two edits and retire the other, or keep both if `keep` is None."""
    with editing_rules(workspace, "Choose between two edits") as session:
        rules = [session.get_one(Rule, key) for key in (first, second)]
        rules[1].forked_from = None
        for rule in (each for each in rules if keep not in (None, each.id)):
            rule.status, rule.decided_at, rule.contradicts = Status.RETIRED, workspace.clock(), keep
