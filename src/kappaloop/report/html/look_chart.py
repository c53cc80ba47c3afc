"""A drawn look's evidence against its labels, as shapes. Places are as in `chart`."""

import math
from dataclasses import dataclass
from itertools import pairwise

from kappaloop.audit.report_look import LookReport
from kappaloop.report.html.chart import BOTTOM, TOP

_MOST_POINTS = 250
_MARGIN = 0.4


@dataclass(frozen=True)
class LookChart:
    lines: list[tuple[tuple[float, float], tuple[float, float]]]
    end: tuple[float, float]
    reached: tuple[float, float] | None
    goal: float
    start: float
    give_up: float
    counts: list[tuple[int, float]]
    """Numbers of labels along the bottom, each with its place."""
    bottom: int = BOTTOM


def look_chart(found: LookReport) -> LookChart:
    wealth = [0, *found.wealth]
    top, floor = max(*wealth, found.goal) + _MARGIN, min(*wealth, found.give_up) - _MARGIN
    width = max(found.look.likely_total if found.look.status == "open" else 0, len(wealth) - 1, 10)

    def height(value: float) -> float:
        return round(TOP + (top - value) / (top - floor) * (BOTTOM - TOP), 1)

    def place(labels: int) -> float:
        return round(2 + 94 * labels / width, 2)

    reached, stride = found.reached, math.ceil(len(wealth) / _MOST_POINTS)
    shown = sorted({*range(0, len(wealth), stride), reached or 0, len(wealth) - 1})
    points = [(place(labels), height(wealth[labels])) for labels in shown]
    step = next(n for n in (2, 5, 10, 20, 50, 100, 200, 500, 1000) if width <= 6 * n)
    return LookChart(
        lines=list(pairwise(points)),
        end=points[-1],
        reached=(place(reached), height(wealth[reached])) if reached else None,
        goal=height(found.goal),
        start=height(0),
        give_up=height(found.give_up),
        counts=[(labels, place(labels)) for labels in range(0, width + 1, step)],
    )
