"""Agreement coefficients on confusion tables: rows are gold, columns the judge.

`w` is always a matrix of disagreement costs from `weight_matrix`. An undefined figure is None.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappaloop.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mix: TypeAlias = Sequence[float] | Floats | None


def weight_matrix(weights: str | Sequence[Sequence[float]], k: int) -> Floats:
    """The cost of each confusion among `k` labels, scaled so that the worst costs 1."""
    if isinstance(weights, str):
        distance = np.abs(np.subtract.outer(np.arange(k), np.arange(k))).astype(np.float64)
        named = {"none": np.sign(distance), "linear": distance, "quadratic": distance**2}
        if weights not in named:
            raise InputError(f"Unknown weights {weights!r}. Use none, linear or quadratic.")
        costs = named[weights]
    else:
        if len(weights) != k or any(len(row) != k for row in weights):
            raise InputError(f"A cost matrix for {k} labels needs {k} rows of {k} numbers.")
        costs = np.array(weights, dtype=np.float64)
        if not np.isfinite(costs).all() or costs.min() < 0 or costs.trace() or not costs.any():
            raise InputError(
                "A cost matrix needs 0 on its diagonal, no negative or infinite cost, "
                "and at least one cost above 0."
            )
    return np.asarray(costs / (costs.max(initial=0) or 1), dtype=np.float64)


def confusion(gold: ArrayLike, judge: ArrayLike, k: int, weight: ArrayLike | None = None) -> Floats:
    """The k × k table of label codes, each item counting its `weight` (default 1)."""
    cells = np.asarray(gold, dtype=np.int64) * k + np.asarray(judge, dtype=np.int64)
    if weight is None:
        return np.bincount(cells, minlength=k * k).reshape(k, k).astype(np.float64)
    weights = np.asarray(weight, dtype=np.float64)
    order = np.argsort(weights)  # Float sums depend on their order; the table must not.
    return np.bincount(cells[order], weights[order], k * k).reshape(k, k).astype(np.float64)


def rescale(table: ArrayLike, mix: Mix) -> Floats:
    """The table with its rows in the proportions of `mix` and its total unchanged.

    If `mix` gives a share to a label that gold lacks, the result is all zeros: κ is undefined.
    """
    cells = np.asarray(table, dtype=np.float64)
    if mix is None:
        return cells
    shares, rows = np.asarray(mix, dtype=np.float64), cells.sum(axis=1)
    if (rows[shares > 0] == 0).any():
        return np.zeros_like(cells)
    scale = shares / shares.sum() * rows.sum() / np.where(rows > 0, rows, 1)
    return np.asarray(cells * scale[:, None], dtype=np.float64)


def kappa(table: ArrayLike, w: Floats) -> float | None:
    """Cohen's κ = 1 − observed cost / cost expected from the margins (Cohen 1960, 1968).

    Undefined when no cost is expected, as when gold and judge use one label throughout.
    """
    return _corrected(*_costs(table, w))


def agreement(table: ArrayLike, w: Floats) -> tuple[float, float]:
    """Observed and chance agreement, each 1 − mean cost. An empty table gives (0, 0)."""
    if not np.any(table):
        return 0.0, 0.0
    observed, chance = _costs(table, w)
    return _tidy(1 - observed), _tidy(1 - chance)


def alpha(counts: ArrayLike, w: Floats) -> float | None:
    """Krippendorff's α = 1 − D_o / D_e, from a units × labels array of rating counts.

    Units with under two ratings are skipped. Undefined when the rest use a single label.
    """
    units = np.asarray(counts, dtype=np.float64).reshape(-1, len(w))
    units = units[units.sum(axis=1) >= 2]
    if not len(units):
        return None
    totals = units.sum(axis=0)
    observed = (((units @ w) * units).sum(axis=1) / (units.sum(axis=1) - 1)).sum()
    return _corrected(observed, totals @ w @ totals / (totals.sum() - 1))


def ac1(table: ArrayLike, w: Floats) -> float | None:
    """Gwet's AC1 (AC2 with weights): chance is Σ(1 − w) / (k (k − 1)) × Σ π (1 − π).

    π is each label's share, averaged over gold and judge. Undefined for an empty table.
    """
    cells, k = np.asarray(table, dtype=np.float64), len(w)
    if k < 2 or not cells.any():
        return None
    shares = (cells.sum(axis=0) + cells.sum(axis=1)) / (2 * cells.sum())
    chance = (1 - w).sum() / (k * (k - 1)) * (shares * (1 - shares)).sum()
    return _corrected(_costs(cells, w)[0], 1 - chance)


def pabak(table: ArrayLike, w: Floats) -> float | None:
    """κ as if every label were equally common: 2 × agreement − 1 for two labels."""
    return _corrected(_costs(table, w)[0], w.mean()) if np.any(table) else None


def per_label(table: ArrayLike) -> list[tuple[float | None, float | None, float | None]]:
    """Precision, recall and one-against-rest κ for each label."""
    cells = np.asarray(table, dtype=np.float64)
    plain = weight_matrix("none", 2)
    figures = []
    for label, is_label in enumerate(np.eye(len(cells))):
        sides = np.stack([is_label, 1 - is_label])
        hits, said, truth = cells[label, label], cells[:, label].sum(), cells[label].sum()
        precision = _tidy(hits / said) if said else None
        recall = _tidy(hits / truth) if truth else None
        figures.append((precision, recall, kappa(sides @ cells @ sides.T, plain)))
    return figures


def _costs(table: ArrayLike, w: Floats) -> tuple[float, float]:
    cells = np.asarray(table, dtype=np.float64)
    shares = cells / (cells.sum() or 1)
    return float((shares * w).sum()), float(shares.sum(axis=1) @ w @ shares.sum(axis=0))


def _corrected(observed: float, chance: float) -> float | None:
    return _tidy(1 - observed / chance) if chance > 0 else None


def _tidy(value: float) -> float:
    """Drop float noise, so that a κ of exactly 0.6 meets a threshold of 0.6 and 0 has no sign."""
    return round(float(value), 12) + 0.0


def measurable(table: ArrayLike, mix: Mix = None) -> bool:
    """Whether κ says anything: gold has two labels or more, and all that `mix` gives a share."""
    return bool(np.count_nonzero(rescale(table, mix).sum(axis=1)) >= 2)
