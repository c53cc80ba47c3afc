"""A certificate from a drawn look holds for traffic like its pool. Are these items unlike it?

A difference counts only if it is both beyond chance and large, so that ordinary days pass.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from kappaloop.loop.drawn.model import PoolSummary

_POINTS = (np.arange(40) + 0.5) / 40
_FEWEST = 30
_LARGE = 0.15
"""The gap between two shares, or two distribution functions, that is large."""
_KOLMOGOROV, _Z = 1.95, 3.3
"""Each is passed by chance once in 1,000."""


def profile(figures: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
    return {
        name: np.quantile(values, _POINTS, method="inverted_cdf").astype(float).tolist()
        for name, values in figures.items()
        if len(values) >= _FEWEST
    }


def unlike(
    pool: PoolSummary, figures: Mapping[str, Sequence[float]], shares: Mapping[str, Sequence[str]]
) -> list[str]:
    """Each clear difference, in words. `shares` has each item's verdict, and each of its slices."""
    known = {"verdict": pool.shares, **pool.slices}
    found = [
        *(_shifted(n, pool.figures.get(n), own, pool.judged) for n, own in figures.items()),
        *(_shared_otherwise(n, known.get(n), own, pool.judged) for n, own in shares.items()),
    ]
    return [text for text in found if text]


def _shifted(name: str, then: Sequence[float] | None, now: Sequence[float], judged: int) -> str:
    if not then or len(now) < _FEWEST:
        return ""
    ours, theirs = (np.searchsorted(np.sort(own), [*then, *now], "right") for own in (now, then))
    gap = np.abs(ours / len(now) - theirs / len(then)).max()
    if gap < max(_LARGE, 1 / len(then) + _KOLMOGOROV * math.sqrt(1 / len(now) + 1 / judged)):
        return ""
    here, there = (
        " to ".join(f"{q:.4g}" for q in np.quantile(v, [0.25, 0.75])) for v in (now, then)
    )
    return f"the middle half of their {name} is {here}, and the pool's was {there}"


def _shared_otherwise(
    name: str, then: Mapping[str, float] | None, now: Sequence[str], judged: int
) -> str:
    if not then or len(now) < _FEWEST:
        return ""
    counts, gaps = Counter(now), []
    for value in {*then, *counts}:
        here, there = counts[value] / len(now), then.get(value, 0)
        usual, gap = (here + there) / 2, abs(here - there)
        noise = math.sqrt((usual * (1 - usual) + 1 / len(now)) * (1 / len(now) + 1 / judged))
        # A rare value is unlike the pool's if its share has doubled or halved.
        if gap > _Z * noise and gap > max(min(_LARGE, here, there), 0.02):
            gaps.append((gap, value, here, there))
    if not gaps:
        return ""
    _, value, here, there = max(gaps)
    return f"{here:.0%} have the {name} {value[:40]!r}, and {there:.0%} of the pool had"
