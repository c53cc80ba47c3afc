"""κ against cost, as shapes. Places are as in `chart`."""

import math
from dataclasses import dataclass

from kappaloop.loop.ranking import Ranked, Ranking
from kappaloop.report.html.chart import BOTTOM, TOP
from kappaloop.report.ranking import dollars

_MARGIN = 8
_UNPRICED = 30
"""The percentage of the width for judges with no known price, beside those with one."""


@dataclass(frozen=True)
class Mark:
    judge: Ranked
    number: int
    """Its row in the table."""
    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class CostChart:
    ticks: list[tuple[float, float]]
    prices: list[tuple[str, float]]
    marks: list[Mark]
    threshold: float
    divider: float | None
    """Where the judges with no known price begin, if some have one."""
    bottom: int = BOTTOM


def cost_chart(ranking: Ranking, threshold: float) -> CostChart | None:
    judges = [judge for judge in ranking.judges if judge.kappa is not None and judge.interval]
    if not judges:
        return None
    lowest = min(threshold - 0.1, *(min(judge.interval or ()) for judge in judges))
    step = 0.2 if lowest >= -0.2 else 0.5
    floor = max(-1, math.floor(lowest / step) * step)

    def height(value: float) -> float:
        return round(TOP + (1 - max(value, floor)) / (1 - floor) * (BOTTOM - TOP), 1)

    costs = [judge.cost for judge in judges if judge.cost is not None]
    unpriced = [judge.name for judge in judges if judge.cost is None]
    end = 100 - _UNPRICED * bool(unpriced) if costs else 0
    top = _round_up(max(costs, default=0))

    def across(cost: float) -> float:
        return round(_MARGIN + cost / top * (end - 2 * _MARGIN), 2)

    def place(judge: Ranked) -> float:
        if judge.cost is not None:
            return across(judge.cost)
        return round(end + (unpriced.index(judge.name) + 0.5) * (100 - end) / len(unpriced), 2)

    prices = [(dollars(top * i / 2), across(top * i / 2)) for i in range(3)] if costs else []
    values = [round(1 - i * step, 1) for i in range(round((1 - floor) / step) + 1)]
    return CostChart(
        ticks=[(value, height(value)) for value in values],
        prices=[*prices, *[("price unknown", (end + 100) / 2)] * bool(unpriced)],
        marks=[
            Mark(j, n, place(j), height(j.kappa), *map(height, j.interval))
            for n, j in enumerate(ranking.judges, 1)
            if j.kappa is not None and j.interval
        ],
        threshold=height(threshold),
        divider=end if costs and unpriced else None,
    )


def _round_up(cost: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(cost)) if cost else 1
    return next(power * times for times in (1, 2, 5, 10) if power * times >= cost)
