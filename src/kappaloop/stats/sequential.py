"""Label in the order drawn until the betting test has an answer: the stop, and the interval.

A cell is gold × (k + 1) + verdict. Arrays of cells may have leading axes, one look to a row.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.betting import Bets, Strata, best_bets, log_mean
from kappaloop.stats.guesses import guess, guesses

ABOVE = np.array([0.3, 0.5, 0.8])
"""The guesses at κ, as parts of the way from the threshold to 1: 0.72, 0.8 and 0.92 for 0.6."""
BELOW = np.array([-0.4, -1.0, -3.0])
GIVE_UP = 1 / 20
_HOPE = 1.5
"""Standard deviations of luck that a pass may still need, near the last label."""
_GRID = 100
_IMAGINED = 30
_RUNS, _SEED, _STRIDE = 300, 2023, 64


class Stop(NamedTuple):
    labels: Ints
    """How many were counted: up to the stop, or all of them where the look goes on."""
    ended: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    """Whether κ had been shown to be above the threshold by then."""


class Forecast(NamedTuple):
    chance: float
    likely: int
    """The median number of labels in all."""
    at_most: int
    """Four looks in five have ended by then."""


def kappas(threshold: float, parts: Floats = ABOVE) -> Floats:
    return np.asarray(threshold + (1 - threshold) * parts)


def bets_against(strata: Strata, patterns: Floats, threshold: float, above: bool = True) -> Bets:
    guessed = guesses(strata, patterns, kappas(threshold, ABOVE if above else BELOW))
    return best_bets(strata, strata.scaled(strata.margins(threshold, above=above)), guessed)


@dataclass(frozen=True, eq=False)
class SequentialTest:
    strata: Strata
    patterns: Floats
    bets: Bets
    threshold: float
    alpha: float
    limit: int
    """The most labels that may be counted."""
    _others: dict[tuple[int, bool], Floats] = field(default_factory=dict)

    @property
    def goal(self) -> float:
        return -math.log(self.alpha)

    @property
    def give_up(self) -> float:
        return math.log(GIVE_UP)

    @cached_property
    def scaled(self) -> Floats:
        return self.strata.scaled(self.strata.margins(self.threshold))

    @cached_property
    def logs(self) -> Floats:
        """The log of each bet's factor, by cell."""
        return self.bets.log_factors(self.scaled).reshape(len(self.bets.stakes), -1)

    def cell_chances(self, kappa: float) -> Floats:
        """Of each cell at a draw, for a judge of this κ that errs as it did in calibration."""
        given = guess(self.strata, self.patterns[0], np.array([kappa]))[0]
        return np.ravel(given * self.strata.chances)

    def likely_kappa(self, cells: Ints, prior: float) -> float:
        """κ on these cells, drawn toward `prior` by some imaginary labels. For forecasts only."""
        strata, size = self.strata, self.scaled.size
        counts = np.bincount(cells, minlength=size) + _IMAGINED * self.cell_chances(prior)
        table = counts.reshape(self.scaled.shape) + 1e-12
        table *= strata.shares / table.sum(axis=0)
        at_zero, at_one = ((strata.margins(end) * table).sum() for end in (0.0, 1.0))
        return float(at_zero / (at_zero - at_one))

    def log_wealth(self, cells: Ints) -> Floats:
        """After each label."""
        return log_mean(self.logs[:, cells].cumsum(axis=-1))

    def stop(self, cells: Ints, ready: int | Ints, earliest: int = 0) -> Stop:
        """Where each look ends: once κ is shown and `ready` labels are in, or hope is gone.

        The first `earliest` labels were counted before, and so the look cannot end among them.
        """
        each = self.logs[:, cells].cumsum(axis=-1)
        wealth, counted = log_mean(each), np.arange(1, cells.shape[-1] + 1)
        shown = np.maximum.accumulate(wealth, axis=-1) >= self.goal
        reach = self._reach(self.limit - counted).reshape(len(each), *[1] * (cells.ndim - 1), -1)
        lost = (wealth <= self.give_up) | ((each + reach).max(axis=0) < self.goal)
        over = np.where(shown, counted >= np.asarray(ready)[..., None], lost)
        over = (over | (counted >= self.limit)) & (counted >= earliest)
        ended = over.any(axis=-1)
        last = np.where(ended, over.argmax(axis=-1), len(counted) - 1)
        return Stop(
            last + 1, np.asarray(ended), np.take_along_axis(shown, last[..., None], -1)[..., 0]
        )

    def _reach(self, left: Ints) -> Floats:
        """What each bet could yet gain in `left` labels, with luck and if its guess is right."""
        growth, spread = self._hoped
        left = np.maximum(left, 0)
        return np.asarray(growth[:, None] * left + _HOPE * spread[:, None] * np.sqrt(left))

    @cached_property
    def _hoped(self) -> tuple[Floats, Floats]:
        guessed = guesses(self.strata, self.patterns, kappas(self.threshold)) * self.strata.chances
        return moments(self.logs, guessed.reshape(self.logs.shape))

    def interval(self, cells: Ints) -> tuple[float, float]:
        """The thresholds, in hundredths, that the test has not rejected in either direction.

        Each end errs with a chance of α, wherever the look stopped. The lower end reaches the
        look's own threshold exactly when the look's own bets have won.
        """
        own = self.threshold * _GRID
        if self.log_wealth(cells).max() >= self.goal:
            found = self._last_rejected(cells, math.floor(own + 1e-9), _GRID)
            low = max(found / _GRID, self.threshold)
        else:
            low = self._last_rejected(cells, -_GRID, math.ceil(own - 1e-9)) / _GRID
        return low, self._last_rejected(cells, _GRID, math.floor(low * _GRID + 1e-9)) / _GRID

    def _last_rejected(self, cells: Ints, rejected: int, kept: int) -> int:
        above = rejected < kept
        while abs(kept - rejected) > 1:
            middle = (kept + rejected) // 2
            if log_mean(self._logs_at(middle, above)[:, cells].cumsum(axis=-1)).max() >= self.goal:
                rejected = middle
            else:
                kept = middle
        return rejected

    def _logs_at(self, hundredths: int, above: bool) -> Floats:
        if (hundredths, above) not in self._others:
            threshold, strata = hundredths / _GRID, self.strata
            bets = bets_against(strata, self.patterns, threshold, above)
            logs = bets.log_factors(strata.scaled(strata.margins(threshold, above=above)))
            self._others[hundredths, above] = logs.reshape(len(logs), -1)
        return self._others[hundredths, above]

    def forecast(self, kappa: float, ready: int, cells: Ints | None = None) -> Forecast:
        """How a look that has counted `cells` would go on, for a judge of this κ. Seeded."""
        seen = np.zeros(0, np.int64) if cells is None else cells
        chances, rng = self.cell_chances(kappa), RandomState(_SEED)
        looks = np.tile(seen, (_RUNS, 1))
        labels, passed = list[int](), 0
        while len(looks):  # Most looks end early, so only those that go on get more labels.
            more = min(max(looks.shape[1], _STRIDE), self.limit - looks.shape[1])
            looks = np.hstack([looks, rng.choice(len(chances), (len(looks), more), p=chances)])
            stop = self.stop(looks, ready, len(seen))
            labels += stop.labels[stop.ended].tolist()
            passed += int((stop.ended & stop.shown & (stop.labels >= ready)).sum())
            looks = looks[~stop.ended]
        likely, at_most = np.quantile(labels, [0.5, 0.8], method="higher")
        return Forecast(round(passed / _RUNS, 3), int(likely), int(at_most))


def moments(logs: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each bet's gain from one label."""
    mean = (logs * chances).sum(axis=-1)
    return mean, np.sqrt(((logs - mean[:, None]) ** 2 * chances).sum(axis=-1))
