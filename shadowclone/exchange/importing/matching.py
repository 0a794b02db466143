"""Finds the rule that a passage was imported as before, or that says the same already."""

import os
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from shadowclone.core.scope import names
from shadowclone.exchange.importing.findings import Finding, digest_of
from shadowclone.exchange.replacement import can_replace, words_of
from shadowclone.learn.rules.catalogue import Catalogue
from shadowclone.models.exchange import Import
from shadowclone.models.rules import Provenance, Rule, Status
from shadowclone.profile.ids import id_for
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.rules import LIVE


class Matcher:
    """Matches findings in turn. It changes no rule, and remembers those that are to be made."""

    def __init__(self, session: Session, findings: Sequence[Finding]) -> None:
        rules = {rule.id: rule for rule in session.scalars(select(Rule))}
        self._by_digest: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
        self._by_file: dict[tuple[str, str], Rule] = {}
        self._received = {key: rule for key, rule in rules.items() if rule.imported_elsewhere}
        self._outdated: dict[tuple[str, str], Rule] = {}
        present = {(os.path.realpath(each.file.path), each.digest) for each in findings}
        self._learned, self._claimed = Catalogue(), set[Rule]()
        for row in session.scalars(select(Import)):
            if rule := rules.get(row.rule_id):
                self._by_file[row.file, row.digest] = rule
                self._by_digest[row.digest].append((rule, rule.scope))
                if (row.file, row.digest) not in present and _is_from(rule, row.file, row.digest):
                    self._outdated[row.file, words_of(rule.text)] = rule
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
        """Return the finding's rule, and whether the import makes, changes or activates it."""
        same = self._same(finding)
        retimed = None if same else self._retimed(finding, is_active)
        rule = same or retimed or self._restated(finding, is_active)
        is_open = rule is not None and rule not in self._claimed and rule.status in LIVE
        if rule and is_open and (retimed or _is_changed(rule, finding)):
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
        rule = next((rule for rule, scope in found if names.contains(scope, finding.scope)), None)
        # Another machine may have imported the same line, and changed its rule since.
        return rule or self._received.get(id_for(finding.scope, finding.text))

    def _retimed(self, finding: Finding, is_active: bool) -> Rule | None:
        """Return the rule that the file gave with these words, when it had other globs."""
        rule = self._outdated.get((os.path.realpath(finding.file.path), words_of(finding.text)))
        # A file that may have come with a repository changes no active rule.
        is_free = rule and (is_active or rule.status != Status.ACTIVE)
        return rule if rule and is_free and rule.scope == finding.scope else None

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


def _is_changed(rule: Rule, finding: Finding) -> bool:
    """Return whether a rule that is as this file gave it gets another scope or proposed guard."""
    is_moved = finding.is_placed and rule.scope != finding.scope
    is_offered = rule.offered_guard and not rule.guard and rule.scope == finding.scope
    is_changed = is_moved or (is_offered and finding.guard not in (None, rule.offered_guard))
    return bool(is_changed) and _is_from(rule, os.path.realpath(finding.file.path), finding.digest)


def _is_from(rule: Rule, file: str, digest: str) -> bool:
    return rule.imported_from == file and digest_of(rule.text, rule.trigger) == digest
