"""Gives each piece of evidence to the rule that it restates, or to a new one."""

from collections import defaultdict
from collections.abc import Callable

from sqlalchemy.orm import Session

from shadowclone.guidance.document import new_id
from shadowclone.learn.language.likeness import contradicts, resembles, restates
from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.learn.rules.evidence import Witness
from shadowclone.learn.signals.force import Force
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.scope import names

_QUOTES_AT_EACH_END = 2

Groups = dict[str, list[Witness]]


def group_evidence(session: Session, rules: dict[str, Rule], witnesses: list[Witness]) -> Groups:
    """The visible evidence of each rule, oldest first. New rules are added to `rules`."""
    for rule_id, group in _by_rule(witnesses).items():
        rule = rules[rule_id]
        if rule.decided_at is None and _owners_have_changed(group):
            _release(rule, group)
        elif rule.decided_at is not None and rule.scope != names.GLOBAL:
            _release(rule, _of_other_owners(rule, group))
    if loose := [witness for witness in witnesses if witness.evidence.rule_id is None]:
        grouper = Grouper(session.add, rules, _by_rule(witnesses))
        for witness in loose:
            grouper.assign(witness)
    groups = _by_rule(witnesses)
    for group in groups.values():
        _keep_few_quotes(group)
    return groups


class Grouper:
    def __init__(
        self, store: Callable[[Rule], None], rules: dict[str, Rule], groups: Groups
    ) -> None:
        self._store, self._rules = store, rules
        self._catalogue = Catalogue()
        self._merged: set[str] = set()
        self._groups: Groups = defaultdict(list, groups)
        for rule in rules.values():
            if rule.decided_at is not None:
                self._catalogue.add(names.owner_of(rule.scope), rule, rule.text)
            for witness in groups.get(rule.id, []):
                self._shelve(rule, witness)

    def assign(self, witness: Witness) -> list[Rule]:
        """Return the other rules that turn out to be the same as its own."""
        evidence = witness.evidence
        quote = evidence.statement
        matches = self._named(witness) or self._matches(witness, quote)
        rule = matches[0] if matches else self._start_rule(witness, quote)
        evidence.rule_id, evidence.owner = rule.id, witness.owner
        self._groups[rule.id].append(witness)
        self._shelve(rule, witness)
        meaning, merged = meaning_of(quote), []
        if meaning.wanted and meaning.unwanted and rule.decided_at is None:
            # "Use pnpm, not npm" shows that "use pnpm" and "never use npm" were one rule.
            for other in matches[1:]:
                if other.decided_at is None and names.GLOBAL not in (rule.scope, other.scope):
                    self._merge(other, rule)
                    merged.append(other)
        return merged

    def _named(self, witness: Witness) -> list[Rule]:
        """The rule that a model says this restates. The user's own wording is only challenged."""
        evidence = witness.evidence
        rule = self._rules.get(evidence.target or "")
        if rule is None or evidence.replaces or rule.id in self._merged or rule.proposed:
            return []
        if evidence.operation == "reword" and (rule.decided_at or rule.scope == names.GLOBAL):
            evidence.operation, evidence.force = "narrow", min(evidence.force, Force.DIRECTIVE)
            return []
        is_ours = names.owner_of(rule.scope) in (names.GLOBAL, witness.owner)
        return [rule] if is_ours and _reaches(rule, witness) else []

    def _matches(self, witness: Witness, quote: str) -> list[Rule]:
        meaning = meaning_of(quote)
        own = self._catalogue.near((names.GLOBAL, witness.owner), meaning)
        # A decision made before the folder's repository was known still holds there.
        earlier = self._catalogue.near(witness.scopes[1:], meaning)
        found = {
            rule.id: rule
            for rule, wording in own + [each for each in earlier if each[0].decided_at is not None]
            if rule.id not in self._merged
            and rule.id != witness.evidence.replaces
            and restates(meaning, wording)
            and not contradicts(meaning, meaning_of(rule.text))
            and _reaches(rule, witness)
        }
        # The user's decisions come first, the latest foremost.
        return sorted(found.values(), key=lambda rule: -(rule.decided_at or 0))

    def _start_rule(self, witness: Witness, quote: str) -> Rule:
        rule = Rule(
            id=new_id(witness.owner, quote, self._rules),
            text=quote,
            status=Status.CANDIDATE,
            scope=witness.place.scope,
            provenance=Provenance.QUOTED,
            created_at=witness.evidence.at,
            placed=False,
        )
        self._rules[rule.id] = rule
        self._store(rule)
        return rule

    def _shelve(self, rule: Rule, witness: Witness) -> None:
        quote = witness.evidence.statement
        if witness.evidence.says_global and rule.decided_at is None:
            rule.scope = names.GLOBAL
        # Once the user has rewritten a rule, its old quotes may be about something else.
        if rule.provenance == Provenance.DECLARED and not resembles(
            meaning_of(quote), meaning_of(rule.text)
        ):
            return
        if quote and not contradicts(meaning_of(quote), meaning_of(rule.text)):
            self._catalogue.add(witness.owner, rule, quote)
            if rule.scope == names.GLOBAL:
                self._catalogue.add(names.GLOBAL, rule, quote)

    def _merge(self, other: Rule, rule: Rule) -> None:
        self._merged.add(other.id)
        for witness in self._groups.pop(other.id, []):
            witness.evidence.rule_id = rule.id
            self._groups[rule.id].append(witness)
        self._catalogue.add(names.owner_of(rule.scope), rule, other.text)


def _reaches(rule: Rule, witness: Witness) -> bool:
    """A rule that the user has settled must not swallow what asks for something new."""
    if rule.status == Status.REJECTED or rule.decided_at is None:
        return True
    if rule.status == Status.RETIRED and witness.evidence.at > rule.decided_at:
        return False
    if witness.evidence.says_global and rule.scope != names.GLOBAL:
        return False
    return not rule.placed or any(names.contains(rule.scope, scope) for scope in witness.scopes)


def _of_other_owners(rule: Rule, group: list[Witness]) -> list[Witness]:
    """What a rule gathered while it was global, and must give back now that it is not."""
    if not rule.placed or len({witness.owner for witness in group}) == 1:
        return []
    owner = names.owner_of(rule.scope)
    return [w for w in group if not w.evidence.says_global and owner not in (w.owner, *w.scopes)]


def _by_rule(witnesses: list[Witness]) -> Groups:
    groups: Groups = defaultdict(list)
    for witness in witnesses:
        if witness.evidence.rule_id is not None:
            groups[witness.evidence.rule_id].append(witness)
    return dict(groups)


def _owners_have_changed(group: list[Witness]) -> bool:
    """True once `git-metadata` has been switched, or the words that made a rule global hidden."""
    if any(witness.evidence.says_global for witness in group):
        return False
    owners = {witness.owner for witness in group}
    return len(owners) > 1 or any(witness.evidence.owner not in owners for witness in group)


def _release(rule: Rule, group: list[Witness]) -> None:
    last_quote: dict[tuple[str, str], str] = {}
    for witness in group:
        evidence, origin = witness.evidence, _origin(witness)
        last_quote[origin] = evidence.statement or last_quote.get(origin, rule.text)
        evidence.quote = evidence.quote or last_quote[origin]
        evidence.rule_id = None


def _keep_few_quotes(group: list[Witness]) -> None:
    """For each source and folder, so that hiding one leaves the others able to speak."""
    quoted = defaultdict(list)
    for witness in group:
        if witness.evidence.quote:
            quoted[_origin(witness)].append(witness.evidence)
    for evidence in quoted.values():
        firmest = max(evidence, key=lambda each: (each.says_global, each.force))
        for surplus in evidence[_QUOTES_AT_EACH_END:-_QUOTES_AT_EACH_END]:
            if surplus is not firmest and surplus.operation != "reword":
                surplus.quote = surplus.wording = None


def _origin(witness: Witness) -> tuple[str, str]:
    return witness.source, witness.place.start
