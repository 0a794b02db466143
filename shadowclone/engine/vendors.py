"""To which agent the words behind each rule were typed."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from shadowclone.core.config.consent import SHELL, Consent
from shadowclone.core.database import Database
from shadowclone.models.index import AgentSession, Place
from shadowclone.models.rules import Evidence, Rule, Status
from shadowclone.transcripts.sources import ADAPTERS


def allowed_agents(consent: Consent) -> frozenset[str]:
    """Return the sources that are on and hold what was typed to an agent."""
    return consent.sources & ADAPTERS - {SHELL}


def sources_by_rule(database: Database, *statuses: Status) -> dict[str, set[str]]:
    """Return the sources of each rule's evidence. A rule that the user only declared has none."""
    query = select(Rule.id, AgentSession.source).select_from(Evidence).distinct()
    query = query.join(Rule, Rule.id == Evidence.rule_id).join(Place).join(AgentSession)
    found = defaultdict(set)
    with database.read() as session:
        for rule_id, source in session.execute(query.where(Rule.status.in_(statuses or Status))):
            found[rule_id].add(source)
    return dict(found)


def sources_of(database: Database, rule_ids: Iterable[str] | None = None) -> Counter[str]:
    """Count these active rules, or all of them, by the sources of their evidence."""
    found = sources_by_rule(database, Status.ACTIVE)
    wanted = found if rule_ids is None else rule_ids
    return Counter(source for rule_id in wanted for source in found.get(rule_id, ()))
