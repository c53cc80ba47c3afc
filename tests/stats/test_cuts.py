"""Cuts against an exhaustive search with scikit-learn."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from kappaloop.stats.agreement import weight_matrix
from kappaloop.stats.cuts import distance, fit_cuts


@pytest.mark.parametrize("weights", [None, "quadratic"])
def test_the_cuts_have_the_highest_kappa_of_any(weights):
    rng = np.random.default_rng(3)
    labels = rng.integers(3, size=60)
    scores = np.clip(labels * 2 + rng.integers(0, 5, 60), 0, 8).astype(float)
    w = weight_matrix(weights or "none", 3)

    def kappa(cuts):
        return cohen_kappa_score(labels, np.searchsorted(cuts, scores, "right"), weights=weights)

    best = max(map(kappa, itertools.combinations_with_replacement(np.arange(0.5, 8), 2)))
    assert kappa(fit_cuts(scores, labels, np.ones(60), w, 0, 8)) == pytest.approx(best)


def test_distance_is_a_share_of_the_way_to_that_end_of_the_range():
    assert distance(np.array([0, 0.4, 0.8, 0.9, 1]), np.array([0.8]), 0, 1).tolist() == [
        *(1, 0.5, 0, 0.5, 1)
    ]
