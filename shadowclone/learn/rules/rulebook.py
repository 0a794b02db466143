"""The rules that one update bears on, with their evidence. Others stay in the database."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.core.scope import names
from shadowclone.learn.habits.asks import stance_of, topic_of
from shadowclone.learn.rules.catalogue import ENTRIES_COMPARED, Catalogue, terms_to_seek
from shadowclone.learn.rules.evidence import Witness, bare, standing, witnesses
from shadowclone.learn.rules.refusals import Refusals
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.learn.signals.statements import BLOCK
from shadowclone.models.rules import Evidence, Provenance, Rule, RuleTerm, Status
from shadowclone.profile.language.likeness import contradicts, resembles
from shadowclone.profile.language.meaning import meaning_of

EVERY_OWNER = "*"
"""The shelf on which a global rule finds the rules that it may overrule."""

_WORDINGS, _CLAIMS = "wordings", "claims"
_STATEMENTS_CLAIMED = 5


class Rulebook:
    """The rules and evidence that one update works on, loaded as they are needed.

    With no session it lives in memory alone, which is how the backtest uses it.
    """

    def __init__(self, session: Session | None = None) -> None:
        self.rules: dict[str, Rule] = {}
        self.groups: dict[str, list[Witness]] = defaultdict(list)
        """The visible evidence of each rule, oldest first, withdrawn evidence included."""
        self.supported: set[str] = set()
        """The rules that have evidence, visible or not."""
        self.wordings = Catalogue()
        """What new evidence is matched against."""
        self.claims = Catalogue()
        """The text of each rule that is active, rejected or retired, and so can stop another."""
        self.dependents: dict[str, set[str]] = defaultdict(set)
        """The rules that each rule has kept from being active."""
        self.refusals = Refusals(session)
        self._session = session
        self._is_whole = session is None
        self._replacing: dict[str, list[str]] | None = None
        self._consolidated: dict[tuple[str, int | str], list[Evidence]] | None = None
        self._sought: set[frozenset[int]] = set()

    def __contains__(self, rule_id: object) -> bool:
        return isinstance(rule_id, str) and self.get(rule_id) is not None

    def get(self, rule_id: str | None) -> Rule | None:
        if rule_id and rule_id not in self.rules:
            self.open(Rule.id == rule_id)
        return self.rules.get(rule_id or "")

    def add(self, rule: Rule) -> None:
        self.rules[rule.id] = rule
        if self._session:
            self._session.add(rule)

    def open_all(self) -> None:
        self.open(true())
        self._is_whole = True

    def open(self, condition: ColumnElement[bool]) -> None:
        """Load the rules that meet the condition, with their evidence."""
        if self._session is None or self._is_whole:
            return
        query = select(Rule).where(condition).order_by(Rule.created_at, Rule.id)
        new = {rule.id: rule for rule in self._session.scalars(query) if rule.id not in self.rules}
        if not new:
            return
        ids = list(new) if len(new) < 1000 else select(Rule.id).where(condition)
        theirs = Evidence.rule_id.in_(ids)
        self.supported.update(self._session.scalars(select(Evidence.rule_id).where(theirs)))
        for witness in witnesses(self._session, theirs, withdrawn=True):
            if witness.evidence.rule_id in new:
                self.groups[witness.evidence.rule_id].append(witness)
        self.rules |= new
        for rule in new.values():
            self.shelve(rule)

    def bears_on(self, rule: Rule, owner: str) -> bool:
        """Return whether the rule is that owner's. A shelf may hold those of several."""
        if rule.scope == names.GLOBAL or names.is_local(rule.scope):
            return True
        if not rule.placed and (group := self.groups[rule.id]):
            return any(witness.owner == owner for witness in group)
        return names.contains(rule.scope, owner) or names.owner_of(rule.scope) == owner

    def shelve(self, rule: Rule) -> None:
        """File the rule under its present text, and under what its evidence says."""
        top, stance = names.top_of(rule.scope), stance_of(rule.text)
        group = self.groups[rule.id]
        is_withdrawn = bool(group) and not standing(group)
        is_habit = bool(group) and rule.provenance == Provenance.HABIT
        is_worded = rule.decided_at is not None or rule.restored or bool(group and rule.opinion)
        if is_worded or is_withdrawn or is_habit or rule.received:
            self.wordings.add(top, rule, rule.text)
            if stance and stance.is_wanted:
                self.wordings.add_topic(top, rule, stance.topic)
        for witness in standing(group):
            self.shelve_evidence(rule, witness)
        self.shelve_claim(rule)

    def shelve_evidence(self, rule: Rule, witness: Witness) -> None:
        """File the rule under the topic and the wording of one piece of its evidence."""
        top = names.top_of(witness.owner)
        owners = {top, names.GLOBAL} if rule.scope == names.GLOBAL else {top}
        quote, topic = witness.evidence.statement, witness.topic
        if rule.provenance == Provenance.DECLARED and not _is_still_about(rule, quote, topic):
            return
        for owner in owners:
            if topic:
                self.wordings.add_topic(owner, rule, topic)
            if (
                quote
                and is_wording(witness)
                and not contradicts(meaning_of(quote), meaning_of(rule.text))
            ):
                self.wordings.add(owner, rule, quote)

    def shelve_claim(self, rule: Rule) -> None:
        """Note which rules hold this one back, and file it in `claims` unless it is a candidate."""
        for other in filter(None, (rule.contradicts, rule.resembles)):
            self.dependents[other].add(rule.id)
        if rule.status != Status.CANDIDATE:
            for shelf in (names.top_of(rule.scope), EVERY_OWNER):
                for text in self.claims_of(rule):
                    self.claims.add(shelf, rule, text)
                    if stance := stance_of(text):
                        self.claims.add_topic(shelf, rule, stance.topic)

    def claims_of(self, rule: Rule) -> list[str]:
        """Return the rule's text and, if a model worded it, the user's latest firm statements."""
        if not rule.opinion:
            return [rule.text]
        group = standing(self.groups[rule.id])
        firm = (w.evidence for w in reversed(group) if w.evidence.force == Firmness.EXPLICIT)
        stated = dict.fromkeys(e.statement for e in firm if not (e.wording or e.fragment))
        meaning = meaning_of(rule.text)
        agreeing = (each for each in stated if not contradicts(meaning_of(each), meaning))
        return [rule.text, *islice(agreeing, _STATEMENTS_CLAIMED)]

    def seek_wordings(self, owners: Iterable[str], text: str, topic: str | None) -> None:
        """Load the rules whose wordings are closest to the text, and those on the topic."""
        self._seek(_WORDINGS, owners, text, topic)

    def claims_near(self, owners: Collection[str], text: str) -> list[Rule]:
        """Return the active, rejected or retired rules that are near the text or on its topic."""
        return self._near(_CLAIMS, self.claims, owners, text)

    def wordings_near(self, owners: Collection[str], text: str) -> list[Rule]:
        """Return the rules with a wording that is near the text, or that are on its topic."""
        return self._near(_WORDINGS, self.wordings, owners, text)

    def dependents_of(self, rule: Rule) -> set[str]:
        """Return the ids of the rules that this one has kept from being active."""
        self.open((Rule.contradicts == rule.id) | (Rule.resembles == rule.id))
        return self.dependents[rule.id]

    def opposed_to(self, rule: Rule) -> list[Rule]:
        """Return the rules that a model says this one replaces, or is replaced by."""
        if self._session is None:
            return []
        if self._replacing is None:
            self._replacing = defaultdict(list)
            query = select(Rule.replaces, Rule.id).where(Rule.replaces.is_not(None))
            for old, new in self._session.execute(query):
                self._replacing[old or ""].append(new)
        ids = filter(None, {rule.replaces, *self._replacing[rule.id]})
        return [other for each in sorted(ids) if (other := self.get(each))]

    def consolidated(self, owner: str, key: int | str) -> list[Evidence]:
        """Return evidence that a consolidation has placed, by its digest, message or bare quote."""
        if self._consolidated is None:
            self._consolidated = defaultdict(list)
            judged = select(Rule.id).where(Rule.opinion.is_not(None))
            placed = Evidence.rule_id.in_(judged) | Evidence.former_rule_id.is_not(None)
            placed |= Evidence.wording.is_not(None)
            for witness in witnesses(self._session, placed) if self._session else ():
                each = witness.evidence
                for found_by in (each.digest, each.event_key, bare(each.quote)):
                    self._consolidated[witness.owner, found_by].append(each)
        return self._consolidated.get((owner, key), []) if key else []

    def save_terms(self, rule_ids: Collection[str]) -> None:
        """Store where these rules are filed, for later updates to find them by."""
        if self._session is None or not rule_ids:
            return
        self._session.flush()
        rows = {
            (stable_hash(name, *key), rule_id)
            for name, catalogue in ((_WORDINGS, self.wordings), (_CLAIMS, self.claims))
            for rule_id in rule_ids
            for key in catalogue.keys[rule_id]
        }
        execute = self._session.connection().exec_driver_sql
        execute("DELETE FROM rule_terms WHERE rule_id = ?", [*zip(rule_ids)])
        if rows:
            execute("INSERT INTO rule_terms (term, rule_id) VALUES (?, ?)", sorted(rows))

    def _near(self, name: str, shelf: Catalogue, owners: Collection[str], text: str) -> list[Rule]:
        self._seek(name, owners, text, topic := topic_of(text))
        near = [rule for rule, _ in shelf.near(owners, meaning_of(text))]
        return near + (shelf.about(owners, topic) if topic else [])

    def _seek(self, name: str, owners: Iterable[str], text: str, topic: str | None) -> None:
        if self._is_whole:
            return
        for terms in (terms_to_seek(meaning_of(text)), [topic] if topic else []):
            keys = frozenset(stable_hash(name, owner, term) for owner in owners for term in terms)
            if keys and keys not in self._sought:
                self._sought.add(keys)
                closest = (
                    select(RuleTerm.rule_id)
                    .where(RuleTerm.term.in_(keys))
                    .group_by(RuleTerm.rule_id)
                    .order_by(func.count().desc())
                )
                self.open(Rule.id.in_(closest.limit(ENTRIES_COMPARED)))


def is_block(witness: Witness) -> bool:
    """Return whether the evidence is a recurring block, and not a clause or a request."""
    return (witness.evidence.topic or "").startswith(BLOCK)


def is_wording(witness: Witness) -> bool:
    """Return whether the evidence is matched by meaning. A request or a block goes by topic."""
    return not is_block(witness) and not (witness.evidence.fragment and witness.topic)


def _is_still_about(rule: Rule, quote: str, topic: str | None) -> bool:
    """Return whether a quote still bears on a rule that the user has worded.

    Once the user has rewritten a rule, its old quotes may be about something else.
    """
    stance = stance_of(rule.text)
    # A reworded habit is still that habit, or it would be learned a second time.
    is_same_habit = topic is not None and (stance is None or stance.topic == topic)
    return is_same_habit or resembles(meaning_of(quote), meaning_of(rule.text))
