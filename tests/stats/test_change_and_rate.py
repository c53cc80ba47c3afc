from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import fisher_exact
from stats.tables import PLAIN, items, noisy

from kappaloop.stats.agreement import confusion, kappa, weight_matrix
from kappaloop.stats.change import paired_change
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.rate import corrected_rate
from kappaloop.stats.repeatability import FALSE_ALARM, ITEMS, REPEATS, beyond_noise, passes

BEFORE = items([[40, 10], [10, 40]])


def fixing(count):
    judge = BEFORE.judge.copy()
    wrong = np.flatnonzero(judge != BEFORE.gold)[:count]
    judge[wrong] = BEFORE.gold[wrong]
    return replace(BEFORE, judge=judge)


def test_a_few_fixed_items_prove_nothing_and_many_do():
    delta, low, high = paired_change(BEFORE, BEFORE, PLAIN)
    assert low < delta == 0 < high
    assert paired_change(BEFORE, fixing(2), PLAIN)[1] < 0
    delta, low, high = paired_change(BEFORE, fixing(10), PLAIN)
    assert 0 < low < delta == 0.2 < high
    assert paired_change(fixing(10), BEFORE, PLAIN) == approx((-delta, -high, -low), abs=0.01)


def test_paired_change_matches_a_paired_bootstrap_on_many_items():
    rng, n, w = np.random.default_rng(0), 2_000, weight_matrix("quadratic", 4)
    gold, old = noisy(rng, n, 4, 0.6)
    new, weight = np.where(rng.random(n) < 0.3, gold, old), rng.uniform(1, 3, n)
    changes = [
        kappa(confusion(gold[i], new[i], 4, weight[i]), w)
        - kappa(confusion(gold[i], old[i], 4, weight[i]), w)
        for i in rng.integers(n, size=(1_000, n))
    ]
    found = paired_change(*(Pairs(gold, judge, 4, weight=weight) for judge in (old, new)), w)
    assert found[1:] == approx(np.quantile(changes, [0.025, 0.975]), abs=0.006)


def test_paired_change_honours_groups_and_mix():
    group = np.random.default_rng(0).permutation(np.repeat(np.arange(100), 5))
    grouped = [Pairs(p.gold[group], p.judge[group], 2, group) for p in (BEFORE, fixing(10))]
    assert paired_change(*grouped, PLAIN) == approx(paired_change(BEFORE, fixing(10), PLAIN))
    delta, low, high = paired_change(BEFORE, fixing(10), PLAIN, mix=[0.9, 0.1])
    assert low < delta < high
    assert delta == approx(kappa([[90, 0], [2, 8]], PLAIN) - kappa([[72, 18], [2, 8]], PLAIN))


def test_paired_change_needs_the_same_measurable_gold():
    assert paired_change(items([[9, 1], [0, 0]]), items([[8, 2], [0, 0]]), PLAIN) is None
    with pytest.raises(ValueError, match="same items"):
        paired_change(BEFORE, items([[50, 10], [10, 30]]), PLAIN)


def test_corrected_rate_undoes_known_errors():
    rate, low, high = corrected_rate(items([[80, 20], [10, 90]]), [310, 690], 1)
    assert low < rate == approx((0.69 - 0.2) / (0.9 - 0.2))
    assert rate < high
    assert corrected_rate(items([[80, 20], [10, 90]]), [310, 690], 0)[0] == approx(1 - rate)


def test_corrected_rate_follows_a_shift_among_the_failing_labels():
    table = np.array([[90, 10, 0], [30, 70, 0], [0, 0, 100]])
    assert corrected_rate(items(table), [50, 45, 5] @ table, 0)[0] == approx(0.5)


def test_endless_verdicts_leave_the_holdouts_uncertainty():
    def width(scale):
        _, low, high = corrected_rate(items(np.array([[45, 5], [5, 45]]) * scale), [3e6, 7e6], 1)
        return high - low

    assert width(1) > 0.15
    assert width(100) == approx(width(1) / 10, rel=0.3)
    _, low, high = corrected_rate(items([[25, 0], [0, 25]]), [3e6, 7e6], 1)
    assert low < 0.67 and high > 0.78


def test_corrected_rate_follows_a_shift_among_several_passing_labels():
    table = np.array([[90, 10, 0], [30, 65, 5], [0, 5, 95]])
    rate, low, high = corrected_rate(items(table), [30, 5, 65] @ table, [1, 2])
    assert low < rate == approx(0.7) and rate < high
    # Merged beforehand, the two would be taken to keep the holdout's proportions.
    merged = items([[90, 10], [30, 170]])
    assert corrected_rate(merged, [2850, 7150], 1)[0] > 0.8


def test_corrected_rate_honours_groups_and_weights():
    group = np.repeat(np.arange(100), 5)
    grouped = Pairs(BEFORE.gold[group], BEFORE.judge[group], 2, group)
    assert corrected_rate(grouped, [40, 60], 1) == approx(corrected_rate(BEFORE, [40, 60], 1))
    weighted = replace(BEFORE, weight=np.where(BEFORE.judge == 0, 4, 1))
    same = items([[160, 10], [40, 40]])
    assert corrected_rate(weighted, [70, 30], 1)[0] == approx(corrected_rate(same, [70, 30], 1)[0])


@pytest.mark.parametrize(("counts", "rate"), [([100, 0], 0), ([0, 100], 1)])
def test_corrected_rate_stays_a_rate(counts, rate):
    found, low, high = corrected_rate(BEFORE, counts, 1)
    assert 0 <= low <= found == rate <= high <= 1


@pytest.mark.parametrize(
    ("table", "counts"),
    [
        ([[45, 5], [5, 45]], [0, 0]),
        ([[45, 5], [0, 0]], [5, 5]),
        ([[0, 0], [5, 45]], [5, 5]),
        ([[25, 25], [25, 25]], [5, 5]),
        ([[5, 45], [45, 5]], [5, 5]),
    ],
)
def test_no_corrected_rate_without_evidence(table, counts):
    assert corrected_rate(items(table), counts, 1) is None


def test_the_flip_test_is_fishers():
    for base in (0, 3, 50):
        for flips in range(0, 31):
            table = [[flips, 60 - flips], [base, 300 - base]]
            peer = fisher_exact(table, alternative="greater").pvalue
            assert beyond_noise(flips, 60, base, 300) == (peer < FALSE_ALARM)
    assert not beyond_noise(0, 0, 0, 0)


@pytest.mark.parametrize("noise", [0, 0.02, 0.05, 0.1])
def test_a_swapped_server_is_caught_and_a_noisy_one_kept(noise):
    rng = np.random.default_rng(0)

    def alarm(swap):
        frozen = rng.random(ITEMS) < noise
        base = int(((rng.random((REPEATS, ITEMS)) < noise) != frozen).sum())
        shape = (passes(base, REPEATS * ITEMS), ITEMS)
        flips = ((rng.random(shape) < noise) ^ (rng.random(shape) < swap)) != frozen
        return beyond_noise(int(flips.sum()), flips.size, base, REPEATS * ITEMS)

    assert sum(alarm(0) for _ in range(500)) <= 5
    assert sum(alarm(0.3) for _ in range(500)) >= 475
