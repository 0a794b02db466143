"""One sync with one remote: fetch, merge, push. Each step survives a kill and a repeat."""

from copy import deepcopy
from functools import partial
from typing import NamedTuple

from sqlalchemy.orm import Session

from shadowclone.core.config.consent import Consent
from shadowclone.core.config.sync_remotes import SyncRemote, remote_for
from shadowclone.core.errors import CONSENT_CHANGED, UnsuccessfulError, UserError
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.sync.arrival import Arrival, new_guards, outranked
from shadowclone.exchange.sync.base import Base, hash_of, read_base, seen_as, write_base
from shadowclone.exchange.sync.clone import Clone
from shadowclone.exchange.sync.departure import Departure, loses_words, plan_departure
from shadowclone.exchange.sync.merge import Merge, content_of, merge
from shadowclone.exchange.sync.order import merged_order, own_order
from shadowclone.exchange.sync.own import NOTHING, SUMMARY, Own, OwnRecords, carries
from shadowclone.exchange.sync.records import Contents, Record, State, decode, encode, in_order
from shadowclone.exchange.sync.twins import merge_twins
from shadowclone.learn.curation.transaction import editing_rules, refresh


class Preview(NamedTuple):
    """What a sync would do, as things stand."""

    arriving: list[Record]
    leaving: list[Record]
    guards: list[Record]
    """The rules whose new guard needs the user's approval."""
    is_first: bool
    """Whether the user has yet to see what leaves for these scopes."""
    restored: int
    """How many records the remote has lost."""
    is_emptied: bool
    has_work: bool

    @property
    def needs_approval(self) -> bool:
        return self.is_first or self.is_emptied


class Link:
    def __init__(self, workspace: Workspace, remote: SyncRemote) -> None:
        self.workspace, self.remote = workspace, remote
        self.clone = Clone(workspace.paths, remote.url)
        self.contents = Contents({})
        self.approved_guards: set[str] = set()
        self.declined_guards: set[str] = set()
        self.shown: set[str] | None = None
        """After a preview of what leaves: its texts. Any other waits for the next sync."""
        self.refused: dict[str, str] = {}
        """The records that cannot be taken, with the reason."""
        self.strays: list[str] = []
        """The rules that another machine has sent here, though their owner has its own remote."""
        self._withheld: set[str] = set()
        """The rules that stay here, since their owner has a remote which this machine lacks."""
        self.is_new = False
        """Whether `sync init` has made it. What was dropped here then arrives again."""
        self.is_done = False
        self.received = self.sent = self.restored = 0
        self._order: list[str] = []

    def fetch(self) -> None:
        content = self.clone.fetch()
        try:
            self.contents = decode(content)
        except UserError as error:
            raise UserError(f"{self.remote.url}: {error}") from None

    def preview(self, consent: Consent) -> Preview:
        """Return what a sync would do under that consent, which need not be stored yet."""
        with self.workspace.database.read() as session:
            base = self._base(session)
            own, result = self._merged(session, base, consent)
        remote, after = self.contents.records, deepcopy(base)
        self.refused = result.refused
        for key, record in result.agreed.items():
            rule = own.get(key, NOTHING).rule
            after.seen[key] = seen_as(record, rule.decided_at if rule else None)
        merged = own | {
            key: Own(e) for key, e in result.wanted.items() if key not in result.staying
        }
        departure = self._departure(merged, after)
        forks = (own[key].record for key in result.forks if key not in self._withheld)
        ours = own_order(self.workspace.paths)
        order = merged_order(ours, remote.values(), base.order)
        guards = list(new_guards(result, own, base).values())
        is_moved = list(in_order(departure.records.values(), order).items()) != list(remote.items())
        is_moved |= [key for key in base.order if key in remote] != [
            e for e in order if e in remote
        ]
        is_moved |= self._apart(consent) != self.contents.apart
        return Preview(
            [e for e in result.wanted.values() if _is_news(e, own.get(e.id, NOTHING))],
            [*departure.changed.values(), *departure.restored.values(), *filter(None, forks)],
            guards,
            self.is_new or not (base.approved and base.approved <= self._limits(consent)),
            len(departure.restored),
            bool(departure.restored) and not remote,
            bool(result.agreed or result.wanted or is_moved or outranked(own, remote)),
        )

    def merge(self) -> int:
        """Take in what the remote has changed, as one revision. Return how many rules that is."""
        workspace, remote = self.workspace, self.contents.records
        with workspace.changing():
            refresh(workspace)
            self._require_consent()
            with workspace.database.read() as session:
                earlier = read_base(session, self.remote.url).order
            self._order = merged_order(own_order(workspace.paths), remote.values(), earlier)
            with editing_rules(workspace, SUMMARY, order=self._order) as session:
                base = self._base(session)
                own, result = self._merged(session, base, workspace.consent)
                count = sum(_is_news(e, own.get(e.id, NOTHING)) for e in result.wanted.values())
                Arrival(session, own, base, workspace.clock()).apply(
                    result, remote, self.approved_guards
                )
                for key in self.declined_guards & base.held.keys():
                    base.held[key].is_declined = True
                write_base(session, self.remote.url, base)
        for key in result.foreign & result.agreed.keys():
            home = remote_for(workspace.consent.sync_remotes, remote[key].scope)
            if home and home.scopes and home != self.remote and remote[key].state == State.ACTIVE:
                self.strays.append(key)
        self.refused, self.received = result.refused, self.received + count
        return count

    def push(self) -> int:
        """Send this machine's changes, and return how many rules they concern."""
        workspace, url = self.workspace, self.remote.url
        with workspace.changing(), workspace.database.write() as session:
            self._require_consent()
            base = self._base(session)
            own = OwnRecords(workspace, session, workspace.consent, self.remote, base).all()
            departure = self._departure(own, base)
            for key, record in (departure.restored | departure.changed).items():
                rule = own[key].rule
                base.sent[key] = seen_as(record, rule.decided_at if rule else None)
            if not self.clone.commit:
                base.worded.clear()
            base.worded.update(key for key, each in departure.records.items() if each.text)
            base.approved = self._limits(workspace.consent)
            write_base(session, url, base)
            order = [key for ids in own_order(workspace.paths).values() for key in ids]
        limit = self.contents.scopes if self.contents.records else self.remote.scopes
        limit = limit and tuple(dict.fromkeys((*limit, *self.contents.scopes, *self.remote.scopes)))
        records = in_order(departure.records.values(), dict.fromkeys([*self._order, *order]))
        contents = Contents(records, limit, self._apart(workspace.consent))
        if (text := encode(contents)) != encode(self.contents):
            self.clone.push(text)
        base.confirm_sent(records)
        base.order = order
        self.finish(base)
        self.sent, self.restored = len(departure.changed), len(departure.restored)
        return self.sent + self.restored

    def finish(self, base: Base | None = None) -> None:
        """Note that this machine and the remote agree."""
        with self.workspace.database.write() as session:
            base = base or self._base(session)
            base.approved |= self._limits(self.workspace.consent)
            base.synced_at, base.withheld = self.workspace.clock(), self._withheld
            write_base(session, self.remote.url, base)
        self.is_done = True

    def has_moved_on(self) -> bool:
        """Fetch again after a failed push. Return whether another machine had pushed first."""
        earlier = self.clone.commit
        try:
            self.fetch()
        except UnsuccessfulError:
            return False
        return bool(self.contents.records) and self.clone.commit != earlier

    def _base(self, session: Session) -> Base:
        base = read_base(session, self.remote.url)
        base.confirm_sent(self.contents.records)
        return base

    def _merged(
        self, session: Session, base: Base, consent: Consent
    ) -> tuple[dict[str, Own], Merge]:
        own = OwnRecords(self.workspace, session, consent, self.remote, base).all()
        for key, ours in own.items() if self.is_new else ():
            if ours.standing is None:
                base.seen.pop(key, None)
        result = merge(own, self.contents.records, base, partial(carries, consent, self.remote))
        merge_twins(result, own, self.contents.records)
        return own, result

    def _departure(self, own: dict[str, Own], base: Base) -> Departure:
        self._withheld = {key for key, e in own.items() if e.record and self._is_apart(e.record)}
        staying = {*self.refused, *self._withheld}
        free = {key: e for key, e in own.items() if key not in staying and self._is_shown(e, base)}
        return plan_departure(free, self.contents.records, base, self._is_anew)

    @property
    def _is_anew(self) -> bool:
        return self.is_new and not self.contents.records

    def _is_shown(self, ours: Own, base: Base) -> bool:
        if self.shown is None or not (ours.record and ours.record.text):
            return True
        return ours.record.text in self.shown or (self._is_anew and loses_words(ours.record, base))

    def _limits(self, consent: Consent) -> set[str]:
        """Return a hash of this remote's scopes, and of each that another remote takes from it."""
        return {hash_of(sorted(self.remote.scopes)), *self._taken(consent)}

    def _taken(self, consent: Consent) -> set[str]:
        others = (each for each in consent.sync_remotes if each != self.remote)
        claimed = {scope for each in others for scope in each.scopes}
        return {hash_of(e) for e in claimed if remote_for([self.remote], e) == self.remote}

    def _apart(self, consent: Consent) -> tuple[str, ...]:
        return tuple(sorted({*self.contents.apart, *self._taken(consent)}))

    def _is_apart(self, record: Record) -> bool:
        """Return whether it would tell the remote more of an owner that has another one."""
        theirs = self.contents.records.get(record.id)
        if not (record.text and self.contents.apart):
            return False
        if theirs and content_of(theirs) == content_of(record):
            return False
        owner = record.scope
        while owner and owner not in self.remote.scopes:
            if hash_of(owner) in self.contents.apart:
                return True
            owner = owner.rpartition("/")[0]
        return False

    def _require_consent(self) -> None:
        if self.remote not in self.workspace.consent.sync_remotes:
            raise UserError(CONSENT_CHANGED)


def _is_news(wanted: Record, ours: Own) -> bool:
    """Return whether the user would see a change. A rank, or a rule that is unknown, is none."""
    if (here := ours.standing) is None or not here.text:
        return bool(wanted.text or wanted.digests) and wanted != here
    shown = ("state", "text", "scope", "guard", "trigger")
    fields = shown if wanted.text else shown[:1]
    return any(getattr(wanted, name) != getattr(here, name) for name in fields)
