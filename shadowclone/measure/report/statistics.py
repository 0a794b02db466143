"""Computes rates with their intervals, and tests whether a rate has dropped."""

from collections import Counter
from itertools import accumulate
from math import sqrt
from operator import mul
from typing import NamedTuple

FEWEST_SESSIONS = 10
_LONGEST_SPELL = 20
_Z = 1.96


class Rate(NamedTuple):
    hits: int
    total: int

    @property
    def share(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Return Wilson's 95% interval, or None if the total is zero."""
        if not self.total:
            return None
        n, p = self.total, self.hits / self.total
        spread = _Z * sqrt(p * (1 - p) / n + _Z**2 / (4 * n * n))
        low, high = ((p + _Z**2 / (2 * n) + s) / (1 + _Z**2 / n) for s in (-spread, spread))
        return round(max(low, 0), 4), round(min(high, 1), 4)

    def as_json(self) -> dict[str, object]:
        return {"count": self.hits, "of": self.total, "interval": self.interval}


class Frequency(Rate):
    """A rate that can pass 1, since one prompt may be steered several times."""

    @property
    def interval(self) -> tuple[float, float] | None:
        """Return the 95% score interval for a Poisson count."""
        middle, spread = self.hits + _Z**2 / 2, _Z * sqrt(self.hits + _Z**2 / 4)
        return round((middle - spread) / self.total, 4), round((middle + spread) / self.total, 4)


class SessionSeen(NamedTuple):
    """One session in a comparison: its group, and whether what is counted happened in it."""

    group: object
    """Only sessions of one group are alike enough to compare."""
    is_hit: bool


class Comparison(NamedTuple):
    before: Rate
    after: Rate
    verdict: str

    def as_json(self) -> dict[str, object]:
        sides = {"before": self.before.as_json(), "after": self.after.as_json()}
        return {**sides, "verdict": self.verdict}


def compare_sides(before: list[SessionSeen], after: list[SessionSeen]) -> Comparison:
    """Test whether hits are rarer after than before. Give each side in time order.

    The test is Cochran, Mantel and Haenszel's, and one-sided.
    """
    if shared := {each.group for each in before} & {each.group for each in after}:
        before, after = ([s for s in side if s.group in shared] for side in (before, after))
    rates = [Rate(sum(each.is_hit for each in side), len(side)) for side in (before, after)]
    if not shared or min(len(before), len(after)) < FEWEST_SESSIONS:
        return Comparison(rates[0], rates[1], "too little data")
    early, late = Counter(s.group for s in before), Counter(s.group for s in after)
    hits = Counter(each.group for each in (*before, *after) if each.is_hit)
    expected = variance = 0.0
    for group, count in hits.items():
        total = early[group] + late[group]
        expected += count * late[group] / total
        variance += early[group] * late[group] * count * (total - count) / total**2 / (total - 1)
    shortfall = expected - rates[1].hits - 0.5
    is_drop = shortfall > _Z * sqrt(variance * max(map(_clumping, (before, after)))) > 0
    return Comparison(rates[0], rates[1], "fewer" if is_drop else "no clear change")


def _clumping(side: list[SessionSeen]) -> float:
    """Return how many of these sessions are worth one independent session.

    A topic comes in spells, and any spell ends by itself.
    """
    mean = sum(each.is_hit for each in side) / len(side)
    gaps = [each.is_hit - mean for each in side]
    if not (spread := sum(gap * gap for gap in gaps)):
        return 1
    lags = range(1, min(len(side) // 3, _LONGEST_SPELL))
    echoes = (sum(map(mul, gaps, gaps[lag:])) / spread for lag in lags)
    return max(accumulate(echoes, lambda total, echo: total + 2 * echo, initial=1.0))
