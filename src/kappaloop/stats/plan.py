"""How many labels a holdout takes, drawn at random or by the judge's verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappaloop.stats.agreement import Floats
from kappaloop.stats.forecast import Bar
from kappaloop.stats.power import Population

SHARES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_RUNS = 10_000


@dataclass(frozen=True)
class Design:
    """A holdout of `labels` items, with about `per_label` of each gold label.

    A stratified design draws `share` of them from items whose verdict is `flagged`, and weights
    each stratum back to production.
    """

    labels: int
    per_label: tuple[int, ...]
    flagged: int | None = None
    share: float | None = None


def typical_table(kappa: float, mix: Sequence[float] | Floats) -> Floats:
    """Cell shares for a judge with this κ, under any weights, and no bias toward a label.

    It copies gold with probability κ (0 to 1), and otherwise guesses at the label mix.
    """
    shares = np.asarray(mix, dtype=np.float64) / np.sum(mix)
    return np.asarray(kappa * np.diag(shares) + (1 - kappa) * np.outer(shares, shares))


def random_design(table: ArrayLike, bar: Bar, chance: float = 0.8) -> Design | None:
    """The random sample that gives a judge like this table that chance. None if none would."""
    shares = _shares(table)
    labels = Population.plain(shares).needed(bar, chance)
    return None if labels is None else Design(labels, apportion(labels, shares.sum(axis=1)))


def stratified_design(
    table: ArrayLike, bar: Bar, chance: float = 0.8, flagged: int | None = None, held: float = 1
) -> Design | None:
    """The smallest holdout that oversamples one verdict: `flagged`, by default the rarest.

    It is the part `held` of the sample. None if no share in `SHARES` beats a random sample.
    """
    shares, plain = _shares(table), random_design(table, bar, chance)
    if plain is None:
        return None
    said = shares.sum(axis=0)
    if flagged is None:
        flagged = int(np.where(said > 0, said, np.inf).argmin())
    best, fewest = None, plain.labels
    for share in SHARES:
        if not 0 < said[flagged] < share:
            continue
        weight = np.full_like(shares, (1 - said[flagged]) / (1 - share))
        weight[:, flagged] = said[flagged] / share
        # The split is sure to tell two weights apart only if one is twice the other.
        part = held if weight.max() >= 2 * weight.min() else 1
        drawn = Population(shares / weight, weight, weight[0], flagged=flagged, held=part)
        labels = drawn.needed(bar, chance) if drawn.chance(fewest, bar) >= chance else None
        if labels is not None and labels < fewest:
            fewest = labels
            best = Design(labels, apportion(labels, drawn.share.sum(axis=1)), flagged, share)
    return best


def chance_to_hold(table: ArrayLike, bar: Bar, flagged: int, share: float, labels: int) -> float:
    """That a sample's weighted κ reaches the threshold, with `share` of it on one verdict. Seeded.

    In so small a sample one heavy error can decide, which no approximation follows.
    """
    shares, rng = _shares(table), np.random.RandomState(0)
    tables, drawn = np.zeros((_RUNS, *shares.shape)), round(labels * share)
    is_flagged = np.arange(len(shares)) == flagged
    for columns, items in ((is_flagged, drawn), (~is_flagged, labels - drawn)):
        part = shares * columns
        counts = rng.multinomial(items, part.ravel() / part.sum(), _RUNS)
        tables += counts.reshape(tables.shape) * part.sum() / items
    by_chance = np.einsum("ri,ij,rj->r", tables.sum(axis=2), bar.w, tables.sum(axis=1))
    return float(np.mean((tables * bar.w).sum(axis=(1, 2)) <= (1 - bar.threshold) * by_chance))


def _shares(table: ArrayLike) -> Floats:
    cells = np.asarray(table, dtype=np.float64)
    return np.asarray(cells / (cells.sum() or 1))


def apportion(labels: int, shares: Floats) -> tuple[int, ...]:
    """Whole numbers in these shares that add up to `labels`."""
    edges = np.round(np.cumsum(shares) * labels)
    return tuple(int(count) for count in np.diff(edges, prepend=0))
