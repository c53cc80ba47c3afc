"""Opening a drawn look: whether the pool will do, the bets, and the order of the draw."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import RandomState

from kappaloop.errors import Refused
from kappaloop.loop.answers import DEFERRED, kept
from kappaloop.loop.drawn.earlier import alpha_after
from kappaloop.loop.drawn.model import Draw, PoolSummary
from kappaloop.loop.gate import costs, slice_rows, to_pairs
from kappaloop.loop.model import sha256
from kappaloop.loop.policy import SLICE_GROUPS, Policy
from kappaloop.loop.rows import UNANSWERED, Row, group_numbers
from kappaloop.loop.wording import count
from kappaloop.stats.agreement import Floats, Ints, kappa, measurable
from kappaloop.stats.betting import Bets, Strata
from kappaloop.stats.drawing import Supply, draw
from kappaloop.stats.look_plan import JUDGED, LookPlan, Terms
from kappaloop.stats.sequential import Forecast, SequentialTest

POOL_ITEMS = 500
GATED_SHARE = 0.05
"""A look waits for 20 groups of each slice that is over this share of the pool."""
_DEPLETED = 0.05
_IMAGINED = 10
"""Calibration's κ is drawn toward the usual by this many imaginary items."""


def is_drawable(policy: Policy) -> bool:
    return _obstacle(policy) is None


def require_drawable(policy: Policy) -> None:
    if problem := _obstacle(policy):
        raise Refused(problem)


def _obstacle(policy: Policy) -> str | None:
    gate = policy.gate
    problems = {
        "a drawn look takes its mix of labels from the pool, so it cannot also use `[gate] mix`. "
        "Remove `mix`, or confirm on a split holdout.": gate.mix,
        "a judge with `fixed_corpus` sees only gold's items, so a pool says nothing about it. "
        "Remove `fixed_corpus`, or confirm on a split holdout.": policy.monitor.fixed_corpus,
        f"`max_labels` is {gate.max_labels:,}, and `min_items` asks for {gate.min_items:,}. Raise "
        "`max_labels` under [gate].": gate.max_labels < gate.min_items,
        "no number of labels can show that κ is above 1. Lower `threshold` under [gate].": (
            gate.threshold >= 1
        ),
    }
    return next((text for text, found in problems.items() if found), None)


def require_coverage(pool: "JudgedPool", calibration: Sequence[Row]) -> None:
    """No deferred item is labelled, so each gold label's coverage rests on calibration."""
    if (floor := pool.policy.gate.min_coverage) is None:
        return
    if not calibration:
        raise Refused(
            "a drawn look takes each label's coverage from calibration, which has no item. Set a "
            "`holdout_share` under 1, or confirm on the split holdout."
        )
    if not pool.rows or pool.coverage < floor:
        raise Refused(
            f"the judge keeps {pool.coverage:.1%} of the pool, and `min_coverage` is {floor:g}, so "
            "no look could pass. Add items like the pool's to gold and recalibrate, or lower it."
        )


def terms_of(policy: Policy, calibration: Sequence[Row], earlier: int) -> Terms:
    """`calibration` has the rows that the judge was measured on there, if any."""
    gate, w = policy.gate, costs(policy)
    table = to_pairs(policy, calibration).table()
    table = table * len(calibration) / (table.sum() or 1)
    usual, n = (1 + gate.threshold) / 2, len(calibration)
    seen = kappa(table, w) if measurable(table) else None
    expected = usual if seen is None else (seen * n + usual * _IMAGINED) / (n + _IMAGINED)
    return terms_for(policy, table, expected, earlier)


def terms_for(policy: Policy, table: Floats, expected: float, earlier: int) -> Terms:
    gate, w = policy.gate, costs(policy)
    alpha = alpha_after(gate.confidence, earlier)
    return Terms(w, gate.threshold, alpha, gate.min_items, gate.max_labels, table, expected)


@dataclass(frozen=True)
class JudgedPool:
    """The rows that a look draws from, in the order of their ids."""

    policy: Policy
    rows: Sequence[Row]
    deferred: Sequence[Row] = ()
    """The pool's other rows. They go to people, so none is drawn."""

    @classmethod
    def of(cls, policy: Policy, rows: Sequence[Row]) -> "JudgedPool":
        return cls(policy, kept(rows), [row for row in rows if row.verdict == DEFERRED])

    @property
    def coverage(self) -> float:
        return round(len(self.rows) / (len(self.rows) + len(self.deferred)), 10)

    @cached_property
    def names(self) -> list[str]:
        return [*self.policy.labels, UNANSWERED]

    @cached_property
    def verdicts(self) -> Ints:
        code = {name: index for index, name in enumerate(self.names)}
        return np.array([code[str(row.verdict)] for row in self.rows], np.int64)

    @cached_property
    def supply(self) -> Supply:
        groups = np.array(group_numbers(self.rows), np.int64)
        return Supply.of(self.verdicts, groups, len(self.policy.labels))

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.supply.items / len(self.rows))

    @cached_property
    def slices(self) -> dict[tuple[str, str], float]:
        """The share of each slice that the gate has a condition on."""
        gated = self.policy.gate.slice_threshold is not None
        found = slice_rows(self.policy, self.rows) if gated else {}
        return {key: len(rows) / len(self.rows) for key, rows in found.items()}

    def order(self, seed: str, chances: Floats) -> list[str]:
        rng = RandomState(np.frombuffer(bytes.fromhex(sha256(seed)), ">u4").astype(np.int64))
        most = min(self.policy.gate.max_labels, len(self.rows))
        return [
            self.rows[place].id for place in draw(rng, self.verdicts, chances, self.supply, most)
        ]

    def test(self, fixed: Draw) -> SequentialTest:
        strata = Strata(costs(self.policy), self.shares, np.array(fixed.chances))
        bets = Bets(np.array(fixed.stakes), np.array(fixed.shifts))
        threshold, patterns = self.policy.gate.threshold, np.array(fixed.patterns)
        return SequentialTest(strata, patterns, bets, threshold, fixed.alpha, len(fixed.order))

    def fewest(self, chances: Floats) -> int:
        """About how many draws it takes for the gate's other conditions to have their groups."""
        gate, by_verdict = self.policy.gate, dict(zip(self.names, chances, strict=True))
        weights = dict(zip(self.names, chances / np.maximum(self.shares, 1e-12), strict=True))
        drawn: Counter[tuple[str, str]] = Counter()
        for row in self.rows if self.slices else ():
            for key in zip(self.policy.slices, row.slices, strict=True):
                drawn[key] += weights[str(row.verdict)]
        wanted = [key for key, share in self.slices.items() if share > GATED_SHARE]
        wanted = wanted or [key for key, _ in drawn.most_common(1)]
        rates = [by_verdict[label] for label in gate.min_recall]
        rates += [drawn[key] / len(self.rows) for key in wanted]
        return max([gate.min_items, *(math.ceil(SLICE_GROUPS / max(r, 1e-6)) for r in rates)])


def require_enough(name: str, unused: int, size: int) -> None:
    if unused < POOL_ITEMS:
        others = f" ({size - unused:,} more are in use, or repeat an id)" * (size > unused)
        raise Refused(
            f"{name} has {count(unused, 'unused item')}{others}, and a drawn look needs "
            f"{POOL_ITEMS}. Give a pool of {POOL_ITEMS + size - unused:,} items or more."
        )


def plan_look(pool: JudgedPool, terms: Terms, name: str, size: int) -> LookPlan:
    """Refuses a pool that is likely to run out. `size` counts all its items, judged or not."""
    given = [label for label, n in zip(pool.names[:-1], pool.supply.items, strict=False) if n]
    if len(given) < 2:
        what = f"the verdict {given[0]!r} or none" if given else "no verdict"
        raise Refused(
            f"the judge gave every item of {name} {what}, so no labels could show that it agrees "
            "beyond chance. Give a pool in which it finds other labels too."
        )
    plan = LookPlan.of(terms, pool.supply)
    fewest = pool.fewest(plan.strata.chances)
    if fewest > terms.most:
        raise Refused(
            f"each label in `min_recall` and each gated slice needs {SLICE_GROUPS} groups, and a "
            f"draw from {name} is unlikely to find them within `max_labels` ({terms.most:,}). "
            "Raise that under [gate], or give a pool with more of the rarest."
        )
    plan = LookPlan.of(terms.with_fewest(fewest), pool.supply) if fewest > terms.fewest else plan
    if not plan.suffices:
        raise Refused(_running_out(pool, plan, name, size))
    return plan


def forecast_of(plan: LookPlan) -> Forecast:
    return plan.test().forecast(plan.terms.kappa, plan.terms.fewest)


def expected_look(terms: Terms) -> Forecast | None:
    """On a large pool with calibration's verdicts. None where those are all alike, or absent."""
    verdicts = terms.calibration.sum(axis=0)
    if (verdicts > 0).sum() < 2:
        return None
    return forecast_of(LookPlan.on_large_pool(terms, verdicts / verdicts.sum()))


def open_draw(
    pool: JudgedPool, plan: LookPlan, summary: PoolSummary, seed: str, earlier: int
) -> Draw:
    bets = plan.test().bets
    return Draw(
        pool=summary,
        seed=seed,
        earlier=earlier,
        alpha=plan.terms.alpha,
        kappa=plan.terms.kappa,
        chances=plan.strata.chances.tolist(),
        stakes=bets.stakes.tolist(),
        shifts=bets.shifts.tolist(),
        patterns=plan.patterns.tolist(),
        order=pool.order(seed, plan.strata.chances),
    )


def _running_out(pool: JudgedPool, plan: LookPlan, name: str, size: int) -> str:
    supply, chances = pool.supply, plan.strata.chances
    first = int(supply.lasts(chances).argmin())
    verdict = f"the verdict {pool.names[first]!r}" if pool.names[first] else "no answer"
    items = supply.items[first]
    cause = (
        "too many of its items are copies, or share a group"
        if supply.in_all <= plan.lasts < len(pool.rows) or supply.by_verdict[first] < items
        else f"only {items:,.0f} of its {len(pool.rows):,} judged items have {verdict}"
    )
    way = (
        f"A pool of {math.ceil(size * growth / 100) * 100:,} items like these would do."
        if (growth := plan.growth_needed())
        else f"No larger pool would do, since the judge answers {JUDGED:,} items at most. Confirm "
        "on a split holdout, and use `kappaloop sample --oversample` to get more of the rare "
        "items."
    )
    return (
        f"{name} would run out after about {count(round(plan.lasts), 'label')}, and this look may "
        f"need {math.ceil(min(plan.needed, plan.terms.most)):,}: {cause}. {way}"
    )


def require_undepleted(name: str, kin: int, unused: int) -> None:
    """A draw meets big groups first, so what earlier looks leave of a pool is unlike the whole."""
    if kin > _DEPLETED * (kin + unused):
        raise Refused(
            f"{kin / (kin + unused):.0%} of {name} copies or shares a group with items of "
            "earlier looks. What is left has too few big groups, and could flatter the judge. "
            "Give a pool of newer items."
        )
