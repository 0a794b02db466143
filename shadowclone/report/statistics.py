"""Rates with intervals, and the test for a drop."""

from math import exp, lgamma, sqrt
from typing import NamedTuple

FEWEST_SESSIONS = 10
# Half of the usual 5%, since sessions that lie close in time are not quite independent.
_SIGNIFICANCE = 0.025
_Z = 1.96


class Rate(NamedTuple):
    hits: int
    total: int

    @property
    def share(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, at 95%."""
        if not self.total:
            return None
        n, p = self.total, min(self.hits / self.total, 1)
        spread = _Z * sqrt(p * (1 - p) / n + _Z**2 / (4 * n * n))
        low, high = ((p + _Z**2 / (2 * n) + s) / (1 + _Z**2 / n) for s in (-spread, spread))
        return round(max(low, 0), 4), round(min(high, 1), 4)

    def as_json(self) -> dict[str, object]:
        return {"count": self.hits, "of": self.total, "interval": self.interval}


class Comparison(NamedTuple):
    before: Rate
    after: Rate

    @property
    def verdict(self) -> str:
        if min(self.before.total, self.after.total) < FEWEST_SESSIONS:
            return "too little data"
        return "fewer" if self._chance() <= _SIGNIFICANCE else "no clear change"

    def as_json(self) -> dict[str, object]:
        sides = {"before": self.before.as_json(), "after": self.after.as_json()}
        return {**sides, "verdict": self.verdict}

    def _chance(self) -> float:
        """Fisher's exact test: of so few falling after, if delivery made no difference."""
        (early, before), (late, after) = self.before, self.after
        hits = early + late
        ways = _log_choices(before + after, hits)
        return sum(
            exp(_log_choices(after, n) + _log_choices(before, hits - n) - ways)
            for n in range(max(0, hits - before), late + 1)
        )


def _log_choices(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)
