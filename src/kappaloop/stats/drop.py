"""How far the pass rate fell between two releases: as judged, and as people would find it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.interval import SEED, tails
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.rate import DRAWS, JudgeErrors, drawn_sums
from kappaloop.stats.units import Units, sums

Estimate = tuple[float, float, float]
"""A value, then the lower and the upper bound of its interval."""


@dataclass(frozen=True, eq=False)
class Releases:
    """One entry for each verdict on either release. Each release has at least one."""

    new: Ints
    """0 for the old release, and 1 for the new."""
    verdict: Ints
    group: Ints
    """Equal for verdicts that are not independent, such as an item's two."""
    weight: Floats


def raw_drop(releases: Releases, passing: Sequence[int], *, confidence: float = 0.95) -> Estimate:
    """The old release's share of verdicts in `passing` less the new one's.

    The interval is a Bayesian bootstrap over groups, so verdicts that are alike in both releases
    add next to no noise. Its lower bound adds one imaginary group that the new release mended,
    and its upper bound one that it broke.
    """
    failed = ~np.isin(releases.verdict, passing)
    change, mended, broken = _changes(releases, failed.astype(np.int64), 1, np.array([1.0, 0.0]))
    return _estimate(float(change[0]), mended[:, 0], broken[:, 0], confidence)


def corrected_drop(
    holdout: Pairs, releases: Releases, passing: Sequence[int], *, confidence: float = 0.95
) -> Estimate | None:
    """The fall in the share of items whose gold would be in `passing`.

    It assumes that the judge errs on each gold label of both releases as it did on the holdout.
    For two labels it is the raw drop / (recall − false positive rate). The interval draws the
    holdout too, and each bound takes one imaginary error there if that widens it. None without
    both kinds of gold, or for a judge no better than chance.
    """
    if (errors := JudgeErrors.of(holdout, passing)) is None:
        return None
    worth = errors.worth
    change, mended, broken = _changes(releases, errors.classes[releases.verdict], errors.p, worth)
    seen, over, under = errors.draw(change, RandomState(SEED + 1))
    tables = (seen, seen + over, seen + under)
    low = np.min([errors.solve(each, mended, -1.0) for each in tables], axis=0)
    high = np.max([errors.solve(each, broken, 1.0) for each in tables], axis=0)
    return _estimate(float(change @ worth), low, high, confidence)


def _changes(
    releases: Releases, classes: Ints, p: int, worth: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each class's old share less its new: as seen, and drawn with each imaginary group.

    The first `p` classes pass. `worth` is how much a verdict of each class adds to the pass rate.
    """
    k = len(worth)
    cells = releases.new * k + classes
    totals = sums(releases.new, releases.weight, 2)
    weight = releases.weight / totals[releases.new]
    units = Units.of(Pairs(cells, cells, 2 * k, releases.group, weight=weight), cells)
    shares = units.total(units.weight, units.cell, 2 * k).reshape(2, k)
    slope = (worth - (shares @ worth)[:, None]) * [[1], [-1]]
    # As heavy as a mean group, in which heavy ones count for more, of the release with the fewest.
    size = sums(units.kind * 2 + units.cell // k, units.weight, 2 * len(units.times))
    heavy = (units.times @ size.reshape(-1, 2) ** 2).max()
    rng = RandomState(SEED)
    seen = drawn_sums(units.pooled(slope.ravel()[units.cell]), 2 * k, rng).reshape(-1, 2, k)
    one = rng.standard_exponential((DRAWS, 1, 1)) * heavy
    passes = np.arange(k) < p
    broken = np.array([passes / p, ~passes / (k - p)])

    def change(drawn: Floats) -> Floats:
        drawn = drawn / drawn.sum(axis=-1, keepdims=True)
        return np.asarray(drawn[:, 0] - drawn[:, 1])

    return shares[0] - shares[1], change(seen + one * broken[::-1]), change(seen + one * broken)


def _estimate(drop: float, low: Floats, high: Floats, confidence: float) -> Estimate:
    lower, upper = tails(low, high, confidence)
    drop, lower, upper = np.clip([drop, min(lower, drop), max(upper, drop)], -1, 1).tolist()
    return drop, lower, upper
