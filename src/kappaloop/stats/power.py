"""The chance of passing a gate, and the labels that it takes. Seeded forecasts, never evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from kappaloop.stats.agreement import Floats, Mix, agreement, kappa, rescale
from kappaloop.stats.forecast import Bar, would_pass
from kappaloop.stats.interval import DRAWS, SEED, bootstrap_bounds, bounds
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.units import Units, sums

__all__ = [
    "Bar",
    "chance_after_look",
    "chance_to_pass",
    "groups_needed",
    "groups_to_be_sure",
    "perfect_score_needs",
    "sample_size",
]

MOST = 1_000_000
HOLDS = 0.95
"""The share of months in which a monthly sample should uphold a judge that is no worse."""
SMALLEST_SAMPLE = 30


@dataclass(frozen=True, eq=False)
class Population:
    """Where labelled items come from: each cell's `share` of them and an item's `weight` there.

    `design_effect` items are worth one independent item. `imagined` is the weight of the
    interval's imaginary item, by verdict. A `flagged` verdict has a fixed share of every sample,
    and the split then holds out `held` of each gold label's items in each of the two strata.
    """

    share: Floats
    weight: Floats
    imagined: Floats
    items_a_group: float = 1.0
    design_effect: float = 1.0
    flagged: int | None = None
    held: float = 1.0

    @classmethod
    def plain(cls, share: Floats) -> "Population":
        """Independent items of equal weight."""
        return cls(share, np.ones_like(share), np.ones(len(share)))

    @classmethod
    def of(cls, units: Units, bar: Bar) -> "Population":
        k = len(bar.w)
        counts, table, column = units.counts(k), units.table(k), units.column_weights(k)
        weight = np.divide(table, counts, out=np.tile(column, (k, 1)), where=counts > 0)
        slope = bar.kappa.slope(table)
        actual = units.times @ sums(units.kind, units.weight * slope[units.cell]) ** 2
        independent = (counts * weight**2).ravel() @ slope**2
        effect = max(1.0, actual / independent) if independent > 0 else 1.0
        items = counts.sum()
        return cls(
            counts / items, weight, column * units.group_size, items / units.times.sum(), effect
        )

    def passing(self, counts: Floats, bar: Bar) -> float:
        """The share of these tables of independent items that pass."""
        imagined = self.imagined / self.design_effect
        # Small tables repeat, so each is tried once. A random projection tells them apart.
        key = (counts * np.random.default_rng(SEED).random(counts.shape[1:])).sum(axis=(1, 2))
        _, first, times = np.unique(key, return_index=True, return_counts=True)
        return float(times[would_pass(counts[first], self.weight, imagined, bar)].sum() / len(key))

    def chance(self, groups: int, bar: Bar) -> float:
        """The chance that so many groups, drawn at random, pass."""
        k, share = len(self.share), self.share.ravel()
        items = round(groups * self.items_a_group / self.design_effect)
        flagged = np.arange(k * k) % k == self.flagged
        quota = round(items * share[flagged].sum())
        counts, rng = np.zeros((runs(k, 40_000), k * k)), np.random.default_rng(SEED)
        for stratum, size in ((flagged, quota), (~flagged, items - quota)):
            if size and self.held < 1:
                counts += self._held_out(stratum * share, size, len(counts), rng)
            elif size:
                cells = np.flatnonzero(stratum * share)
                chances = share[cells] / share[cells].sum()
                counts[:, cells] = rng.multinomial(size, chances, len(counts))
        return self.passing(counts.reshape(-1, k, k), bar)

    def _held_out(self, share: Floats, size: int, tables: int, rng: np.random.Generator) -> Floats:
        """One stratum's part of the holdout. Its gold labels vary only as much as all of gold's."""
        cells = share.reshape(self.share.shape)
        labels = cells.sum(axis=1)
        gold = rng.multinomial(round(size / self.held), labels / labels.sum(), tables)
        edges = np.floor(gold.cumsum(axis=1) * self.held + rng.random((tables, 1)))
        held = np.diff(edges, prepend=0).astype(np.int64)
        rates = cells / np.where(labels > 0, labels, 1)[:, None]
        return rng.multinomial(held, rates).reshape(tables, -1).astype(np.float64)

    def needed(self, bar: Bar, chance: float) -> int | None:
        """The groups that give this chance. None if the judge is not above the bar."""
        if not clears(self.share * self.weight, bar):
            return None
        return smallest(lambda groups: self.chance(groups, bar) >= chance, bar.min_items)


def chance_to_pass(calibration: Pairs, holdout: Pairs, bar: Bar) -> float:
    """The chance that a look passes, from the holdout's gold labels and never its verdicts.

    Each run draws the judge's error rates for each gold label from what calibration shows,
    then verdicts at those rates.
    """
    k, unseen = holdout.k, Units.of(replace(holdout, judge=holdout.gold))
    if holdout.groups < bar.min_items or not bar.kappa.measurable(unseen.table(k)):
        return 0.0
    seen = Units.of(calibration)
    like = seen if len(seen.times) else unseen
    known = Population.of(like, bar)
    evidence = seen.counts(k) / known.design_effect
    rng = np.random.default_rng(SEED)
    rates = _likely_rates(evidence, rng)
    coming = _on_holdout(known, like.group_size, unseen)
    items = unseen.counts(k).diagonal() / coming.design_effect
    whole = np.floor(items + rng.random((len(rates), k))).astype(np.int64)
    return coming.passing(rng.multinomial(whole, rates).astype(np.float64), bar)


def chance_after_look(looked: Pairs, groups: float, bar: Bar) -> float:
    """The chance that a look passes on the items of an earlier one, and so many more groups.

    The earlier verdicts stay as they were. Each run draws the judge's error rates from them, then
    new items at their mix of gold labels, and verdicts at those rates.
    """
    k, seen = looked.k, Units.of(looked)
    if looked.groups + groups < bar.min_items or not bar.kappa.measurable(seen.table(k)):
        return 0.0
    known, rng = Population.of(seen, bar), np.random.default_rng(SEED)
    evidence = seen.counts(k) / known.design_effect
    rates = _likely_rates(evidence, rng)
    items = evidence.sum(axis=1) * groups / looked.groups
    whole = np.floor(items + rng.random((len(rates), k))).astype(np.int64)
    return known.passing(evidence + rng.multinomial(whole, rates), bar)


def groups_needed(calibration: Pairs, bar: Bar, chance: float = 0.8) -> int | None:
    """Holdout groups for this chance, if calibration's error rates are the true ones.

    None if no size up to a million would do.
    """
    units = Units.of(calibration)
    if not bar.kappa.measurable(units.table(calibration.k)):
        return None
    return Population.of(units, bar).needed(bar, chance)


def perfect_score_needs(holdout: Pairs, bar: Bar) -> int:
    """0 if a perfect judge would pass this holdout, else about how many more groups it needs.

    A label that the gate needs and gold lacks is taken to be as rare as one item.
    """
    k, units = holdout.k, Units.of(replace(holdout, judge=holdout.gold))
    groups = holdout.groups
    if not bar.kappa.measurable(units.table(k)):
        units = _with_missing_labels(units, bar)
    elif groups >= bar.min_items and _perfect_passes(units, bar, DRAWS):
        return 0
    return _perfect_size(units, bar, max(bar.min_items, groups + 1)) - groups


def groups_to_be_sure(holdout: Pairs, gold: Pairs, bar: Bar) -> int:
    """A size at which a perfect judge passes 99 times in 100, if new items are like `gold`'s.

    The bound rests on the rarer labels, of which new items may bring fewer than their share.
    """
    k, units = gold.k, Units.of(replace(gold, judge=gold.gold))
    if not gold.groups:
        return bar.min_items
    if not bar.kappa.measurable(units.table(k)):
        units = _with_missing_labels(units, bar)
    counts = units.counts(k).diagonal()
    rarer = np.arange(k) != counts.argmax() if bar.mix is None else np.arange(k) == counts.argmin()
    share = counts[rarer].sum() / counts.sum()
    held = rarer[holdout.gold].mean() * holdout.groups if holdout.groups else 0
    sizes = [bar.min_items, holdout.groups + 1]
    if (lacking := share * _perfect_size(units, bar, 2) - held) > 0:
        spare = NormalDist().inv_cdf(0.99) * math.sqrt(lacking * (1 - share)) + 2
        sizes.append(holdout.groups + math.ceil((lacking + spare) / share))
    if bar.kappa.measurable(holdout.table()):
        sizes.append(holdout.groups + perfect_score_needs(holdout, bar))
    return max(sizes)


def sample_size(table: ArrayLike, w: Floats, threshold: float, mix: Mix = None) -> int | None:
    """The monthly sample on which a judge like this table holds on point κ in 95% of months.

    Samples come at `mix` if it is given. None if the judge is not above the threshold.
    """
    cells = rescale(table, mix)
    if not cells.any():
        return None
    return Population.plain(cells / cells.sum()).needed(monthly_bar(w, threshold, mix), HOLDS)


def monthly_bar(w: Floats, threshold: float, mix: Mix) -> Bar:
    return Bar(w, threshold, "point", 0.95, 0.0, SMALLEST_SAMPLE, mix)


def clears(table: Floats, bar: Bar) -> bool:
    """Whether a judge whose true table this is would pass, given labels enough."""
    cells = rescale(table, bar.mix)
    value = kappa(cells, bar.w)
    if value is None or agreement(cells, bar.w)[0] < bar.min_agreement:
        return False
    return value > bar.threshold or value == 1


def smallest(enough: Callable[[int], bool], start: int) -> int | None:
    """The least size from `start` that is enough, to about 2%. None if `MOST` is not."""
    low = high = max(start, 2)
    while not enough(high):
        if high >= MOST:
            return None
        low, high = high, min(4 * high, MOST)
    while high - low > max(1, low // 50):
        middle = max(low + 1, math.isqrt(low * high))
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def runs(k: int, cells: int) -> int:
    """How many tables to simulate, for a budget of cells."""
    return min(max(cells // (k * k), 20), 8_000)


def _likely_rates(evidence: Floats, rng: np.random.Generator) -> Floats:
    """For each run and gold label, the chance of each verdict, drawn from what the counts show."""
    k = len(evidence)
    # Half an agreement a label and one disagreement in all: Jeffreys' prior for two labels.
    prior = np.where(np.eye(k, dtype=bool), 0.5, 1 / (k * (k - 1)))
    rates = rng.standard_gamma(evidence + prior, (runs(k, 160_000), k, k))
    return np.asarray(rates / rates.sum(axis=-1, keepdims=True))


def _on_holdout(known: Population, group_size: float, unseen: Units) -> Population:
    """Calibration's population, with the holdout's group size and weight for each gold label."""
    k, mass = len(known.share), (known.share * known.weight).sum(axis=1)
    weight, count = unseen.table(k).diagonal(), unseen.counts(k).diagonal()
    overall = weight.sum() / count.sum() / mass.sum()
    scale = np.full(k, overall)
    np.divide(weight * known.share.sum(axis=1), mass * count, out=scale, where=mass * count > 0)
    # Where calibration has no groups to learn from, a group's items are taken to err together.
    likeness = min(1.0, (known.design_effect - 1) / (group_size - 1)) if group_size > 1 else 1.0
    return replace(
        known,
        weight=known.weight * scale[:, None],
        imagined=known.imagined * overall * unseen.group_size / group_size,
        design_effect=max(1.0, known.design_effect + likeness * (unseen.group_size - group_size)),
    )


def _perfect_size(units: Units, bar: Bar, start: int) -> int:
    """The fewest groups like these, from `start`, on which a perfect score passes."""
    k = len(bar.w)
    # Scaling an already pooled sample keeps the search quick.
    total, units = units.times.sum(), units.pooled(bar.kappa.slope(units.table(k))[units.cell])
    draws = runs(k, 16_000 * k * k // max(k, len(units.times) // 4))

    def passes(size: int) -> bool:
        return _perfect_passes(replace(units, times=units.times * size / total), bar, draws)

    return smallest(passes, start) or MOST + start


def _perfect_passes(units: Units, bar: Bar, draws: int) -> bool:
    if bar.rule == "interval":
        return bounds(units, bar.kappa, bar.confidence, draws)[0] >= bar.threshold
    if bar.rule == "bootstrap":
        return bootstrap_bounds(units, bar.kappa, bar.confidence)[0] >= bar.threshold
    return True


def _with_missing_labels(units: Units, bar: Bar) -> Units:
    """A perfect judge's groups by gold label, with one group for each label that is absent."""
    k = len(bar.w)
    items = units.counts(k).diagonal()
    groups = np.maximum(items * units.times.sum() / max(items.sum(), 1), 1)
    return Units.single(np.arange(k) * (k + 1), np.ones(k), groups)
