"""The production pass rate, corrected for the errors that the judge made on the holdout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.imaginary import imaginary
from kappaloop.stats.interval import SEED, gammas, tails
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.units import Units, sums

_DRAWS = 8_000
_MOST_CLASSES = 5
_FEWEST_ITEMS = 10


def corrected_rate(
    holdout: Pairs,
    verdict_counts: ArrayLike,
    positive: int | Sequence[int],
    *,
    confidence: float = 0.95,
) -> tuple[float, float, float] | None:
    """The share of production items whose gold would be among `positive`, with its interval.

    Solves verdict shares = gold shares × the judge's rates for each gold label. For two labels
    that is (share − false positive rate) / (recall − false positive rate) (Rogan and Gladen
    1978). None with no verdicts, without both kinds of gold, or for a judge no better than chance.
    """
    counts = np.asarray(verdict_counts, dtype=np.float64)
    gold = np.bincount(holdout.gold, minlength=holdout.k)
    passing = np.isin(np.arange(holdout.k), positive)
    if not counts.any() or gold[passing].sum() in (0, gold.sum()):
        return None
    classes = np.zeros(holdout.k, dtype=np.int64)
    classes[passing] = _classes(gold[passing])
    p = int(classes.max()) + 1
    classes[~passing] = p + _classes(gold[~passing])
    k, said = int(classes.max()) + 1, sums(classes, counts)
    merged = replace(holdout, gold=classes[holdout.gold], judge=classes[holdout.judge], k=k)
    rate = float(_solve(merged.table()[None], said[None], p, np.nan)[0])
    if np.isnan(rate):
        return None
    units = Units.of(holdout, merged.cells)
    units = units.pooled(_slope(units.table(k), said, p)[units.cell])
    # One imaginary false pass lowers the lower bound; one false failure raises the upper.
    false_pass = np.zeros((k, k))
    false_pass[p:, :p] = 1 / ((k - p) * p)
    rng = RandomState(SEED)
    seen, over, under = (
        _tables(part, k, rng)
        for part in (units, imaginary(units, false_pass), imaginary(units, false_pass.T))
    )
    shares, one = rng.standard_gamma(said, (_DRAWS, k)), rng.standard_exponential((_DRAWS, 1))
    passes = np.arange(k) < p
    low = _solve(seen + over, shares + one * ~passes / (k - p), p, 0.0)
    high = _solve(seen + under, shares + one * passes / p, p, 1.0)
    lower, upper = tails(low, high, confidence)
    return rate, min(lower, rate), max(upper, rate)


def _classes(gold: Ints) -> Ints:
    """Labels that all pass, or all fail, keep a class each, but the rare ones share the last."""
    last = int(np.clip((gold >= _FEWEST_ITEMS).sum(), 1, _MOST_CLASSES)) - 1
    classes = np.zeros(len(gold), dtype=np.int64)
    classes[np.argsort(-gold, kind="stable")] = np.minimum(np.arange(len(gold)), last)
    return classes


def _tables(units: Units, k: int, rng: RandomState) -> Floats:
    kinds = len(units.times)
    cells = sums(units.kind * k * k + units.cell, units.weight, kinds * k * k).reshape(kinds, -1)
    return np.asarray((gammas(units, _DRAWS, rng).T @ cells).reshape(-1, k, k))


def _solve(tables: Floats, said: Floats, p: int, otherwise: float) -> Floats:
    """The first `p` classes' share of gold, by table; `otherwise` where verdicts tell nothing."""
    rates = (tables / tables.sum(axis=-1, keepdims=True)).swapaxes(-1, -2)
    shares = said / said.sum(axis=-1, keepdims=True)
    usable = np.linalg.det(rates) > 1e-9
    rate = np.full(len(tables), otherwise)
    rate[usable] = np.linalg.solve(rates[usable], shares[usable, :, None])[:, :p, 0].sum(axis=1)
    return np.asarray(np.clip(rate, 0, 1))


def _slope(table: Floats, said: Floats, p: int) -> Floats:
    """How the corrected rate moves with each cell, flattened."""
    rows = table.sum(axis=1, keepdims=True)
    inverse = np.linalg.pinv(table / rows)
    gold = said / said.sum() @ inverse
    passes = np.arange(len(table)) < p
    return np.ravel(gold[:, None] / rows * (passes[:, None] - inverse @ passes))
