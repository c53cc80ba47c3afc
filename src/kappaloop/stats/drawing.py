"""How often to draw each of a pool's verdicts, how far the pool will go, and the draw itself."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from kappaloop.stats.agreement import Floats, Ints
from kappaloop.stats.betting import Strata, best_bets
from kappaloop.stats.guesses import guess
from kappaloop.stats.sequential import moments

RARE_ITEMS = 10
RARE_LOSS = 0.1
"""The part of the expected margin that verdicts which are never drawn may cost in all."""
_LEAST = 0.3
"""A verdict is drawn at least this part as often as it occurs, so no weight is above 1 / 0.3."""
_ROUNDS = 12
_FLOORS = np.geomspace(1e-4, 100, 200)
_FOUR_IN_FIVE = 0.6
_MIXTURE = 0.5
"""These two fit `labels_needed` to simulated looks: luck in standard deviations, and the log of
wealth that is lost by spreading it over several bets."""


@dataclass(frozen=True, eq=False)
class Supply:
    """How many items may be drawn from a pool."""

    items: Floats
    """With each verdict."""
    by_verdict: Floats
    in_all: float

    @classmethod
    def of(cls, verdicts: Ints, groups: Ints, k: int) -> "Supply":
        items = np.bincount(verdicts, minlength=k + 1).astype(np.float64)
        caps = [_independent(groups[verdicts == verdict]) for verdict in range(k + 1)]
        return cls(items, np.array(caps, np.float64), _independent(groups))

    def grown(self, items: float, groups: float) -> "Supply":
        """That of a pool with so many times the judged items, and so many times the groups."""
        more = self.items * items
        caps = np.minimum(self.by_verdict * groups, more)
        return Supply(more, caps, min(self.in_all * groups, more.sum()))

    def lasts(self, chances: Floats) -> Floats:
        """For each verdict, the number of draws in all that would use it up."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(chances > 0, self.by_verdict / chances, np.inf)

    def draws(self, chances: Floats) -> float:
        return min(float(self.lasts(chances).min()), self.in_all)


def _independent(groups: Ints) -> int:
    """How many draws may be taken as independent: (Σ size)² / (4 Σ size (size − 1)).

    Up to there, meeting a group twice adds at most a quarter to the variance, however alike its
    items are. Taking one item from each group would not do: the big groups would run out first.
    """
    sizes = np.bincount(groups)
    pairs = int(sizes @ (sizes - 1))
    return min(len(groups), len(groups) ** 2 // (4 * pairs)) if pairs else len(groups)


def without_rare(strata: Strata, items: Floats, given: Floats, threshold: float) -> Strata:
    """Leave undrawn the verdicts that would soon run out, and cost little at their worst."""
    margins = strata.margins(threshold)
    expected = (margins * given).sum(axis=0) * strata.shares
    loss, order = expected - margins.min(axis=0) * strata.shares, np.argsort(items, kind="stable")
    cheap = np.cumsum(loss[order]) <= RARE_LOSS * expected.sum()
    chances = strata.shares.copy()
    chances[order[cheap & (items[order] < RARE_ITEMS)]] = 0
    return strata.drawn_by(chances)


def quickest(strata: Strata, given: Floats, threshold: float) -> Strata:
    """The chances under which a judge with these errors passes soonest.

    Write a verdict's factor as b(j) plus the margin's lead on its worst, and G(j) for that
    factor's geometric mean. The best chances go as q(j) G(j), and wealth then grows by the ratio
    of Σ q G to the bet's price. Dinkelbach's method finds the b that make that ratio greatest.
    """
    margins, shares = strata.margins(threshold), np.where(strata.chances > 0, strata.shares, 0)
    worst = margins.min(axis=0)
    price = max(-strata.shares @ worst, 1e-9)
    means = np.exp((np.log(_FLOORS[:, None, None] + margins - worst) * given).sum(axis=1))
    ratio = 1.001
    for _ in range(_ROUNDS):
        best = (means - ratio * _FLOORS[:, None]).argmax(axis=0)
        worth = shares * means[best, np.arange(len(shares))]
        ratio = max(worth.sum() / (shares @ _FLOORS[best] + price), 1.001)
    return strata.drawn_by(np.maximum(worth / worth.sum(), _LEAST * shares))


def stretched(strata: Strata, supply: Supply, draws: float) -> Strata:
    """Draw the scarce verdicts less often, so that they last for `draws`, as far as they can."""
    for _ in range(_ROUNDS):
        strata = strata.drawn_by(np.minimum(strata.chances, supply.by_verdict / draws + 1e-12))
    return strata


def labels_needed(
    strata: Strata, pattern: Floats, kappa: float, threshold: float, alpha: float
) -> float:
    """Roughly the number within which four such judges in five pass. It needs no simulation."""
    given = guess(strata, pattern, np.array([kappa]))[0]
    logs = _logs(strata, given, threshold).reshape(1, -1)
    growth, spread = (float(own[0]) for own in moments(logs, np.ravel(given * strata.chances)))
    if growth < 1e-6:
        return math.inf
    luck, goal = _FOUR_IN_FIVE * spread, _MIXTURE - math.log(alpha)
    return ((luck + math.sqrt(luck**2 + 4 * growth * goal)) / (2 * growth)) ** 2


def _logs(strata: Strata, given: Floats, threshold: float) -> Floats:
    scaled = strata.scaled(strata.margins(threshold))
    return np.asarray(best_bets(strata, scaled, given[None]).log_factors(scaled)[0])


def draw(rng: RandomState, verdicts: Ints, chances: Floats, supply: Supply, most: int) -> Ints:
    """Places in the pool, in the order drawn. It ends at the first verdict that has run out.

    Each draw picks a verdict by its chance, then an unused item with that verdict.
    """
    edges = np.cumsum(chances)
    picked = np.searchsorted(edges, rng.random_sample(most) * edges[-1], side="right")
    order, end = np.zeros(most, np.int64), int(min(most, supply.in_all))
    for verdict in np.unique(picked):
        turns = np.flatnonzero(picked == verdict)
        if len(turns) > (cap := int(supply.by_verdict[verdict])):
            turns, end = turns[:cap], min(end, int(turns[cap]))
        order[turns] = rng.permutation(np.flatnonzero(verdicts == verdict))[: len(turns)]
    return order[:end]
