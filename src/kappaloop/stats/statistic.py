"""κ for many tables at once, from sums that grow with the labels and not with their square."""

from dataclasses import dataclass

import numpy as np

from kappaloop.stats.agreement import Floats, Ints, Mix, measurable
from kappaloop.stats.units import Units, sums


@dataclass(frozen=True, eq=False)
class Kappa:
    """κ under the costs `w`, with rows rescaled to `mix` (shares that sum to 1) if given."""

    w: Floats
    mix: Floats | None

    @classmethod
    def of(cls, w: Floats, mix: Mix) -> "Kappa":
        return cls(w, None if mix is None else np.asarray(mix, dtype=np.float64) / np.sum(mix))

    def measurable(self, table: Floats) -> bool:
        return measurable(table, self.mix)

    def margins(self, units: Units, cell: Ints | None = None) -> Floats:
        """The sums that κ depends on, one column a kind. They are linear in the table.

        They are row totals, column totals and cost; or, with `mix`, each row's total, cost and
        the cost that its verdicts would have by chance.
        """
        k, kinds = len(self.w), len(units.times)
        gold, judge = np.divmod(units.cell if cell is None else cell, k)

        def by(label: Ints, values: Floats) -> Floats:
            return sums(label * kinds + units.kind, values, k * kinds).reshape(k, kinds)

        rows, cost = by(gold, units.weight), by(gold, units.weight * self.w[gold, judge])
        if self.mix is None:
            return np.vstack([rows, by(judge, units.weight), cost.sum(axis=0)])
        return np.vstack([rows, cost, by(gold, units.weight * (self.mix @ self.w)[judge])])

    def values(self, margins: Floats) -> Floats:
        """κ for each column of margins. An undefined κ is −1, which helps no judge."""
        k = len(self.w)
        rows = margins[:k]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.mix is None:
                observed = margins[-1] * rows.sum(axis=0)
                chance = (rows * (self.w @ margins[k:-1])).sum(axis=0)
            else:
                scale = self.mix[:, None] / np.where(self.mix[:, None] > 0, rows, 1)
                observed = (scale * margins[k : 2 * k]).sum(axis=0)
                chance = (scale * margins[2 * k :]).sum(axis=0)
            values = 1 - observed / chance
        return np.where(np.isfinite(values), values, -1.0)

    def costs(self, tables: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Observed and chance cost of tables (..., k, k), then each one's slope in every cell."""
        rows = tables.sum(axis=-1, keepdims=True)
        if self.mix is None:
            total = np.maximum(rows.sum(axis=-2, keepdims=True), 1e-300)
            gold, judge = rows[..., 0] / total[..., 0], tables.sum(axis=-2) / total[..., 0]
            by_gold, by_judge = (judge @ self.w.T)[..., None], (gold @ self.w)[..., None, :]
            observed = (tables * self.w).sum(axis=(-2, -1), keepdims=True) / total
            chance = (gold[..., None] * by_gold).sum(axis=-2, keepdims=True)
            slopes = (self.w - observed) / total, (by_gold + by_judge - 2 * chance) / total
            return observed, chance, *slopes
        rows, mix, by_judge = np.where(rows > 0, rows, 1), self.mix[:, None], self.mix @ self.w
        row_cost = (tables * self.w).sum(axis=-1, keepdims=True) / rows
        row_chance = (tables * by_judge).sum(axis=-1, keepdims=True) / rows
        observed = (mix * row_cost).sum(axis=-2, keepdims=True)
        chance = (mix * row_chance).sum(axis=-2, keepdims=True)
        slopes = mix / rows * (self.w - row_cost), mix / rows * (by_judge - row_chance)
        return observed, chance, *slopes

    def slope(self, table: Floats) -> Floats:
        """How κ moves with each cell, flattened.

        It is taken with a trace of disagreement added, since at a perfect score no cell moves κ.
        """
        trace = self.w / self.w.sum() * table.sum() * 1e-4
        observed, chance, d_observed, d_chance = self.costs(table + trace)
        chance = np.maximum(chance, 1e-100)
        return np.ravel((observed * d_chance / chance - d_observed) / chance)
