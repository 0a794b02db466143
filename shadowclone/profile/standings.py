"""Reads `standing.json`, which holds what the compiler needs from the database.

Standard library only.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from shadowclone.core.config.consent import Consent
from shadowclone.core.redact.version import gate_version
from shadowclone.core.scope import names
from shadowclone.core.scope.addresses import covers, may_cover
from shadowclone.profile.markdown import id_for

USERS_OWN = float("inf")
"""The strength of a rule that was written or changed by hand, which outranks all others."""
EXCLUSIONS = ""
"""The key of the exclusions that had been applied when the file was written."""
GATE = "gate"
"""The key of the version of the gate that the stored rules had passed."""
UNSEEN = "?"
"""Stands for the remotes of a place at which they were not read."""


class RuleStanding(NamedTuple):
    """What `standing.json` records about one rule: its strength, and where it was learned."""

    strength: float = USERS_OWN
    checksum: str = ""
    sources: Sequence[str] = ()
    """The sources of its evidence. Empty once the user has decided on it."""
    addresses: Sequence[str] = ()
    """The folders and remotes where it was said. Empty once the user has decided on it."""
    is_placed: bool = True
    redacted: str = ""
    """Its text without the secrets in it, if it holds any."""


class Standings:
    """The contents of `standing.json`, read against the user's present consent."""

    def __init__(self, path: Path, consent: Consent) -> None:
        try:
            self._entries = dict(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            self._entries = {}  # It only ranks and filters, and the next command writes it again.
        self._consent = consent
        applied = self._entries.get(EXCLUSIONS, ())
        self.unapplied = [each for each in consent.excluded if each not in applied]
        """The exclusions that were added by hand or by a policy since the last command."""
        self._is_of_this_gate = self._entries.get(GATE) == gate_version()
        self.is_outdated = bool(self.unapplied or (self._entries and not self._is_of_this_gate))
        """Whether the rules have yet to catch up with new exclusions, or with a new gate."""

    def of(self, rule_id: str) -> RuleStanding:
        """Return a rule's standing. A rule that is not in the file counts as the user's own."""
        standing = RuleStanding(*self._entries.get(rule_id, ()))
        if rule_id in self._entries and EXCLUSIONS not in self._entries:
            # The first release noted neither where a rule was said, nor who placed it.
            return standing._replace(addresses=[UNSEEN], is_placed=False)
        return standing

    def safe_text(self, rule_id: str, scope: str, text: str, *, is_learned: bool) -> str:
        """Return the rule's text without the secrets that the present gate finds in it."""
        standing = self.of(rule_id)
        is_known = standing.checksum == id_for(scope, text)
        if is_known and self._is_of_this_gate:
            return standing.redacted or text
        # Imported late, since compiling the gate's patterns is slower than the rest of a hook.
        from shadowclone.core.redact.secrets import redact, redact_declared_rule

        return redact(text) if is_known and is_learned else redact_declared_rule(text)

    def is_withdrawn(self, standing: RuleStanding, scope: str) -> bool:
        """Return whether a change of consent that no command has seen may hide the rule."""
        if not standing.sources:
            return False
        return self._consent.sources.isdisjoint(standing.sources) or any(
            covers(each, address) or may_cover(each, address) or _is_unseen(each, address)
            for each in self.unapplied
            for address in (scope, *standing.addresses)
        )


def _is_unseen(exclusion: str, address: str) -> bool:
    return address == UNSEEN and not names.is_local(exclusion)
