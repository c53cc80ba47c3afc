"""Plan a drawn look: the chances, the bets, and whether the pool is likely to last."""

from dataclasses import dataclass, replace

import numpy as np

from kappaloop.stats.agreement import Floats
from kappaloop.stats.betting import Strata
from kappaloop.stats.drawing import Supply, labels_needed, quickest, stretched, without_rare
from kappaloop.stats.guesses import error_patterns, guess
from kappaloop.stats.sequential import SequentialTest, bets_against, kappas

JUDGED = 5_000
"""The most items of a pool that the judge answers."""
_PLANNED = np.array([0.3, 0.5])
"""A pool must last for a judge of calibration's κ, kept within these parts of the way from the
threshold to 1, since tuning flatters it. The chances are those that suit the second."""
_MEDIAN = 0.62
"""The median number of labels, as a part of the number within which four looks in five end."""
_WORTH = 1.08
"""Drawing a scarce verdict less often may cost this many times the labels."""
_SPARE = 1.25
"""A pool that is asked for has this much to spare, since its verdicts will fall otherwise."""
_GROWTH = (1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 25, 50, 100, 300, 1000)


@dataclass(frozen=True, eq=False)
class Terms:
    """What is fixed before the pool is seen."""

    w: Floats
    threshold: float
    alpha: float
    fewest: int
    most: int
    calibration: Floats
    """Counts by gold label and verdict. They steer the bets, and prove nothing."""
    kappa: float
    """What the judge is expected to have."""

    def with_fewest(self, fewest: int) -> "Terms":
        return replace(self, fewest=fewest)


@dataclass(frozen=True, eq=False)
class LookPlan:
    terms: Terms
    supply: Supply
    strata: Strata
    patterns: Floats
    needed: float
    """The labels that the pool should be able to give."""

    @classmethod
    def of(cls, terms: Terms, supply: Supply) -> "LookPlan":
        shares, threshold = supply.items / supply.items.sum(), terms.threshold
        low, high = kappas(threshold, _PLANNED)
        kappa = float(np.clip(terms.kappa, low, high))
        strata = Strata(terms.w, shares, shares)
        patterns = error_patterns(strata, terms.calibration, kappa)
        given = guess(strata, patterns[0], np.array([high]))[0]
        strata = quickest(without_rare(strata, supply.items, given, threshold), given, threshold)

        def plan(strata: Strata) -> LookPlan:
            needed = labels_needed(strata, patterns[0], kappa, threshold, terms.alpha)
            return cls(terms, supply, strata, patterns, max(needed, terms.fewest))

        best = plan(strata)
        usual = min(best.needed, terms.most)
        for draws in (terms.most, 2 * usual, 1.3 * usual):
            if best.lasts >= min(draws, supply.in_all):
                break
            slower = plan(stretched(strata, supply, draws))
            # Where no more items can be judged, a slower look is the only one to be had.
            only = supply.items.sum() >= JUDGED - 0.5 and not best.suffices
            if slower.suffices and (only or slower.needed <= _WORTH * best.needed):
                return slower
        return best

    @classmethod
    def on_large_pool(cls, terms: Terms, shares: Floats) -> "LookPlan":
        """One with no groups and no unanswered item, whose verdicts have these shares."""
        items = np.append(shares, 0) * JUDGED
        return cls.of(terms, Supply(items, items, JUDGED))

    @property
    def lasts(self) -> float:
        return self.supply.draws(self.strata.chances)

    @property
    def suffices(self) -> bool:
        """Each verdict's items must last for four looks in five, and the groups' cap for half."""
        needed, chances = min(self.needed, self.terms.most), self.strata.chances
        items = (self.supply.items[chances > 0] / chances[chances > 0]).min()
        capped = max(_MEDIAN * needed, self.terms.fewest)
        return bool(round(items) >= needed and round(self.lasts) >= capped)

    def growth_needed(self) -> float | None:
        """How many times as large a pool like this one would have to be. None if none would do."""
        room = max(JUDGED / self.supply.items.sum(), 1)
        for times in _GROWTH:
            if LookPlan.of(self.terms, self.supply.grown(min(times, room), times)).suffices:
                return times * _SPARE
        return None

    def test(self, limit: int | None = None) -> SequentialTest:
        """`limit` is the number of items that were drawn, once that is known."""
        terms = self.terms
        bets = bets_against(self.strata, self.patterns, terms.threshold)
        limit = limit or max(int(min(self.lasts, terms.most)), 1)
        return SequentialTest(self.strata, self.patterns, bets, terms.threshold, terms.alpha, limit)
