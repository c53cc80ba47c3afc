"""Counting a drawn look's labels in the order drawn, and what it finds once it has ended."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

import numpy as np

from kappaloop.loop.conditions import Condition
from kappaloop.loop.coverage import on_pool
from kappaloop.loop.drawn.model import Draw
from kappaloop.loop.drawn.opening import GATED_SHARE, JudgedPool
from kappaloop.loop.gate import measure
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import SHARED_ITEMS, SLICE_GROUPS
from kappaloop.loop.raters import rater_agreement, rater_conditions
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, Row, group_numbers, on
from kappaloop.loop.wording import count
from kappaloop.stats.agreement import Ints
from kappaloop.stats.sequential import SequentialTest

BATCH = 20
"""The fewest items that are handed out at a time."""


class Count(NamedTuple):
    rows: list[Row]
    """Those that count, in the order drawn. One with no label of its own was given up."""
    status: Literal["open", "ended"]


@dataclass(frozen=True)
class Tally:
    """One look's test. It depends on what was stored when the look opened, and on nothing else."""

    pool: JudgedPool
    fixed: Draw
    folder: str

    @cached_property
    def test(self) -> SequentialTest:
        return self.pool.test(self.fixed)

    @cached_property
    def order(self) -> list[Row]:
        """The items that may be drawn, each with its verdict and sampling weight, and no label."""
        by_id, name = {row.id: row for row in self.pool.rows}, PurePosixPath(self.folder).name
        weights = dict(zip(self.pool.names, self.test.strata.weights.tolist(), strict=True))
        return [
            row._replace(side=HOLDOUT, sample=name, weight=round(weights[str(row.verdict)], 6))
            for row in (by_id[id_] for id_ in self.fixed.order)
        ]

    def in_order(self, rows: Sequence[Row]) -> list[Row]:
        by_id = {row.id: row for row in rows}
        return [by_id[id_] for id_ in self.fixed.order[: len(rows)]]

    def count(
        self, before: Sequence[Row], labelled: Mapping[str, Row], gone: Collection[str], drawn: int
    ) -> Count:
        """Go on from the rows counted `before`, up to the first that is missing or tied.

        `labelled` has today's labels by id, and `gone` the ids that were erased or given up.
        """
        rows, waits = list(before), False
        for place, row in enumerate(self.order[:drawn]):
            today = labelled.get(row.id)
            new = today and row._replace(ratings=today.ratings, adjudicated=today.adjudicated)
            if place < len(before):
                waits |= bool(new and new.gold is None)
                if new and new.gold and self._margin(new) <= self._margin(before[place]):
                    rows[place] = new
            elif waits:
                break
            elif new and new.gold:
                rows.append(new)
            elif row.id in gone:
                rows.append(self.at_worst(row))
            else:
                break
        return Count(rows, "open") if waits else self.stop(rows, len(before))

    def stop(self, rows: Sequence[Row], earliest: int) -> Count:
        """The rows up to where the look ends, which is not among the first `earliest`."""
        if not rows:
            return Count([], "open")
        stop = self.test.stop(self.cells(rows), self._ready(rows), earliest)
        return Count(list(rows[: int(stop.labels)]), "ended" if stop.ended else "open")

    def at_worst(self, row: Row) -> Row:
        column = self.test.scaled[:, self.pool.names.index(str(row.verdict))]
        return row._replace(ratings={}, adjudicated=self.pool.names[int(column.argmin())])

    def at_worse_label(self, today: Mapping[str, Row], earlier: Sequence[Row]) -> dict[str, Row]:
        """A label that was on record before it was counted also stands at its worse value."""
        found, drawn = dict(today), {row.id: row for row in self.order}
        for old in earlier:
            if (new := found.get(old.id)) and new.gold and old.gold in self.pool.names:
                was, now = (own._replace(verdict=drawn[old.id].verdict) for own in (old, new))
                if not self.is_no_better(was, now):
                    found[old.id] = old
        return found

    def is_no_better(self, old: Row, new: Row) -> bool:
        return self._margin(new) <= self._margin(old)

    def cells(self, rows: Sequence[Row]) -> Ints:
        code = {name: index for index, name in enumerate(self.pool.names)}
        cells = [code[str(row.gold)] * len(code) + code[str(row.verdict)] for row in rows]
        return np.array(cells, np.int64)

    def likely_total(self, rows: Sequence[Row]) -> int:
        cells, test = self.cells(rows), self.test
        ready = self._ready(rows)
        if ready > len(rows):
            ready = max(self.pool.fewest(test.strata.chances), len(rows) + 1)
        likely = test.forecast(test.likely_kappa(cells, self.fixed.kappa), ready, cells).likely
        return max(likely, len(rows) + 1)

    def next_batch(self, drawn: int, likely_total: int) -> int:
        """How many are out after the next batch, which is half of what is likely to be left."""
        more = max(BATCH, (likely_total - drawn) // 2, self.pool.policy.gate.min_items - drawn)
        return min(drawn + more, self.test.limit)

    def measure(self, rows: Sequence[Row], gold: Sequence[Row]) -> Measurement:
        """The gate, on a look that has ended. `gold` has the rows of gold itself."""
        policy = self.pool.policy
        # One label an item is enough, so the raters are judged on gold and the overlap together.
        humans = rater_agreement(policy, [*gold, *rows])
        if humans and humans.n < SHARED_ITEMS:
            humans = rater_agreement(policy, gold)
        found = measure(policy, [r._replace(ratings={}, adjudicated=r.gold) for r in rows], HOLDOUT)
        found = on_pool(found, policy, self.pool.coverage, on(CALIBRATION, gold))
        bounds = (-1.0, 1.0) if found.kappa is None else self.test.interval(self.cells(rows))
        lower = None if found.kappa is None else bounds[0]
        shown = Condition.at_least("lower_bound", lower, policy.gate.threshold)
        conditions = [
            *rater_conditions(policy, humans),
            *(shown if own.key in ("kappa", "lower_bound") else own for own in found.conditions),
            *(
                Condition.at_least("groups_with", len(groups), SLICE_GROUPS, name)
                for name, groups in self._awaited(rows).items()
            ),
        ]
        notes = list(found.notes)
        if given_up := sum(not row.ratings and row == self.at_worst(row) for row in rows):
            notes.append(
                "Counted as the worst error, since no rater gave a label: "
                f"{count(given_up, 'item')}."
            )
        return found.model_copy(
            update={
                "humans": humans,
                "interval": bounds,
                "confidence": round(1 - 2 * self.fixed.alpha, 12),
                "conditions": conditions,
                "passed": all(condition.passed for condition in conditions),
                "notes": notes,
            }
        )

    def _margin(self, row: Row) -> float:
        return float(self.test.scaled.flat[self.cells([row])[0]])

    def _firsts(self, rows: Sequence[Row]) -> dict[object, list[int]]:
        """For all rows (None), each label and each slice: the counts at which a new group came."""
        met: dict[object, dict[int, int]] = defaultdict(dict)
        for counted, (row, group) in enumerate(zip(rows, group_numbers(rows), strict=True), 1):
            for key in (None, row.gold, *zip(self.pool.policy.slices, row.slices, strict=True)):
                met[key].setdefault(group, counted)
        return defaultdict(list, {key: list(own.values()) for key, own in met.items()})

    def _awaited(self, rows: Sequence[Row]) -> dict[str, list[int]]:
        """The same, for the labels and slices that must have 20 groups."""
        firsts, shares = self._firsts(rows), self.pool.slices
        labels = {f"the label {label}": firsts[label] for label in self.pool.policy.gate.min_recall}
        return labels | {
            "=".join(k): firsts[k] for k, share in shares.items() if share > GATED_SHARE
        }

    def _ready(self, rows: Sequence[Row]) -> int:
        """After how many labels the gate's other conditions have their groups, if they do."""

        def reached(firsts: Sequence[int], groups: int = SLICE_GROUPS) -> float:
            return firsts[groups - 1] if len(firsts) >= groups else math.inf

        firsts = self._firsts(rows)
        counts = [
            reached(firsts[None], self.pool.policy.gate.min_items),
            min((reached(firsts[key]) for key in self.pool.slices), default=0),
            *map(reached, self._awaited(rows).values()),
        ]
        return int(min(max(counts), self.test.limit + 1))
