import math

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact

from kappaloop.stats.enrichment import Contrast, share_log_p
from kappaloop.stats.enrichment import tests_that_count as divisor


@pytest.mark.parametrize(
    "table", [(8, 2, 20, 170), (4, 0, 10, 186), (30, 41, 25, 124), (5, 5, 1, 9)]
)
def test_the_enrichment_tail_is_near_fishers(table):
    feature, outcome = np.repeat([1, 1, 0, 0], table) > 0, np.repeat([1, 0, 1, 0], table) > 0
    n = len(feature)
    found = Contrast(outcome, np.ones(n, bool), np.zeros(n, int), np.arange(n)).log_p(feature)
    exact = fisher_exact(np.reshape(table, (2, 2)), alternative="greater").pvalue
    assert found == pytest.approx(math.log(exact), abs=0.6)


@pytest.mark.parametrize(("hits", "n", "p"), [(15, 20, 0.5), (40, 40, 0.8), (9, 30, 0.1)])
def test_the_share_tail_is_near_the_binomial(hits, n, p):
    assert share_log_p(hits / n, p, n) == pytest.approx(binom.logsf(hits - 1, n, p), abs=0.4)


def test_features_too_rare_to_be_significant_cost_nothing():
    assert divisor(np.array([30.0] * 7 + [1.0] * 1000), 0.05) == 7
