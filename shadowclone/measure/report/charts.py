"""Works out the geometry of the charts, which the templates draw as SVG."""

from math import ceil
from typing import NamedTuple

from shadowclone.measure.report.history import Period, Steering


class Point(NamedTuple):
    x: float
    y: float
    period: Period


class Trend:
    """The coordinates of the chart of steering per 100 prompts over time."""

    WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 920, 290, 36, 900, 24, 258

    def __init__(self, steering: Steering) -> None:
        total = steering.total
        self._first, self._last = total[0].start, total[-1].start
        every = [period for each in (total, *steering.by_agent.values()) for period in each]
        highest = max(100 * period.rate.hits / period.rate.total for period in every)
        self._step = max(5, 5 * ceil(highest * 1.1 / 20))
        self.total = self._points(total)
        self.by_agent = {agent: self._points(each) for agent, each in steering.by_agent.items()}
        self.levels = [(n * self._step, self._y(n * self._step / 100)) for n in range(5)]
        self.dates = self.total[:: ceil(len(total) / 8)]
        bounds = [(point.x, point.period.rate.interval or (0, 0)) for point in self.total]
        edge = [(x, high) for x, (_, high) in bounds] + [(x, low) for x, (low, _) in bounds[::-1]]
        self.band = " ".join(f"{x},{self._y(share)}" for x, share in edge)

    def x(self, at: int) -> float:
        share = (at - self._first) / (self._last - self._first) if self._last > self._first else 0.5
        return round(self.LEFT + min(max(share, 0), 1) * (self.RIGHT - self.LEFT), 1)

    def _y(self, share: float) -> float:
        return round(self.BOTTOM - min(share * 25 / self._step, 1) * (self.BOTTOM - self.TOP), 1)

    def _points(self, periods: list[Period]) -> list[Point]:
        return [Point(self.x(p.start), self._y(p.rate.hits / p.rate.total), p) for p in periods]
