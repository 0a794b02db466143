"""Lists what a consolidation may be shown of one owner: rules, rejections and observations."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.redact.secrets import redact
from shadowclone.core.scope import names
from shadowclone.core.workspace import Workspace
from shadowclone.engine.choice import Chosen
from shadowclone.learn.distill.amendments import waiting_amendments
from shadowclone.learn.distill.replies import LONGEST_RULE
from shadowclone.learn.rules.basis import borrows, evidence_in
from shadowclone.learn.rules.evidence import IS_GONE, Witness, witnesses
from shadowclone.learn.rules.inbox import inbox
from shadowclone.learn.rules.rulebook import is_block
from shadowclone.models.calls import SENT_EARLIER, Distilled
from shadowclone.models.index import Place
from shadowclone.models.rules import Amendment, Evidence, Opinion, Rule, Status
from shadowclone.transcripts.index.owners import Owners

_MOST_UNCHECKED_CANDIDATES = 60


class EntryKind(StrEnum):
    """Each value is the letter that begins such an entry's id."""

    FIXED = "u"
    """A rule that is the user's, or that is not this owner's alone. A model cannot change it."""
    REJECTED = "x"
    LEARNED = "r"
    OBSERVATION = "o"


@dataclass(eq=False)
class Entry:
    kind: EntryKind
    text: str
    rules: list[Rule] = field(default_factory=list)
    said: list[Witness] = field(default_factory=list)
    """This owner's evidence for it."""
    amendments: list[Amendment] = field(default_factory=list)
    """The waiting amendments that have made it what it is."""

    @property
    def is_open(self) -> bool:
        return self.kind in (EntryKind.LEARNED, EntryKind.OBSERVATION)

    @property
    def is_unchecked(self) -> bool:
        return self.kind is EntryKind.LEARNED and not (self.amendments or self.rules[0].opinion)

    @property
    def is_new(self) -> bool:
        """Whether it calls for a consolidation."""
        is_seen = [each.evidence.considered for each in self.said]
        if self.kind is EntryKind.OBSERVATION or self.is_unchecked:
            return not all(is_seen)
        return self.is_open and not any(is_seen)

    @property
    def is_global(self) -> bool:
        return any(each.evidence.says_global for each in self.said)


class EntryReader:
    """Reads once what all owners share, and then each owner's entries."""

    def __init__(
        self, workspace: Workspace, session: Session, chosen: Chosen, unattended: bool
    ) -> None:
        self._session, self._chosen, self._owners = session, chosen, Owners(session)
        self._amendments = waiting_amendments(session)
        listed = {rule.id for rule in inbox(session, workspace.clock())}
        withheld = chosen.withheld_rules(workspace)
        query = select(Rule).where(~Rule.hidden, Rule.status != Status.RETIRED)
        self._rules = [
            rule
            for rule in session.scalars(query.order_by(Rule.strength.desc(), Rule.id))
            if rule.id not in withheld and not workspace.consent.excludes(rule.scope)
        ]
        self._listed = listed
        earlier = select(Distilled.event_key).filter_by(outcome=SENT_EARLIER)
        self._unsendable = set(session.scalars(earlier)) if unattended else set()
        hidden = select(Evidence).where(Evidence.wording.is_not(None))
        self._gone = defaultdict(list)
        for evidence in session.scalars(hidden.where(IS_GONE)):
            self._gone[evidence.digest].append(evidence)

    def owners(self) -> list[str]:
        """Return the owners that have evidence which no consolidation has dealt with."""
        query = select(Place.owner).join(Evidence).where(Place.visible, ~Evidence.considered)
        return sorted(self._session.scalars(query.distinct()))

    def entries(self, owner: str) -> list[Entry]:
        """Return the entries as they would be if the waiting amendments were taken."""
        observed = witnesses(self._session, Place.owner == owner, pending=True)
        amendments = [each for each in self._amendments if each.owner == owner]
        rules = self._rule_entries(owner, {key for each in amendments for key in each.rules})
        quotes = {each.evidence.id: each for each in observed if self._may_send(each)}
        amended = []
        for amendment in amendments:
            parts = [rules.get(key) for key in amendment.rules]
            taken = evidence_in(self._session, amendment.basis, Evidence.pending.is_(True))
            said = [quotes.pop(each.id, None) for each in taken]
            for key in list(amendment.rules):
                if key in rules and rules[key].is_open:
                    del rules[key]
            if all(parts) and all(said) and amendment.opinion != Opinion.WITHDRAWN:
                amended += _as_amended(amendment, [*filter(None, parts)], [*filter(None, said)])
        by_digest = defaultdict(list)
        for witness in quotes.values():
            by_digest[witness.evidence.digest].append(witness)
        others = {each.evidence.digest for each in observed if not self._may_send(each)}
        found = [self._observation(said, key in others) for key, said in by_digest.items()]
        return [*rules.values(), *amended, *found]

    def _rule_entries(self, owner: str, amended: set[str]) -> dict[str, Entry]:
        rules = [rule for rule in self._rules if self._is_around(rule, owner)]
        waiting = [r for r in rules if r.status == Status.CANDIDATE and r.id not in amended]
        listed = [r for r in waiting if r.id in self._listed and not (r.opinion or r.proposed)]
        unshown = {r for r in waiting if not r.opinion} - set(listed[:_MOST_UNCHECKED_CANDIDATES])
        rules = [rule for rule in rules if rule not in unshown]
        groups = defaultdict(list)
        for witness in witnesses(self._session, Evidence.rule_id.in_([r.id for r in rules])):
            groups[witness.evidence.rule_id].append(witness)
        entries = {}
        for rule in rules:
            own = [w for w in groups[rule.id] if w.owner == owner and not is_block(w)]
            is_ours = bool(own) and all(w.owner == owner for w in groups[rule.id])
            is_active = rule.status == Status.ACTIVE
            is_kept = rule.decided_at or rule.restored or rule.received
            is_kept = is_kept or (is_active and rule.held is not None)
            if rule.status == Status.REJECTED:
                kind = EntryKind.REJECTED
            elif is_ours and not is_kept:
                kind = EntryKind.LEARNED
            elif is_active:
                kind = EntryKind.FIXED
            else:
                continue
            # A rule that was written into the profile by hand has not passed the gate.
            entries[rule.id] = Entry(kind, redact(rule.text)[:LONGEST_RULE], [rule], own)
        return entries

    def _is_around(self, rule: Rule, owner: str) -> bool:
        is_above = rule.placed and names.contains(rule.scope, owner)
        return is_above or self._owners.of(rule.scope) in (owner, names.GLOBAL)

    def _may_send(self, witness: Witness) -> bool:
        is_foreign = self._chosen.foreign([witness.source])
        return not is_foreign and witness.evidence.event_key not in self._unsendable

    def _observation(self, said: list[Witness], has_unsendable: bool) -> Entry:
        """Word an observation by a quote if its own wording may show what must not be sent."""
        first, kept = said[0].evidence, [each.evidence for each in said]
        gone = self._gone[first.digest]
        is_tainted = has_unsendable or (gone and borrows(first.statement, gone, kept))
        text = first.quote or "" if is_tainted else first.statement
        return Entry(EntryKind.OBSERVATION, text, said=said)


def _as_amended(amendment: Amendment, parts: list[Entry], said: list[Witness]) -> list[Entry]:
    """Return the entry that an amendment makes of its parts. A fixed rule just takes them in."""
    if parts and not parts[0].is_open:
        return []
    rules = [rule for part in parts for rule in part.rules]
    said = sorted([*said, *(each for part in parts for each in part.said)], key=lambda w: w.turn)
    return [Entry(EntryKind.LEARNED, amendment.text, rules, said, [amendment])]
