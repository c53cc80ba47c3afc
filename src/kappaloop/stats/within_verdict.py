"""The pass rate of judged items, where people labelled a random sample of those very items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.imaginary import imaginary
from kappaloop.stats.interval import SEED, tails
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.rate import DRAWS, FEWEST_ITEMS, MOST_CLASSES, drawn_tables
from kappaloop.stats.shift import mix_p
from kappaloop.stats.units import Units, sums

_PRIOR = 0.5
_UNLIKELY = 0.01


def rate_within_verdicts(
    sample: Pairs, verdict_counts: ArrayLike, passing: Sequence[int], *, confidence: float = 0.95
) -> tuple[float, float, float]:
    """The share of items whose gold would be in `passing`, with its interval.

    It is the sum, over the verdicts, of the verdict's share of all items × the share that people
    passed in the sample (double sampling; Tenenbein 1970). The interval is a Bayesian bootstrap
    of both, with Jeffreys' prior: half an item that passes and half that fails, for each verdict.
    A verdict that the sample lacks is taken at its word, and the interval allows for any truth.
    """
    passes = np.isin(np.arange(sample.k), passing)
    strata = _strata(sample, passes)
    k = int(strata.max()) + 1
    said = sums(strata, np.asarray(verdict_counts, dtype=np.float64), k)
    # Row 0 of the table is gold that passes, and row 1 gold that fails.
    merged = replace(
        sample, gold=np.where(passes, 0, 1)[sample.gold], judge=strata[sample.judge], k=k
    )
    table = merged.table()
    labelled, passed = table.sum(axis=0), np.isin(np.arange(k), strata[passes]) * 1.0
    np.divide(table[0], labelled, out=passed, where=labelled > 0)
    rate = float(passed @ said / said.sum())

    slope = (np.eye(k)[:, :1] - passed) * said / np.where(labelled > 0, labelled, 1)
    units = Units.of(merged)
    units = units.pooled(slope.ravel()[units.cell])
    prior = np.zeros((k, k))
    prior[:2] = _PRIOR
    rng = RandomState(SEED)
    tables = drawn_tables(units, k, rng) + drawn_tables(imaginary(units, prior), k, rng)
    shares = rng.standard_gamma(said, (DRAWS, k))
    rates = (shares * tables[:, 0] / tables.sum(axis=1)).sum(axis=1) / shares.sum(axis=1)
    lower, upper = tails(rates, rates, confidence)
    return rate, min(lower, rate), max(upper, rate)


def could_be_random(sample: Pairs, verdict_counts: ArrayLike) -> bool:
    """Whether the sample's verdicts, weighted, are mixed as a random sample's might be."""
    units = Units.of(sample)
    size = sums(units.kind, units.weight)
    independent = (units.times @ size) ** 2 / (units.times @ size**2)
    own: Floats = sample.table().sum(axis=0)
    whole = np.asarray(verdict_counts, dtype=np.float64)
    return mix_p(whole[:, None], own[:, None] * independent / own.sum()) > _UNLIKELY


def _strata(sample: Pairs, passes: np.ndarray) -> Ints:
    """A stratum for each common verdict. The rare ones share two: those that pass, and the rest."""
    counts = np.bincount(sample.judge, minlength=sample.k)
    common = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    common = common[counts[common] >= FEWEST_ITEMS]
    keys = np.where(passes, -1, -2)
    keys[common] = common
    return np.asarray(np.unique(keys, return_inverse=True)[1], dtype=np.int64)
