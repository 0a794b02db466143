"""Of the times that the user repeated themselves, how many came after a rule was active?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from shadowclone.clock import format_instant
from shadowclone.index.views import readable_events, ref_of
from shadowclone.learn.rules.evidence import Witness, witnesses
from shadowclone.learn.rules.walk import Walk
from shadowclone.learn.signals.batches import assess_batch
from shadowclone.learn.signals.force import Force
from shadowclone.models.index import Event
from shadowclone.models.rules import Evidence, Status
from shadowclone.observe.source import stable_hash
from shadowclone.workspace import Workspace

CAVEAT = (
    "This is coverage: a rule would have been there. It is no proof that the agent would have "
    "obeyed it."
)


def backtest(workspace: Workspace) -> dict[str, Any]:
    walk, said_in = Walk(), defaultdict[str, set[int]](set)
    repeats, covered, since = Counter[str](), Counter[str](), dict[str, int]()
    found = list(_statements(workspace))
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


def _statements(workspace: Workspace) -> Iterator[Witness | None]:
    """Oldest first, and with nothing of what later became of them. None if gone or undated."""
    is_quoted = Evidence.operation.is_(None) & (Evidence.force != Force.ECHO)
    with workspace.database.read() as session:
        found = witnesses(session, is_quoted)
        # Few quotes are kept, so the rest are read again.
        trimmed = select(Evidence.event_key).where(is_quoted, Evidence.quote.is_(None))
        rows = session.execute(readable_events().where(Event.key.in_(trimmed))).all()
    assessments = filter(None, assess_batch([ref_of(row) for row in rows]))
    words = {stable_hash(s.text): s.text for each in assessments for s in each.statements}
    words |= {each.evidence.digest: each.evidence.quote for each in found if each.evidence.quote}
    for witness in found:
        old = witness.evidence
        kept = {name: getattr(old, name) for name in ("at", "score", "force", "says_global")}
        quote = words.get(old.digest)
        yield witness._replace(evidence=Evidence(quote=quote, **kept)) if quote and old.at else None
