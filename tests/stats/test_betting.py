"""The bets of a drawn look are fair, whatever calibration and the pool were like."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from kappaloop.stats.agreement import weight_matrix
from kappaloop.stats.betting import Strata
from kappaloop.stats.drawing import Supply
from kappaloop.stats.look_plan import LookPlan, Terms


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_the_mean_margin_is_zero_at_the_true_kappa(weights):
    rng = np.random.RandomState(0)
    gold = rng.choice(4, 400, p=[0.1, 0.2, 0.3, 0.4])
    judge = np.where(rng.random_sample(400) < 0.7, gold, rng.randint(4, size=400))
    shares = np.bincount(judge, minlength=5) / 400
    strata = Strata(weight_matrix(weights or "none", 4), shares, shares)
    margins = strata.margins(cohen_kappa_score(gold, judge, weights=weights))
    assert margins[gold, judge].mean() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_no_judge_at_the_threshold_can_expect_to_gain(seed):
    rng = np.random.RandomState(seed)
    k, threshold = 2 + seed % 4, rng.choice([0.4, 0.6, 0.8])
    w = weight_matrix(["none", "linear", "quadratic"][seed % 3], k)
    items = np.append(rng.randint(3, 900, k), rng.choice([0, 4, 60])).astype(float)
    calibration = rng.poisson(1, (k, k)) + 15.0 * np.eye(k)
    terms = Terms(w, threshold, 0.025, 50, 1000, calibration, 0.9)
    test = LookPlan.of(terms, Supply(items, items, items.sum())).test()
    strata, factors = test.strata, test.bets.factors(test.scaled)

    def margin(given):
        return (strata.margins(threshold) * given * strata.shares).sum()

    perfect = np.column_stack([np.eye(k), np.full(k, 1 / k)])
    for _ in range(20):
        poor = rng.dirichlet(np.full(k, 0.3), k + 1).T
        if margin(poor) < 0 < margin(perfect):
            part = margin(perfect) / (margin(perfect) - margin(poor))
            poor = part * poor + (1 - part) * perfect
        if margin(poor) < 1e-12:
            assert ((factors * poor * strata.chances).sum(axis=(1, 2)) <= 1 + 1e-9).all()
    assert test.bets.fair(strata, test.scaled)
