"""What this machine remembers of a remote: the base of a three-way merge. It holds no text."""

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.ids import short_id
from shadowclone.exchange.sync.records import Record, State
from shadowclone.models.exchange import SyncBase

PARTS = {
    "words": ("text", "provenance"),
    "place": ("scope", "placed"),
    "state": ("state", "into"),
    "decided": ("decided",),
    "guard": ("guard",),
    "trigger": ("trigger",),
    "fork": ("forked_from",),
}
"""The parts of a record that can change apart from each other, each with its fields."""


class Seen(msgspec.Struct, omit_defaults=True):
    """One record as it was when this machine last agreed with the remote."""

    versions: tuple[str, ...]
    state: State
    hashes: dict[str, str]
    """Of each part."""
    scope_hash: str = ""
    """Empty if it had no words."""
    bare: Record | None = None
    """The record itself if it has no words, to put back into a remote that loses it."""
    decided_at: int | None = None
    """That of the rule here. It shows a rejection that was lifted and made again."""


class HeldGuard(msgspec.Struct, omit_defaults=True):
    """A guard that has arrived, and is not in effect."""

    instead: str
    """A hash of the guard that the rule has kept."""
    is_declined: bool = False


class Base(msgspec.Struct, omit_defaults=True):
    seen: dict[str, Seen] = {}
    sent: dict[str, Seen] = {}
    """What a push was about to send. After a kill, the remote shows whether it arrived."""
    held: dict[str, HeldGuard] = {}
    order: list[str] = []
    """The ids in the order that the profile had here."""
    worded: set[str] = set()
    """The rules whose words are or were in the remote, and so are in its history."""
    approved: set[str] = set()
    """The limits under which the user has seen what leaves. With one of them gone, more may."""
    withheld: set[str] = set()
    """The rules that the last sync kept here, since their owner has another remote."""
    synced_at: int | None = None

    def confirm_sent(self, remote: dict[str, Record]) -> None:
        for rule_id, seen in self.sent.items():
            if rule_id in remote and seen.versions[-1] in remote[rule_id].versions:
                self.seen[rule_id] = seen
        self.sent = {}


def hash_of(value: object) -> str:
    return short_id(msgspec.json.encode(value, order="sorted"))


def hashes_of(record: Record) -> dict[str, str]:
    return {
        part: hash_of([getattr(record, name) for name in fields]) for part, fields in PARTS.items()
    }


def seen_as(record: Record, decided_at: int | None) -> Seen:
    scope_hash, bare = (hash_of(record.scope), None) if record.text else ("", record)
    return Seen(record.versions, record.state, hashes_of(record), scope_hash, bare, decided_at)


def is_behind(record: Record, seen: Seen | None) -> bool:
    """Return whether the remote has gone back to an earlier version of the record."""
    if seen is None or seen.versions[-1] in record.versions:
        return False
    return record.versions[-1] in seen.versions


def joined_versions(known: tuple[str, ...], record: Record) -> tuple[str, ...]:
    """Return the record's versions, after any others that this machine has seen of it."""
    return (*(each for each in known if each not in record.versions), *record.versions)


def read_base(session: Session, url: str) -> Base:
    row = session.get(SyncBase, url)
    return msgspec.json.decode(row.content, type=Base) if row else Base()


def read_other_bases(session: Session, url: str) -> list[Base]:
    contents = session.scalars(select(SyncBase.content).where(SyncBase.url != url))
    return [msgspec.json.decode(each, type=Base) for each in contents]


def write_base(session: Session, url: str, base: Base) -> None:
    session.merge(SyncBase(url=url, content=msgspec.json.encode(base)))
