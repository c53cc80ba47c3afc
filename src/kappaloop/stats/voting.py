"""How a panel's votes become one verdict, and how much each member's vote should weigh.

`votes` has a row for each item and a column for each member. It holds label codes, and NONE where
a member gave no valid label.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kappaloop.stats.agreement import Floats, Ints

NONE = -1
FOLDS = 5
_SURE = 0.99
"""The highest κ that a member is credited with: no finite set of items shows it to be perfect."""

Mask = NDArray[np.bool_]
Score = Callable[[Ints, Mask], float]
"""κ of one verdict for each item, on the items that a mask picks."""


def tally(votes: Ints, weights: Floats, k: int, *, ordered: bool) -> Ints:
    """The label with the most weight or, on an ordered scale, the weighted median.

    A tie gives NONE, as does an item on which no member with any weight answered.
    """
    # Whole numbers, so that a tie is a tie on every machine.
    whole = np.rint(np.asarray(weights) * 1e6).astype(np.int64)
    support = np.stack([(votes == code) @ whole for code in range(k)], axis=1)
    if ordered:
        twice, total = 2 * support.cumsum(axis=1), support.sum(axis=1, keepdims=True)
        winner, tied = (twice > total).argmax(axis=1), (twice == total).any(axis=1)
    else:
        winner = support.argmax(axis=1)
        tied = (support == support.max(axis=1, keepdims=True)).sum(axis=1) > 1
    return np.asarray(np.where(tied, NONE, winner), dtype=np.int64)


def margin(votes: Ints, weights: Floats, winner: Ints, k: int, *, ordered: bool) -> Floats:
    """The winner's lead, as a share of all the weight: 1 where every member gave that label.

    On an ordered scale it is the smaller of its leads over the labels below and those above.
    """
    support = np.stack([(votes == code) @ weights for code in range(k)], axis=1) / weights.sum()
    side = np.sign(np.arange(k) - winner[:, None])
    below, own, above = ((support * (side == s)).sum(axis=1) for s in (-1, 0, 1))
    rival = np.abs(above - below) if ordered else (support * (side != 0)).max(axis=1)
    return np.asarray(np.round(own - rival, 10) + 0.0, dtype=np.float64)


def entropy(votes: Ints, weights: Floats) -> Floats:
    """Shannon's entropy of each item's weighted votes, in bits. No answer is one more label."""
    votes, shares = votes[:, weights > 0], weights[weights > 0] / weights.sum()
    alike = (votes[:, :, None] == votes[:, None, :]) @ shares
    return np.asarray(np.round(-np.log2(alike) @ shares, 10) + 0.0, dtype=np.float64)


@dataclass(frozen=True)
class Weigher:
    """Fits the weights on some items, and scores them only on others."""

    votes: Ints
    group: Ints
    """Numbered from 0, in an order that does not depend on the order of the items."""
    score: Score
    k: int
    ordered: bool

    def fit(self, on: Mask) -> Floats:
        """Weights that sum to 1, by whichever of `_schemes` cross-validates best."""
        held = self._unseen(on, self._schemes)
        best = max(range(len(held)), key=lambda scheme: self.score(held[scheme], on))
        weights = self._schemes(on)[best]
        return np.asarray(np.round(weights / weights.sum(), 4), dtype=np.float64)

    def cross_validated(self) -> Ints:
        """Each item's verdict under weights that `fit` chose without its group."""
        return self._unseen(np.ones(len(self.votes), bool), lambda on: [self.fit(on)])[0]

    def _schemes(self, on: Mask) -> list[Floats]:
        """The best member alone; then the squares of the log-odds; then the log-odds.

        Log-odds are optimal for members that err independently (Nitzan and Paroush, 1982), and κ
        stands in for accuracy so that a skewed mix flatters nobody. Real models err together,
        which the first two allow for. An earlier scheme wins a tie.
        """
        skill = np.clip([self.score(column, on) for column in self.votes.T], 0, _SURE)
        odds = np.log((1 + skill) / (1 - skill)) if skill.any() else np.ones(len(skill))
        # The rest keep enough weight to decide when the best member gives no answer.
        alone = np.where(np.arange(len(odds)) == odds.argmax(), 99 * odds.sum(), odds)
        return [alone, odds**2, odds]

    def _unseen(self, on: Mask, weigh: Callable[[Mask], list[Floats]]) -> list[Ints]:
        verdicts: dict[int, Ints] = {}
        for fold in self._folds(on):
            for scheme, weights in enumerate(weigh(on & ~fold)):
                found = verdicts.setdefault(scheme, np.full(len(on), NONE))
                found[fold] = tally(self.votes[fold], weights, self.k, ordered=self.ordered)
        return list(verdicts.values())

    def _folds(self, on: Mask) -> Iterator[Mask]:
        present = np.zeros(self.group.max() + 1, bool)
        present[self.group[on]] = True
        rank = present.cumsum()[self.group]
        return (on & (rank % FOLDS == fold) for fold in range(FOLDS))
