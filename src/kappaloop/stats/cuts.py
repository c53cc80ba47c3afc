"""Cuts that turn a score into a label, and how far a score is from them.

There is one cut between each label and the next. A score at a cut takes the later label.
"""

import numpy as np

from kappaloop.stats.agreement import Floats, Ints

_PLACES = 1000
"""The most places that are tried for a cut."""
_WHOLE = 1e12


def even_cuts(low: float, high: float, k: int) -> Floats:
    return np.round(low + (high - low) * np.arange(1, k) / k, 12)


def label_codes(scores: Floats, cuts: Floats) -> Ints:
    return np.asarray(np.searchsorted(cuts, scores, side="right"), dtype=np.int64)


def distance(scores: Floats, cuts: Floats, low: float, high: float) -> Floats:
    """From the nearest cut, as a share of the way from it to that end of the range.

    A label between two cuts has no end of the range, so its middle stands for one.
    """
    code, edges = label_codes(scores, cuts), np.array([low, *cuts, high])
    below, above = scores - edges[code], edges[code + 1] - scores
    gap = np.select([code == 0, code == len(cuts)], [above, below], 2 * np.minimum(below, above))
    width = below + above
    share: Floats = np.divide(gap, width, out=np.zeros(len(scores)), where=width > 0)
    return share.round(12)


def between(lower: float, upper: float) -> float:
    """A number with few digits, near the middle: above `lower`, and at most `upper`."""
    middle = lower / 2 + upper / 2
    for digits in range(16):
        if abs((short := round(middle, digits)) - middle) <= (upper - lower) / 10 and short > lower:
            return short + 0.0
    return upper


def fit_cuts(
    scores: Floats, gold: Ints, weight: Floats, w: Floats, low: float, high: float
) -> Floats:
    """The cuts with the highest κ. Of equally good ones, those nearest to even steps.

    κ is 1 − observed cost / chance cost, and both costs are sums over the items' labels. So the
    least of observed − λ × chance is found exactly in one pass a label, and setting λ to the
    ratio found and repeating reaches the least ratio (Dinkelbach, 1967).
    """
    k = len(w)
    even = even_cuts(low, high, k)
    if len(np.unique(gold)) < 2:
        return even
    places = _places(scores, low, high)
    band, share = label_codes(scores, places), weight / weight.sum()
    held = np.bincount(band * k + gold, share, (len(places) + 1) * k).reshape(-1, k)
    observed, chance = held @ w, np.outer(held.sum(axis=1), held.sum(axis=0) @ w)
    off_even = np.rint(np.abs(places - even[:, None]) / (high - low) * _PLACES).astype(np.int64)
    ratio, bands = 1.0, np.arange(len(held))
    for _ in range(50):
        # Whole numbers, so that a tie is a tie on every machine.
        cost = np.rint((observed - ratio * chance) * _WHOLE).astype(np.int64)
        chosen = _cheapest(cost, off_even * 10)
        code = np.searchsorted(chosen, bands)
        found = observed[bands, code].sum() / chance[bands, code].sum()
        if found > ratio - 1e-12:
            break
        ratio = found
    return np.asarray(places[chosen], dtype=np.float64)


def _places(scores: Floats, low: float, high: float) -> Floats:
    """One in each gap between the scores, and between them and the ends of the range."""
    values = np.unique([low, *scores.tolist(), high])
    gaps = np.unique(np.linspace(0, len(values) - 2, _PLACES).round().astype(int))
    return np.array([between(*values[gap : gap + 2].tolist()) for gap in gaps])


def _cheapest(cost: Ints, penalty: Ints) -> Ints:
    """The rising places for the cuts, from each label's cost in each band between places."""
    upto = cost.cumsum(axis=0)[:-1]
    totals, best = [], np.zeros(len(upto), np.int64)
    for cut, own in enumerate(penalty):
        totals.append(best + upto[:, cut] - upto[:, cut + 1] + own)
        best = np.minimum.accumulate(totals[-1])
    chosen = [len(upto) - 1]
    for total in reversed(totals):
        chosen.append(int(total[: chosen[-1] + 1].argmin()))
    return np.array(chosen[:0:-1], dtype=np.int64)
