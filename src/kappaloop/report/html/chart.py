"""κ across versions and months, as shapes.

Across, places are percentages and down they are pixels, so the chart fits any width while its
text keeps its size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from kappaloop.audit.report_data import Point

TOP, BOTTOM = 10, 190


@dataclass(frozen=True)
class Dot:
    point: Point
    left: float
    x: float
    right: float
    y: float | None
    """None where κ is undefined."""
    low: float
    high: float
    threshold: float

    @property
    def on_lower_bound(self) -> bool:
        """Whether the gate held the interval's lower bound to the threshold, and not κ itself."""
        return any(own.key == "lower_bound" for own in self.point.measurement.conditions)


@dataclass(frozen=True)
class Chart:
    ticks: list[tuple[float, float]]
    dots: list[Dot]
    joins: list[tuple[Dot, Dot]]
    breaks: list[Dot]
    """Each first point under another weighting."""
    bottom: int = BOTTOM

    @property
    def thresholds(self) -> list[tuple[float, float, float]]:
        """From, to and height, for each stretch over which the threshold stayed the same."""
        runs = [list(run) for _, run in groupby(self.dots, lambda dot: dot.threshold)]
        return [(run[0].left, run[-1].right, run[0].threshold) for run in runs]


def chart(history: Sequence[Point], most: int = 0) -> Chart | None:
    """Of the latest `most` points, or of all. A look that still stands is drawn only once."""
    points = [p for p in history if p.measurement.confusion is not None and not p.stands][-most:]
    if not points:
        return None
    lowest = min(min(point.threshold - 0.1, _lowest(point)) for point in points)
    step = 0.2 if lowest >= -0.2 else 0.5
    floor = max(-1, math.floor(lowest / step) * step)

    def height(value: float) -> float:
        return round(TOP + (1 - max(value, floor)) / (1 - floor) * (BOTTOM - TOP), 1)

    dots, width = [], 100 / len(points)
    for index, point in enumerate(points):
        found = point.measurement
        low, high = found.interval or (-1, 1)
        dots.append(
            Dot(
                point,
                left=round(index * width, 2),
                x=round((index + 0.5) * width, 2),
                right=round((index + 1) * width, 2),
                y=None if found.kappa is None else height(found.kappa),
                low=height(low),
                high=height(high),
                threshold=height(point.threshold),
            )
        )
    values = [round(1 - i * step, 1) for i in range(round((1 - floor) / step) + 1)]
    return Chart(
        ticks=[(value, height(value)) for value in values],
        dots=dots,
        joins=[(a, b) for a, b in pairwise(dots) if _one_series(a, b)],
        breaks=[b for a, b in pairwise(dots) if a.point.scale != b.point.scale],
    )


def _lowest(point: Point) -> float:
    found = point.measurement
    return 1 if found.kappa is None else min(found.kappa, *(found.interval or ()), 1)


def _one_series(a: Dot, b: Dot) -> bool:
    """A line claims a trend, so it joins only figures that mean the same."""
    return (
        a.y is not None
        and b.y is not None
        and a.point.scale == b.point.scale
        and a.point.measurement.side == b.point.measurement.side
    )
