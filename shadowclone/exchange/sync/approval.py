"""Prepares a sync: fetches each remote, and shows and asks what the user must see first."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from shadowclone.core.config import edits
from shadowclone.core.config.consent import GIT_METADATA, Consent
from shadowclone.core.config.sync_remotes import SyncRemote
from shadowclone.core.errors import NoStandingConsentError, UserError
from shadowclone.core.labels import count
from shadowclone.core.text import one_line
from shadowclone.core.user import NOBODY, User
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.sync.arrival import approval_of
from shadowclone.exchange.sync.link import Link, Preview
from shadowclone.exchange.sync.records import Record, State
from shadowclone.exchange.sync.remotes import remotes_with, require_remotes
from shadowclone.learn.curation.transaction import refresh
from shadowclone.profile.bullets import setting_lines
from shadowclone.profile.guard_lines import guard_line


@dataclass
class Exchange:
    """The remotes that are ready to be synced. One that fails does not stop the others."""

    links: list[Link] = field(default_factory=list)
    due: list[Link] = field(default_factory=list)
    """Of those, the ones with which there is something to exchange."""
    failures: list[UserError] = field(default_factory=list)

    def require_success(self) -> None:
        if self.failures:
            raise self.failures[0]


@contextmanager
def approved_exchange(
    workspace: Workspace, user: User, dry_run: bool = False
) -> Iterator[Exchange]:
    """Yield what may be synced with every remote. A dry run shows it, and yields nothing due."""
    exchange = Exchange()
    with _syncing(workspace):
        for remote in require_remotes(workspace):
            link = Link(workspace, remote)
            try:
                link.fetch()
                _approve(exchange, link, user, workspace.consent, dry_run)
            except UserError as error:
                exchange.failures.append(error)
        yield exchange


@contextmanager
def standing_exchange(workspace: Workspace) -> Iterator[Exchange]:
    """Yield what may be synced with nobody to ask."""
    if not workspace.consent.standing.sync:
        raise NoStandingConsentError(
            "This needs standing consent. Run: shadowclone unattended enable --sync"
        )
    with approved_exchange(workspace, NOBODY) as exchange:
        yield exchange


@contextmanager
def first_exchange(
    workspace: Workspace, user: User, url: str, owners: list[str], dry_run: bool = False
) -> Iterator[Exchange]:
    """Add a remote, once the user has approved what it gets, and yield its first sync."""
    exchange, consent = Exchange(), workspace.consent
    remote = remotes_with(workspace, url, owners)[-1]
    with _syncing(workspace):
        link = Link(workspace, remote)
        link.fetch()
        remotes = remotes_with(workspace, url, owners, inherited=link.contents.scopes)
        link.remote, link.is_new = remotes[-1], True
        if not consent.knows_repositories:
            user.say(
                "Rules are filed by repository. To deliver them, and to file those that you import "
                "or remember, a checkout's git remote is read "
                f"unless you have turned {GIT_METADATA} off."
            )
        _approve(exchange, link, user, consent._replace(sync_remotes=remotes), dry_run)
        if not dry_run:
            workspace.configure("Add a remote", edits.set_sync_remotes(remotes), derived=True)
        yield exchange


@contextmanager
def _syncing(workspace: Workspace) -> Iterator[None]:
    policy = workspace.consent.policy
    policy.require("sync")
    if not any("sync" in limits for _, limits in policy.files):
        policy.require("actions", "push")
    with workspace.lock("sync"):
        refresh(workspace)
        try:
            yield
        finally:
            shutil.rmtree(workspace.paths.clones, ignore_errors=True)


def _approve(exchange: Exchange, link: Link, user: User, consent: Consent, dry_run: bool) -> None:
    preview = link.preview(consent)
    if preview.needs_approval or dry_run:
        _show(user, link.remote, preview)
    if dry_run:
        _show_guards(user, preview.guards)
        return
    if preview.needs_approval:
        if user is NOBODY:
            cause = "The remote is empty now" if preview.is_emptied else "Its scopes are new"
            raise UserError(f"{cause}, so you must see what would leave. Run: shadowclone sync")
        user.approve("Sync these rules?")
        link.shown = {e.text for e in (*preview.leaving, *link.contents.records.values())}
    if preview.guards and (user.yes or user.can_answer):
        _show_guards(user, preview.guards)
        if user.yes or user.confirm("Have these guards act on this machine?"):
            link.approved_guards = set(map(approval_of, preview.guards))
        else:
            link.declined_guards = {each.id for each in preview.guards}
    exchange.links.append(link)
    if preview.has_work or preview.is_first or link.approved_guards or link.declined_guards:
        exchange.due.append(link)
    else:
        link.finish()


def _show(user: User, remote: SyncRemote, preview: Preview) -> None:
    if preview.is_emptied:
        user.say(f"{remote.url} has been emptied. This machine keeps its rules, and can refill it.")
    if remote.scopes:
        user.say(f"This remote is limited to {', '.join(remote.scopes)}.")
    worded = sorted((each for each in preview.leaving if each.text), key=lambda e: e.scope)
    user.say(f"To be sent to {remote.url}: {count(len(worded), 'rule')}")
    _list(user, worded)
    if hashes := sum(bool(each.digests) for each in preview.leaving):
        user.say(f"  And {count(hashes, 'rejected rule')} without words, as hashes.")
    user.say(f"To be taken from it: {count(len(preview.arriving), 'rule')}")
    _list(user, preview.arriving)


def _list(user: User, records: list[Record]) -> None:
    for record in records:
        text = record.text or "Only its id or its hashes travel."
        lines = [*text.splitlines(), *setting_lines(record.guard, record.trigger)]
        notes = filter(None, (record.scope, record.state * (record.state != State.ACTIVE)))
        user.say(f"  {record.id}  ({', '.join(notes)}) " + f"\n{'':12}".join(lines))


def _show_guards(user: User, records: list[Record]) -> None:
    if records:
        user.say(f"From your other machines: {count(len(records), 'guard')}")
    for record in records:
        user.say(f"  {record.id}  ({record.scope}) {one_line(record.text)}")
        user.say(f"{'':12}{record.guard and guard_line(record.guard)}")
