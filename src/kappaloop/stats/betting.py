"""A test of κ that may be read after every label: bet against the threshold, and count the wealth.

It is the test of risk-limiting audits (Stark, "ALPHA", 2023; Waudby-Smith and Ramdas, 2024). A
pool's verdict j has the share q(j), and is drawn with the chance s(j). With costs w and threshold
τ, an item with the gold label g has the margin

    x(g, j) = (1 − τ) Σₖ q(k) w(g, k) − w(g, j),

and κ is above τ exactly when the mean margin is positive. Each label multiplies the wealth by
1 + λ x(g, j) q(j) / s(j) + c(j), with λ ≥ 0, Σ s(j) c(j) = 0 and no factor below 0. So at or under
the threshold, wealth ever reaches 1 / α with a chance of α at most (Ville's inequality).

Tables have a row a gold label and a column a verdict, with one last column for unanswered items.
"""

from dataclasses import dataclass, replace

import numpy as np

from kappaloop.stats.agreement import Floats

_DUST = 1e-9
_NEWTON_STEPS = 60


@dataclass(frozen=True, eq=False)
class Strata:
    w: Floats
    shares: Floats
    """q: each verdict's share of the pool."""
    chances: Floats
    """s. A verdict whose chance is 0 is never drawn, and counts at its worst margin."""

    @property
    def weights(self) -> Floats:
        """q / s: how much of the pool a drawn item stands for."""
        return np.asarray(self.shares / np.where(self.chances > 0, self.chances, np.inf))

    def drawn_by(self, chances: Floats) -> "Strata":
        return replace(self, chances=chances / chances.sum())

    def margins(self, threshold: float | Floats, *, above: bool = True) -> Floats:
        """x for each threshold, or −x to show that κ is not `above` it.

        An unanswered item costs the most. What it adds to the cost by chance depends on its
        unknown gold label, so that is taken at whichever end makes the claim harder to show.
        """
        worst = self.w.max(axis=1)
        by_chance = self.w @ self.shares[:-1] + (0 if above else self.shares[-1] * worst)
        room = 1 - np.asarray(threshold)[..., None, None]
        margins = room * by_chance[:, None] - np.column_stack([self.w, worst])
        return np.asarray(margins if above else -margins)

    def scaled(self, margins: Floats) -> Floats:
        """What each draw says of the mean margin. Its mean over draws is never above the true."""
        undrawn = margins.min(axis=0) @ np.where(self.chances > 0, 0, self.shares)
        return np.asarray(margins * self.weights + undrawn)


@dataclass(frozen=True, eq=False)
class Bets:
    """Several bets. The wealth is the mean of theirs, so a bad one costs labels and no more."""

    stakes: Floats
    """λ for each bet."""
    shifts: Floats
    """c for each bet and verdict."""

    def factors(self, scaled: Floats) -> Floats:
        """By bet, gold label and verdict."""
        return np.asarray(1 + self.stakes[:, None, None] * scaled + self.shifts[:, None, :])

    def fair(self, strata: Strata, scaled: Floats) -> bool:
        """Whether no judge at the threshold can expect to gain by them."""
        drawn = self.factors(scaled)[..., strata.chances > 0]
        even = (self.shifts @ strata.chances <= _DUST).all()
        return bool(even and (self.stakes >= 0).all() and (drawn >= 0).all())

    def log_factors(self, scaled: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(self.factors(scaled), 1e-300)))


def best_bets(strata: Strata, scaled: Floats, guesses: Floats) -> Bets:
    """For each guess at P(gold | verdict), the bet whose log of wealth would grow fastest.

    A factor is a(j) + λ z, where z ≥ 0 is the margin's lead on its verdict's worst. The bet is
    fair if Σ s a + λ m = 1, where −m is the mean worst margin. Newton's method maximises
    E log(factor) − (Σ s a + λ m), and the result is rescaled to be fair however far it got.
    """
    drawn = strata.chances > 0
    s, worst = strata.chances[drawn], scaled.min(axis=0)[drawn]
    lead, price = scaled[:, drawn] - worst, max(-s @ worst, _DUST)
    mass = guesses[..., drawn] * s
    floor, stake = np.full((len(mass), len(s)), 0.5), np.full(len(mass), 0.5 / price)
    for _ in range(_NEWTON_STEPS):
        factor = floor[:, None] + stake[:, None, None] * lead
        pull = mass / factor
        bend = pull / factor
        own, mixed = bend.sum(axis=1), (bend * lead).sum(axis=1)
        slope = pull.sum(axis=1) - s
        rest = (bend * lead**2).sum(axis=(1, 2)) - (mixed**2 / own).sum(axis=1)
        rise = (pull * lead).sum(axis=(1, 2)) - price - (mixed * slope / own).sum(axis=1)
        step = np.clip(rise / np.maximum(rest, 1e-300), -stake / 2, stake / 2)
        moves = np.maximum((slope - mixed * step[:, None]) / own, -floor * 0.75)
        floor, stake = floor + moves, stake + step
        if max(np.abs(moves / floor).max(), np.abs(step * price).max()) < 1e-6:
            break
    spent = floor @ s + stake * price
    stake, shifts = stake / spent, np.zeros((len(mass), len(drawn)))
    shifts[:, drawn] = floor / spent[:, None] - 1 - stake[:, None] * worst
    return Bets(stake, shifts)


def log_mean(logs: Floats) -> Floats:
    """The log of the mean wealth, from each bet's log of wealth along the first axis."""
    top = logs.max(axis=0)
    return np.asarray(top + np.log(np.exp(logs - top).mean(axis=0)))
