"""The production pass rate, corrected for the errors that the judge made on the holdout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.imaginary import imaginary
from kappaloop.stats.interval import SEED, gammas, tails
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.units import Units, sums

DRAWS = 8_000
MOST_CLASSES = 5
FEWEST_ITEMS = 10
_SINGULAR = 1e-9


@dataclass(frozen=True, eq=False)
class JudgeErrors:
    """How the judge answered each class of gold label. The first `p` classes pass."""

    holdout: Pairs
    classes: Ints
    """Each label's class."""
    p: int
    merged: Pairs
    """The holdout, in classes."""

    @classmethod
    def of(cls, holdout: Pairs, positive: int | Sequence[int]) -> "JudgeErrors | None":
        """None without both kinds of gold, or for a judge no better than chance."""
        gold = np.bincount(holdout.gold, minlength=holdout.k)
        passing = np.isin(np.arange(holdout.k), positive)
        if gold[passing].sum() in (0, gold.sum()):
            return None
        classes = np.zeros(holdout.k, dtype=np.int64)
        classes[passing] = _classes(gold[passing])
        p = int(classes.max()) + 1
        classes[~passing] = p + _classes(gold[~passing])
        k = int(classes.max()) + 1
        merged = replace(holdout, gold=classes[holdout.gold], judge=classes[holdout.judge], k=k)
        usable = np.linalg.det(_shares(merged.table())) > _SINGULAR
        return cls(holdout, classes, p, merged) if usable else None

    @property
    def passes(self) -> Floats:
        return np.asarray(np.arange(self.merged.k) < self.p, dtype=np.float64)

    @property
    def worth(self) -> Floats:
        """What a verdict of each class adds to the corrected rate."""
        return np.asarray(np.linalg.solve(_shares(self.merged.table()), self.passes), np.float64)

    def draw(self, shares: Floats, rng: RandomState) -> tuple[Floats, Floats, Floats]:
        """Draws of the holdout's table, of one imaginary false pass, and of one false failure.

        `shares` are the verdict shares that the tables are to correct.
        """
        k, p = self.merged.k, self.p
        units = Units.of(self.holdout, self.merged.cells)
        table = units.table(k)
        inverse = np.linalg.pinv(_shares(table))
        gold = (shares @ inverse)[:, None] / table.sum(axis=1, keepdims=True)
        slope = np.ravel(gold * (self.passes[:, None] - inverse @ self.passes))
        units = units.pooled(slope[units.cell])
        false_pass = np.zeros((k, k))
        false_pass[p:, :p] = 1 / ((k - p) * p)
        seen, over, under = (
            drawn_tables(part, k, rng)
            for part in (units, imaginary(units, false_pass), imaginary(units, false_pass.T))
        )
        return seen, over, under

    def solve(self, tables: Floats, shares: Floats, otherwise: float) -> Floats:
        """The passing share of gold, by table; `otherwise` where verdicts tell nothing."""
        rates = _shares(tables).swapaxes(-1, -2)
        usable = np.linalg.det(rates) > _SINGULAR
        found = np.full(len(tables), otherwise)
        gold = np.linalg.solve(rates[usable], shares[usable, :, None])
        found[usable] = gold[:, : self.p, 0].sum(axis=1)
        return found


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
    if not counts.any() or (errors := JudgeErrors.of(holdout, positive)) is None:
        return None
    said, passes, rng = sums(errors.classes, counts), errors.passes, RandomState(SEED)
    rate = float(np.clip(_shares(said) @ errors.worth, 0, 1))
    seen, over, under = errors.draw(_shares(said), rng)
    drawn, one = rng.standard_gamma(said, (DRAWS, len(said))), rng.standard_exponential((DRAWS, 1))
    # One imaginary false pass lowers the lower bound; one false failure raises the upper.
    low = errors.solve(seen + over, _shares(drawn + one * _shares(1 - passes)), 0.0)
    high = errors.solve(seen + under, _shares(drawn + one * _shares(passes)), 1.0)
    lower, upper = tails(np.clip(low, 0, 1), np.clip(high, 0, 1), confidence)
    return rate, min(lower, rate), max(upper, rate)


def drawn_sums(units: Units, size: int, rng: RandomState) -> Floats:
    """The weight in each of `size` cells, for each draw of the groups' weights."""
    kinds = len(units.times)
    cells = sums(units.kind * size + units.cell, units.weight, kinds * size).reshape(kinds, -1)
    return np.asarray(gammas(units, DRAWS, rng).T @ cells)


def drawn_tables(units: Units, k: int, rng: RandomState) -> Floats:
    return drawn_sums(units, k * k, rng).reshape(-1, k, k)


def _classes(gold: Ints) -> Ints:
    """Labels that all pass, or all fail, keep a class each, but the rare ones share the last."""
    last = int(np.clip((gold >= FEWEST_ITEMS).sum(), 1, MOST_CLASSES)) - 1
    classes = np.zeros(len(gold), dtype=np.int64)
    classes[np.argsort(-gold, kind="stable")] = np.minimum(np.arange(len(gold)), last)
    return classes


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
