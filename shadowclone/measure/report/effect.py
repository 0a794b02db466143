"""Compares the sessions before a rule was delivered with those after."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from shadowclone.learn.habits.practices import SESSIONS_TO_ACTIVATE
from shadowclone.measure.report.statistics import Comparison, SessionSeen, compare_sides


class ScopedSession(NamedTuple):
    """A session, as far as one scope saw it."""

    start: int
    family: int
    agent: str
    scope: str


def compare(
    sittings: Iterable[ScopedSession],
    hits: Collection[int],
    delivered: Mapping[str, int],
    since: int = 0,
) -> Comparison:
    """Compare the share of sessions with a hit before and after a rule was delivered.

    `hits` are ids of session families, and `delivered` says when each agent first got the rule.
    """
    first = min(delivered.values())
    before, after = [], []
    for start, family, agent, scope in sorted(sittings):
        seen = SessionSeen((agent, scope), family in hits)
        if since < start < first and agent in delivered:
            before.append(seen)
        elif start > since and start >= delivered.get(agent, start + 1):
            after.append(seen)
    return compare_sides(before, after)


def made_at(sittings: list[ScopedSession], said_in: Collection[int], delivered_at: int) -> int:
    """Return when the last of the sessions that made a rule began. Comparing starts after it.

    A rule exists because it came up often just then, so with those sessions counted it would seem
    to work whatever it did.
    """
    making = sorted(s.start for s in sittings if s.family in said_in and s.start < delivered_at)
    return max(making[:SESSIONS_TO_ACTIVATE], default=0)
