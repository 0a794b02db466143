"""This machine's rules, as the records that it would send to one remote."""

from typing import NamedTuple

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from shadowclone.core.clock import DAY
from shadowclone.core.config.consent import Consent
from shadowclone.core.config.sync_remotes import SyncRemote, remote_for
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.portable import portable
from shadowclone.exchange.sync.base import Base, Seen, hash_of, hashes_of
from shadowclone.exchange.sync.records import Record, State
from shadowclone.learn.rules.refusals import digests_of
from shadowclone.learn.rules.summary import rank_of
from shadowclone.models.decisions import Action, Decision
from shadowclone.models.exchange import Alias
from shadowclone.models.revisions import Revision
from shadowclone.models.rules import Evidence, Opinion, Provenance, Rule, Status

SUMMARY = "Sync"
"""Names the revision that holds what has arrived."""


class Own(NamedTuple):
    """What this machine has under one id."""

    record: Record | None
    """None if it has nothing to say. That never deletes anything elsewhere."""
    rule: Rule | None = None
    is_apart: bool = False
    """Whether the rule is active here, in a scope or in words that the remote does not get."""
    obstacle: str = ""
    was_undone: bool = False
    """Whether the last that happened to it was an undo."""

    def differs_from(self, seen: Seen | None) -> bool:
        if self.record is None or seen is None:
            return self.record is not None
        is_rejected = self.rule is not None and self.rule.status == Status.REJECTED
        if self.rule and is_rejected and self.rule.decided_at != seen.decided_at:
            return True
        return hashes_of(self.record) != seen.hashes


NOTHING = Own(None)


def carries(consent: Consent, remote: SyncRemote, scope: str) -> bool:
    """Return whether a scope's rules go to this remote, and come from it."""
    return remote_for(consent.sync_remotes, scope) == remote and not consent.excludes(scope)


class OwnRecords:
    """Looks at the rules once. Make a new one after any change."""

    def __init__(
        self,
        workspace: Workspace,
        session: Session,
        consent: Consent,
        remote: SyncRemote,
        base: Base,
    ) -> None:
        self._workspace, self._consent, self._remote, self._base = workspace, consent, remote, base
        self._aliases = dict(session.execute(select(Alias.id, Alias.rule_id)).all())
        said = select(Evidence.rule_id, func.max(Evidence.at)).where(~Evidence.withdrawn)
        self._said_at = dict(session.execute(said.group_by(Evidence.rule_id)).all())
        sides = (Decision.before, Decision.after)
        was_active = or_(*(side["status"].as_string() == Status.ACTIVE for side in sides))
        active = select(Decision.rule_id).where(was_active)
        self._were_active = set(session.scalars(active))
        self._undone = _last_undone(session)
        self._rules = {rule.id: rule for rule in session.scalars(select(Rule))}

    def all(self) -> dict[str, Own]:
        ids = sorted({*self._rules, *self._base.seen, *self._aliases})
        return {key: self._own(key)._replace(was_undone=key in self._undone) for key in ids}

    def _own(self, rule_id: str) -> Own:
        rule, seen = self._rules.get(rule_id), self._base.seen.get(rule_id)
        if rule and not rule.hidden and rule.status in (Status.ACTIVE, Status.REJECTED):
            if carries(self._consent, self._remote, rule.scope):
                return self._shared(rule, seen)
            # Only a move takes it from the other machines. An exclusion is this machine's own.
            has_left = (
                seen and seen.state == State.ACTIVE and seen.scope_hash != hash_of(rule.scope)
            )
            record = Record(rule_id, State.RETIRED) if has_left else seen.bare if seen else None
            return Own(record, rule, is_apart=rule.status == Status.ACTIVE)
        heir = self._rules.get(self._aliases.get(rule_id, ""))
        if heir and carries(self._consent, self._remote, heir.scope):
            return Own(Record(rule_id, State.RETIRED, into=heir.id), rule)
        if seen is None:
            return Own(None, rule)
        is_taken_back = self._undone.get(rule_id) is False
        if is_taken_back or (rule and _is_superseded(rule) and seen.state == State.ACTIVE):
            return Own(Record(rule_id, State.RETIRED), rule)
        return Own(seen.bare, rule)

    def _shared(self, rule: Rule, seen: Seen | None) -> Own:
        held = self._base.held.get(rule.id)
        is_held = held is not None and held.instead == hash_of(rule.guard) and rule.offered_guard
        words = portable(self._workspace.paths, rule, rule.offered_guard if is_held else rule.guard)
        if rule.status == Status.REJECTED:
            if seen and seen.bare and seen.state == State.REJECTED:
                return Own(seen.bare, rule)
            was_active = rule.id in self._were_active or rule.forked_from
            if words.obstacle or not (seen.scope_hash if seen else was_active):
                digests = digests_of(rule.scope, words.text, rule.provenance)
                return Own(Record(rule.id, State.REJECTED, digests=digests), rule)
        if words.obstacle:
            return Own(None, rule, is_apart=True, obstacle=words.obstacle)
        said_at = min(max(self._said_at.get(rule.id, 0), rule.shared_at), self._workspace.clock())
        record = Record(
            rule.id,
            State(rule.status),
            rule.scope,
            words.text,
            Provenance(rule.provenance),
            rule.placed,
            rule.decided_at is not None,
            words.guard,
            words.trigger,
            rank_of(rule),
            said_at // DAY,
            rule.forked_from,
        )
        return Own(record, rule)


def _is_superseded(rule: Rule) -> bool:
    """Return whether a decision or another rule has ended it, and not a lack of evidence."""
    is_ended = rule.decided_at or rule.contradicts or rule.opinion == Opinion.WITHDRAWN
    return bool(rule.resembles or (rule.status == Status.RETIRED and is_ended))


def _last_undone(session: Session) -> dict[str, bool]:
    """Return the rules whose last change was an undo, each with whether that undid a sync."""
    last = select(func.max(Decision.id)).group_by(Decision.rule_id)
    undos = select(Decision.rule_id, Revision.summary).where(Decision.id.in_(last))
    undos = undos.join(Revision, Revision.id == Decision.revision_id)
    rows = session.execute(undos.where(Decision.action == Action.UNDO))
    return {rule_id: summary.endswith(f": {SUMMARY}") for rule_id, summary in rows}
