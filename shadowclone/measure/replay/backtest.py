"""Counts how many of the times that the user repeated themselves came after a rule was active."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from shadowclone.core.clock import format_instant
from shadowclone.core.database import Database
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.learn.rules.memory_learner import MemoryLearner
from shadowclone.learn.rules.rulebook import is_block
from shadowclone.learn.signals.firmness import Firmness
from shadowclone.models.rules import Evidence, Status

CAVEAT = (
    "This is coverage: a rule would have been there. It is no proof that the agent would have "
    "obeyed it."
)
_KNOWN_THEN = (
    *("at", "likely_at", "quote", "score", "force", "says_global", "fragment"),
    *("topic", "occasion", "seen_command", "seen_occasion"),
)


def backtest(database: Database) -> dict[str, Any]:
    walk, said_in = MemoryLearner(), defaultdict[str, set[int]](set)
    repeats, covered, since = Counter[str](), Counter[str](), dict[str, int]()
    found = list(_statements(database))
    for witness in filter(None, found):
        rule, was_in_force = walk.add(witness)
        for other in walk.merged:
            said_in[rule.id] |= said_in.pop(other.id, set())
        # A rule reaches an agent as a session starts, so a session counts once.
        if said_in[rule.id] and witness.family not in said_in[rule.id]:
            repeats[rule.id] += 1
            covered[rule.id] += was_in_force
        said_in[rule.id].add(witness.family)
        if rule.status == Status.ACTIVE:
            since.setdefault(rule.id, witness.evidence.at)
    rules = [
        {
            "text": walk.rules[key].text,
            "scope": walk.rules[key].scope,
            "repeats": count,
            "covered": covered[key],
            "active_from": format_instant(since[key]) if key in since else None,
        }
        for key, count in repeats.most_common()
    ]
    return {
        "statements": len(found) - found.count(None),
        "statements_gone": found.count(None),
        "repeats": repeats.total(),
        "covered": covered.total(),
        "coverage": round(covered.total() / repeats.total(), 3) if repeats else None,
        "rules": rules,
        "caveat": CAVEAT,
    }


def _statements(database: Database) -> Iterator[Witness | None]:
    """Yield the user's statements, oldest first, with nothing of what later became of them.

    An undated one gives None.
    """
    is_quoted = Evidence.wording.is_(None) & Evidence.quote.is_not(None)
    with database.read() as session:
        found = witnesses(session, is_quoted)
    for witness in found:
        old = witness.evidence
        # An echo has its words only because it recurred later.
        if (old.force != Firmness.ECHO or old.topic) and not is_block(witness):
            kept = {name: getattr(old, name) for name in _KNOWN_THEN}
            yield witness._replace(evidence=Evidence(**kept)) if old.at else None
