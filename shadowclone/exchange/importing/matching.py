"""Finds the rule that a passage was imported as before, or that says the same already."""

import os
from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.exchange.importing.findings import Finding, digest_of
from shadowclone.exchange.replacement import can_replace
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.models.exchange import Import
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import LIVE


class Matcher:
    """Matches findings in turn. It changes no rule, and remembers those that are to be made."""

    def __init__(self, session: Session) -> None:
        rules = {rule.id: rule for rule in session.scalars(select(Rule))}
        self._by_digest: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
        self._by_file: dict[tuple[str, str], Rule] = {}
        self._learned, self._claimed = Catalogue(), set[Rule]()
        for row in session.scalars(select(Import)):
            if rule := rules.get(row.rule_id):
                self._by_file[row.file, row.digest] = rule
                self._by_digest[row.digest].append((rule, rule.scope))
        for rule in (each for each in rules.values() if not each.hidden):
            if rule.status != Status.RETIRED or rule.decided_at:
                self._by_digest[digest_of(rule.text, rule.trigger)].append((rule, rule.scope))
            if (
                rule.status in LIVE
                and rule.provenance != Provenance.DECLARED
                and not rule.imported_from
            ):
                self._learned.add(names.top_of(rule.scope), rule, rule.text)

    def match(self, finding: Finding, is_active: bool) -> tuple[Rule, bool]:
        """Return the finding's rule, and whether the import makes, moves or activates it."""
        rule = self._same(finding) or self._restated(finding, is_active)
        is_open = rule is not None and rule not in self._claimed and rule.status in LIVE
        if rule and is_open and _is_moved(rule, finding):
            self._claimed.add(rule)
            return rule, True
        if rule and is_open and is_active and rule.decided_at is None:
            if rule.scope == finding.scope:
                self._claimed.add(rule)
                return rule, True
            rule = rule if rule.status == Status.ACTIVE else None
        if rule:
            return rule, False
        self._claimed.add(rule := Rule())
        self._by_digest[finding.digest].insert(0, (rule, finding.scope))
        return rule, True

    def _same(self, finding: Finding) -> Rule | None:
        if rule := self._by_file.get((os.path.realpath(finding.file.path), finding.digest)):
            return rule
        # A rule with no trigger says as much as one with.
        found = [*self._by_digest[finding.digest], *self._by_digest[digest_of(finding.text, None)]]
        return next((rule for rule, scope in found if names.contains(scope, finding.scope)), None)

    def _restated(self, finding: Finding, is_active: bool) -> Rule | None:
        """Return a learned rule that says the same. The user's own words take its place."""
        said = Rule(text=finding.text, provenance=Provenance.QUOTED)
        for rule, _ in self._learned.near([names.top_of(finding.scope)], meaning_of(finding.text)):
            if rule in self._claimed or rule.decided_at or finding.trigger:
                continue
            stands = rule.status == Status.ACTIVE and not finding.guard and can_replace(rule, said)
            if rule.scope == finding.scope and (can_replace(said, rule) if is_active else stands):
                return rule
        return None


def _is_moved(rule: Rule, finding: Finding) -> bool:
    """Return whether the user now gives another scope to a rule that is as this file gave it."""
    return (
        finding.is_placed
        and rule.scope != finding.scope
        and rule.imported_from == os.path.realpath(finding.file.path)
        and digest_of(rule.text, rule.trigger) == finding.digest
    )
