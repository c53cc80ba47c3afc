"""How a draw is shared among the strata of a pool, and what each drawn item then weighs.

A draw's weights make it a miniature of the whole pool, and average 1. So draws of any designs,
and items of weight 1 that were picked at random, add up to a fair sample as they are: no later
draw has to change an earlier weight.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kappaloop.loop.policy import SLICE_GROUPS

SHARE = 0.2
"""The part of a draw that an oversampled verdict gets by default."""
SLICE_ITEMS = 2 * SLICE_GROUPS
"""Enough for a slice to be gated on one side of an even split."""
FEWEST_VERDICTS = 20


class Stratum(NamedTuple):
    flagged: bool = False
    slices: tuple[str, ...] = ()


def allocate(
    sizes: Mapping[Stratum, float], free: Mapping[Stratum, int], size: int, share: float | None
) -> dict[Stratum, int]:
    """Share out `size` items: at least one to each stratum, and no more than it has `free`.

    The flagged strata get `share` of them, or their part of the pool if that is more. Small
    slices are raised to `SLICE_ITEMS`, with at most half of the draw.
    """
    total = sum(sizes.values())
    found = sum(n for stratum, n in sizes.items() if stratum.flagged) / total
    wanted = max(found, share or 0)
    boost = {True: wanted / (found or 1), False: (1 - wanted) / (1 - found or 1)}
    target = {s: sizes[s] * boost[s.flagged] for s in sorted(sizes) if free.get(s)}
    quota = dict.fromkeys(target, 1)
    slices = sorted({stratum.slices for stratum in target})
    floor = min(SLICE_ITEMS, (size - len(quota)) // (2 * len(slices)) + 1)
    for values in slices if len(slices) > 1 else ():
        own = {s: part for s, part in target.items() if s.slices == values}
        _deal(quota, own, free, floor - len(own))
    _deal(quota, target, free, size - sum(quota.values()))
    return quota


def _deal(
    quota: dict[Stratum, int], target: Mapping[Stratum, float], free: Mapping[Stratum, int], n: int
) -> None:
    """Give each of `n` items to the stratum that is furthest behind (Sainte-Laguë's rule)."""
    queue = sorted(((quota[s] + 0.5) / target[s], s) for s in target if quota[s] < free[s])
    while queue and n > 0:
        stratum = heapq.heappop(queue)[1]
        quota[stratum] += 1
        n -= 1
        if quota[stratum] < free[stratum]:
            heapq.heappush(queue, ((quota[stratum] + 0.5) / target[stratum], stratum))


def weigh(
    sizes: Mapping[Stratum, float], drawn: Sequence[tuple[Stratum, float]], mean: float
) -> list[float]:
    """A weight for each drawn item, given with its stratum and its own weight in the pool."""
    counts = Counter(stratum for stratum, _ in drawn)
    raw = [own * sizes[stratum] / counts[stratum] for stratum, own in drawn]
    scale = mean * len(raw) / math.fsum(raw)
    return [float(f"{weight * scale:.6g}") for weight in raw]


def far_from(
    pool: Mapping[str, float], gold: Sequence[tuple[str, float]]
) -> tuple[str, float, float] | None:
    """The verdict whose weighted share of gold is furthest from the pool's, with both shares.

    None unless the gap is beyond chance, and is ten points or half as much again.
    """
    if len(gold) < FEWEST_VERDICTS:
        return None
    mass, total = math.fsum(weight for _, weight in gold), math.fsum(pool.values())
    effective = mass**2 / math.fsum(weight**2 for _, weight in gold)
    found = []
    for verdict in sorted({*pool, *(verdict for verdict, _ in gold)} - {""}):
        ours = math.fsum(weight for own, weight in gold if own == verdict) / mass
        theirs = pool.get(verdict, 0) / total
        gap, least = abs(ours - theirs), min(ours, theirs)
        noise = math.sqrt((theirs * (1 - theirs) + 1 / effective) / effective)
        if gap > 3 * noise and gap > min(0.1, least / 2):
            found.append((gap / (least + gap), verdict, ours, theirs))
    return max(found)[1:] if found else None
