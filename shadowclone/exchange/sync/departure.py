"""Works out what the remote is to hold once this machine's changes are in it."""

import secrets
from typing import NamedTuple

from msgspec.structs import replace

from shadowclone.exchange.sync.base import Base, is_behind, joined_versions
from shadowclone.exchange.sync.own import Own
from shadowclone.exchange.sync.records import Record, State
from shadowclone.learn.rules.refusals import digests_of


class Departure(NamedTuple):
    records: dict[str, Record]
    """All that the remote is to hold."""
    changed: dict[str, Record]
    """Of those, the ones that are new or were changed here."""
    restored: dict[str, Record]
    """And the ones that the remote had, and has lost or rolled back."""


def loses_words(record: Record, base: Base) -> bool:
    """Return whether a remote that is begun anew gets it as hashes, which takes its words out."""
    return record.id in base.seen and bool(record.text) and record.state == State.REJECTED


def plan_departure(
    own: dict[str, Own], remote: dict[str, Record], base: Base, is_anew: bool
) -> Departure:
    departure = Departure(dict(remote), {}, {})
    for rule_id, ours in own.items():
        if ours.record is None:
            continue
        record, theirs, seen = ours.record, remote.get(rule_id), base.seen.get(rule_id)
        is_lost = theirs is None or is_behind(theirs, seen)
        versions = seen.versions if seen else ()
        versions = joined_versions(versions, theirs) if theirs and not is_lost else versions
        if is_anew and loses_words(record, base):
            digests = digests_of(record.scope, record.text, record.provenance)
            versions = (*versions, secrets.token_hex(4))
            record = Record(rule_id, State.REJECTED, digests=digests, versions=versions)
            departure.restored[rule_id] = record
        elif ours.differs_from(seen):
            # With these, a machine that has the rule from another remote can tell what is new.
            brought = [mark for each in ours.elsewhere if record.text for mark in each.versions]
            versions = tuple(dict.fromkeys((*versions, *brought)))
            record = replace(record, versions=(*versions, secrets.token_hex(4)))
            departure.changed[rule_id] = record
        elif theirs is None or is_lost:
            departure.restored[rule_id] = record = replace(record, versions=versions)
        else:
            record = replace(theirs, versions=versions)
        if theirs and record.text:
            rank, day = (
                max(theirs.rank, ours.record.rank),
                max(theirs.asserted, ours.record.asserted),
            )
            record = replace(record, rank=rank, asserted=day)
        departure.records[rule_id] = record
    return departure
