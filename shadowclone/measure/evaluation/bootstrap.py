"""Intervals from resampling tasks, and whole trials within each."""

import random
from collections.abc import Iterator
from math import sqrt
from statistics import quantiles

ROUNDS = 2000
# With fewer, every resample looks alike and the interval has no width.
FEWEST_TRIALS = 3

Sample = tuple[float, float]
"""What one trial adds to the top and to the bottom of a ratio."""
Arm = dict[int, list[Sample]]
"""By task."""
Interval = tuple[float, float]


def ratio(arm: Arm) -> float | None:
    return _ratio([sample for samples in arm.values() for sample in samples])


def interval(arm: Arm, seed: int) -> Interval | None:
    return _middle([each[0] for each in _resampled([arm], seed)], ratio(arm) or 0, [arm])


def difference(arm: Arm, other: Arm, seed: int) -> tuple[float | None, Interval | None]:
    """Return how two arms differ, with an interval. Both are resampled by their shared tasks."""
    pair = [{task: each[task] for task in arm.keys() & other.keys()} for each in (arm, other)]
    first, second = map(ratio, pair)
    if first is None or second is None:
        return None, None
    return first - second, _middle([a - b for a, b in _resampled(pair, seed)], first - second, pair)


def _resampled(arms: list[Arm], seed: int) -> Iterator[list[float]]:
    if any(sum(bool(n) for each in arm.values() for _, n in each) < FEWEST_TRIALS for arm in arms):
        return
    dice, tasks = random.Random(seed), sorted(arms[0])
    for _ in range(ROUNDS):
        drawn = dice.choices(tasks, k=len(tasks))
        ratios = [
            _ratio(
                [sample for task in drawn for sample in dice.choices(arm[task], k=len(arm[task]))]
            )
            for arm in arms
        ]
        if None not in ratios:
            yield [each or 0 for each in ratios]


def _ratio(samples: list[Sample]) -> float | None:
    bottom = sum(sample[1] for sample in samples)
    return sum(sample[0] for sample in samples) / bottom if bottom else None


def _middle(values: list[float], estimate: float, arms: list[Arm]) -> Interval | None:
    if len(values) < 2:
        return None
    cuts = quantiles(values, n=40, method="inclusive")
    factor = _widening(min(sum(map(len, arm.values())) for arm in arms), len(arms))
    low, high = (round(estimate + (cut - estimate) * factor, 6) for cut in (cuts[0], cuts[-1]))
    return low, high


def _widening(trials: int, arms: int) -> float:
    """Resamples of a few trials vary too little. This is Student's t over the normal's 1.96."""
    freedom = arms * (trials - 1)
    return (1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3) * sqrt(trials / (trials - 1))
