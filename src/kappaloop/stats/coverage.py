"""How much a judge can keep, and still be likely to pass its look.

An audit repeats this forecast, so it draws from `RandomState`, whose stream numpy keeps stable.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState

from kappaloop.stats.agreement import Floats, Mix
from kappaloop.stats.cuts import between
from kappaloop.stats.forecast import Bar, would_pass
from kappaloop.stats.interval import SEED
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.power import Population, runs
from kappaloop.stats.units import Units

LIKELY = 0.9
_STEP = 0.025
"""The share of items between one level of sureness that is tried and the next."""


@dataclass(frozen=True, eq=False)
class Look:
    """The look that is to come, and what it asks."""

    bar: Bar
    floor: float
    label_floor: float
    groups: int
    """How many groups it will have, deferred ones included."""
    evidence: int
    """How many groups calibration has. A fold of it is forecast from as if it had them all."""


def shares(kept: Floats, whole: Floats, mix: Mix) -> tuple[Floats, Floats]:
    """Coverage, and each gold label's, from weights by label (..., k). An absent label's is 1."""
    each = np.divide(kept, whole, out=np.ones_like(kept), where=whole > 0)
    by = whole if mix is None else np.asarray(mix) * (whole > 0)
    return (each * by).sum(axis=-1) / np.maximum(by.sum(axis=-1), 1e-300), each


def kept_mix(mix: Mix, each: Floats) -> Floats | None:
    """Production's mix among the items that are kept, given each label's coverage."""
    if mix is None:
        return None
    kept = np.asarray(mix) * np.where(each > 0, each, 1)
    return np.asarray(kept / kept.sum(), dtype=np.float64)


def levels(sureness: Floats, floor: float, step: float) -> Floats:
    """Least degrees of sureness that keep all items, then about `step` fewer each, to `floor`.

    An item is kept if it is at least as sure. The first level is minus infinity.
    """
    rising = np.sort(sureness)
    found = [-np.inf]
    for dropped in np.arange(step, 1 - floor + 1e-9, step):
        at = min(int(dropped * len(rising) + 1e-9), len(rising) - 1)
        # Equal items stay or go together, so try both.
        for side in ("left", "right"):
            first = int(np.searchsorted(rising, rising[at], side))
            fits = 0 < first <= (1 - floor) * len(rising) + 1e-9 and first < len(rising)
            if fits and np.isfinite(rising[first]) and (side == "left" or first > at + 1):
                lower, upper = rising[first - 1 : first + 1].tolist()
                found.append(upper if np.isinf(lower) else between(lower, upper))
    return np.unique(found)


def least_sureness(pairs: Pairs, sureness: Floats, look: Look) -> float:
    """The lowest level at which the look is `LIKELY` to pass or, failing that, the likeliest.

    `sureness` is infinite for an item that is always kept, and NaN for one that never is.
    """
    ranked = np.nan_to_num(sureness, nan=-np.inf, posinf=np.inf, neginf=-np.inf)
    # Weights may put the floor at another share of the items, so the search goes below it.
    tried = levels(ranked, look.floor / 2, _STEP)
    found = chances(pairs, sureness, tried, look) if len(tried) > 1 else np.ones(1)
    return float(tried[np.minimum(found, LIKELY).argmax()])


def chances(pairs: Pairs, sureness: Floats, tried: Floats, look: Look) -> Floats:
    """For each of the rising levels, the chance that the look passes.

    Each run draws the judge's true rates from what these items show, and a look at those rates.
    """
    k, bar, rng = pairs.k, look.bar, RandomState(SEED)
    known = Population.of(Units.of(pairs), bar)
    worth = known.items_a_group / known.design_effect
    size = min(runs(k, 16_000), 600)
    band = np.where(np.isnan(sureness), 0, np.searchsorted(tried, sureness, side="right"))
    seen = np.bincount(band * k * k + pairs.cells, minlength=(len(tried) + 1) * k * k)
    seen = seen.reshape(-1, k, k) * look.evidence * worth / len(sureness)
    shown = (seen * known.weight).sum(axis=-1)
    # Jeffreys' prior, as in `chance_to_pass`, on the labels that gold has.
    prior = np.where(np.eye(k, dtype=bool), 0.5, 1 / (k * (k - 1)))
    seen[-1] += prior * shown.any(axis=0)[:, None]
    rates = rng.standard_gamma(seen, (size, *seen.shape))
    rates *= look.groups * worth / rates.sum(axis=(1, 2, 3), keepdims=True)
    kept = rng.poisson(rates)[:, ::-1].cumsum(axis=1)[:, ::-1].astype(np.float64)
    weighed = (kept * known.weight).sum(axis=-1)
    overall, each = shares(weighed, weighed[:, :1], bar.mix)
    enough = (overall >= look.floor) & (each >= look.label_floor).all(axis=-1)
    items = kept.sum(axis=(-2, -1))
    enough &= items * look.groups >= bar.min_items * items[:, :1]
    found = np.zeros(len(tried))
    for level in range(len(tried)):
        if len(tables := kept[enough[:, level + 1], level + 1]):
            each = shares(shown[level + 1 :].sum(axis=0), shown.sum(axis=0), None)[1]
            own = replace(bar, mix=kept_mix(bar.mix, each))
            imagined = known.imagined / known.design_effect
            found[level] = would_pass(tables, known.weight, imagined, own).sum() / size
            if found[level] >= LIKELY:
                break
    return found
