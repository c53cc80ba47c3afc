"""Gold whose few big groups or heavy items a small holdout may lack.

A judge that errs just there then looks better than it is, and no interval can tell.
`benchmarks/uneven_gold.py` finds the line by simulation.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from kappaloop.loop.rows import Row, group_numbers

ENOUGH_GROUPS = 100
MOST_EXCESS = 0.02


def too_uneven(rows: Sequence[Row], holdout_groups: int) -> bool:
    """Whether this holdout may pass over 3% of judges at the threshold. `rows` is all of gold."""
    return holdout_groups < ENOUGH_GROUPS and excess(_group_weights(rows)) > MOST_EXCESS


def excess(weights: Sequence[float]) -> float:
    """The share of all weight that would go if no group outweighed the heaviest tenth's lightest.

    Fifty groups nearly always have one of that tenth, and the interval allows for groups as heavy
    as those that it has met. With 95 groups of 1 and 5 of 20, this is 5 × 19 / 195.
    """
    if not weights:
        return 0.0
    cap = sorted(weights, reverse=True)[math.ceil(len(weights) / 10) - 1]
    return math.fsum(max(weight - cap, 0) for weight in weights) / math.fsum(weights)


def _group_weights(rows: Sequence[Row]) -> list[float]:
    """As in the interval, copies of an item count once, at their mean weight."""
    groups: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, row in zip(group_numbers(rows), rows, strict=True):
        groups[number][row.copy_key].append(row.weight)
    return [math.fsum(map(fmean, items.values())) for items in groups.values()]
