"""Guesses at how a judge errs, as P(gold | verdict). They steer the bets, and prove nothing."""

import numpy as np

from kappaloop.stats.agreement import Floats
from kappaloop.stats.betting import Strata

_TRACE = 1e-5
"""No gold label is ruled out, so that no single label can cost all the wealth."""
_MOST_WRONG = 0.95
_POWERS = np.array([0.01, 0.5, 1, 1.5, 2, 3, 4, 6])
_DOUBT = 3.0


def error_patterns(strata: Strata, calibration: Floats, kappa: float) -> Floats:
    """Two sets of error rates, by gold label and verdict: calibration's, and the usual.

    Usually a judge confuses labels as often as they occur, and cheap confusions most: by a power
    of their cost, which is the one that fits calibration's errors best. Calibration's counts are
    drawn toward that, at its `kappa`, by imaginary errors: one for each wrong label of a verdict.
    """
    w, k = strata.w, len(strata.w)
    wrong, seen = 1 - np.eye(k), calibration[:, :k]
    nearness = w[w > 0].min() / np.where(w > 0, w, np.inf)
    shapes = np.maximum(strata.shares[:-1], _TRACE)[:, None] * nearness ** _POWERS[:, None, None]
    shapes = shapes * wrong + 1e-12
    # Far errors that calibration happened not to meet must not be ruled out.
    errors = (seen + _DOUBT * shapes[0] / shapes[0].sum()) * wrong
    usual = shapes[(errors * np.log(shapes / shapes.sum(1, keepdims=True))).sum((1, 2)).argmax()]
    usual = usual * wrong
    prior = guess(strata, usual, np.array([kappa]))[0, :, :-1] * wrong
    imagined = (k - 1) / prior.sum(axis=0)
    return np.stack([(seen * wrong + prior * imagined) / (seen.sum(axis=0) + imagined), usual])


def guess(strata: Strata, pattern: Floats, kappas: Floats) -> Floats:
    """For each κ, a judge with the pattern's errors scaled to give it, as near as they can."""
    k, rates = len(pattern), pattern.sum(axis=0)
    answered = strata.shares[:-1] + _TRACE
    perfect = np.column_stack([np.eye(k), answered / answered.sum()])
    errors = np.column_stack([pattern - np.diag(rates), np.zeros(k)])
    margins = strata.margins(kappas) * strata.shares
    gain, loss = ((margins * own).sum(axis=(1, 2)) for own in (perfect, -errors))
    scale = np.maximum(gain / np.maximum(loss, 1e-12), 0)
    by_verdict = np.minimum(scale[:, None], _MOST_WRONG / np.append(rates + 1e-12, 1))
    found = perfect + by_verdict[:, None, :] * errors + _TRACE
    return np.asarray(found / found.sum(axis=1, keepdims=True))


def guesses(strata: Strata, patterns: Floats, kappas: Floats) -> Floats:
    return np.concatenate([guess(strata, pattern, kappas) for pattern in patterns])
