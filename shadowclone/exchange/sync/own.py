"""This machine's rules, as the records that it would send to one remote."""

from typing import NamedTuple

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from shadowclone.core.clock import DAY
from shadowclone.core.config.consent import Consent
from shadowclone.core.config.sync_remotes import SyncRemote, remote_for
from shadowclone.core.workspace import Workspace
from shadowclone.exchange.portable import Portable, portable
from shadowclone.exchange.sync.base import Base, Seen, hash_of, hashes_of, read_other_bases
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
    apart: Record | None = None
    """The rule as it stands here, if the remote does not get its scope or its words."""
    obstacle: str = ""
    was_undone: bool = False
    """Whether the last that happened to it was an undo."""
    elsewhere: tuple[Seen, ...] = ()
    """How it was last seen on other remotes. A rule changes remote when it changes scope."""

    @property
    def standing(self) -> Record | None:
        return self.apart or self.record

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
        self._others = read_other_bases(session, remote.url)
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
        return {
            key: self._own(key)._replace(
                was_undone=key in self._undone,
                elsewhere=tuple(each.seen[key] for each in self._others if key in each.seen),
            )
            for key in ids
        }

    def _own(self, rule_id: str) -> Own:
        rule, seen = self._rules.get(rule_id), self._base.seen.get(rule_id)
        if rule and not rule.hidden and rule.status in (Status.ACTIVE, Status.REJECTED):
            if carries(self._consent, self._remote, rule.scope):
                return self._shared(rule, seen)
            # Only a move takes it from the other machines. An exclusion is this machine's own.
            has_left = seen and seen.scope_hash not in ("", hash_of(rule.scope))
            has_left = has_left and seen and Status.ACTIVE in (seen.state, rule.status)
            record = Record(rule_id, State.RETIRED) if has_left else seen.bare if seen else None
            return Own(record, rule, self._worded(rule, self._words(rule)))
        heir = self._rules.get(self._aliases.get(rule_id, ""))
        if heir and carries(self._consent, self._remote, heir.scope):
            return Own(Record(rule_id, State.RETIRED, into=heir.id), rule)
        if seen is None:
            return Own(None, rule)
        is_taken_back = self._undone.get(rule_id) is False
        if is_taken_back or (rule and _is_superseded(rule) and seen.state == State.ACTIVE):
            return Own(Record(rule_id, State.RETIRED), rule)
        return Own(seen.bare, rule)

    def _words(self, rule: Rule) -> Portable:
        held = (each.held[rule.id] for each in (self._base, *self._others) if rule.id in each.held)
        is_held = rule.offered_guard and any(each.instead == hash_of(rule.guard) for each in held)
        return portable(self._workspace.paths, rule, rule.offered_guard if is_held else rule.guard)

    def _shared(self, rule: Rule, seen: Seen | None) -> Own:
        words = self._words(rule)
        if rule.status == Status.REJECTED:
            if seen and seen.bare and seen.state == State.REJECTED:
                return Own(seen.bare, rule)
            was_active = rule.id in self._were_active or rule.forked_from
            if words.obstacle or not (seen.scope_hash if seen else was_active):
                digests = digests_of(rule.scope, words.text, rule.provenance)
                return Own(Record(rule.id, State.REJECTED, digests=digests), rule)
        record = self._worded(rule, words)
        return Own(None, rule, record, words.obstacle) if words.obstacle else Own(record, rule)

    def _worded(self, rule: Rule, words: Portable) -> Record:
        said_at = min(max(self._said_at.get(rule.id, 0), rule.shared_at), self._workspace.clock())
        return Record(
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
            rule.is_imported,
        )


def _is_superseded(rule: Rule) -> bool:
    """Return whether a decision or another rule has ended it, and not a lack of evidence."""
    is_ended = rule.decided_at or rule.contradicts or rule.opinion == Opinion.WITHDRAWN
    return bool(rule.resembles or (rule.status == Status.RETIRED and is_ended))


def _last_undone(session: Session) -> dict[str, bool]:
    """Return the rules whose last change was an undo, each with whether that undid an arrival."""
    last = select(func.max(Decision.id)).group_by(Decision.rule_id)
    undos = select(Decision.rule_id, Decision.before, Revision.summary).where(Decision.id.in_(last))
    undos = undos.join(Revision, Revision.id == Decision.revision_id)
    rows = session.execute(undos.where(Decision.action == Action.UNDO))
    found = {}
    for rule_id, before, summary in rows:
        is_own_fork = before and before.get("forked_from") and not before.get("received")
        found[rule_id] = summary.endswith(f": {SUMMARY}") and not is_own_fork
    return found
