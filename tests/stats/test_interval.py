import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, bootstrap
from stats.tables import PLAIN, items, noisy

from kappaloop.stats import units
from kappaloop.stats.agreement import confusion, kappa, rescale, weight_matrix
from kappaloop.stats.interval import bootstrap_interval, interval
from kappaloop.stats.pairs import Pairs

both = pytest.mark.parametrize("method", [interval, bootstrap_interval])


def by_verdict(table, weights):
    pairs = items(table)
    return replace(pairs, weight=np.array(weights)[pairs.judge])


@pytest.mark.parametrize(
    ("table", "weights", "expected"),
    [
        ([[18, 0], [2, 0]], "none", (-0.13, 0.84)),
        ([[17, 1], [0, 2]], "none", (0.10, 0.99)),
        ([[18, 0], [0, 2]], "none", (0.22, 1)),
        ([[10, 0], [0, 10]], "none", (0.65, 1)),
        ([[36, 14], [14, 36]], "none", (0.24, 0.60)),
        ([[45, 5], [5, 45]], "none", (0.65, 0.90)),
        ([[85, 5], [2, 8]], "none", (0.36, 0.85)),
        ([[0, 10], [10, 0]], "none", (-1, -0.55)),
        ([[20, 0], [0, 0]], "none", (-1, 1)),
        ([[20, 2, 1], [2, 15, 1], [0, 1, 8]], "none", (0.58, 0.91)),
        ([[10, 2, 0, 0], [1, 10, 2, 0], [0, 2, 10, 1], [0, 0, 2, 10]], "quadratic", (0.71, 0.96)),
    ],
)
def test_known_intervals(table, weights, expected):
    assert interval(items(table), weight_matrix(weights, len(table))) == approx(expected, abs=0.02)


def test_known_interval_at_a_mix():
    found = interval(items([[45, 5], [5, 45]]), PLAIN, mix=[0.95, 0.05])
    assert found == approx((0.24, 0.69), abs=0.02)


@pytest.mark.parametrize("scale", [1, 1e-3, 1e6])
def test_known_interval_with_weights_of_any_scale(scale):
    pairs = by_verdict([[240, 14], [2, 66]], [5 * scale, scale])
    assert interval(pairs, PLAIN) == approx((0.71, 0.91), abs=0.02)


@both
@pytest.mark.parametrize(
    ("table", "mix"),
    [
        ([[0, 0], [0, 0]], None),
        ([[15, 5], [0, 0]], None),
        ([[9, 1], [1, 9]], [1, 0]),
        ([[9, 1, 0], [1, 9, 0], [0, 0, 0]], [0.5, 0.4, 0.1]),
    ],
)
def test_gold_that_cannot_measure_kappa_says_nothing(method, table, mix):
    assert method(items(table), weight_matrix("none", len(table)), mix=mix) == (-1, 1)


@both
@pytest.mark.parametrize("n", [60, 900])
@pytest.mark.parametrize("extras", ["", "group", "weight", "group content weight"])
def test_row_order_and_numbering_change_nothing(method, n, extras):
    rng = np.random.default_rng(n)
    content = rng.integers(n // 2, size=n)
    columns = {"group": content // 2, "content": content, "weight": rng.lognormal(size=n)}
    pairs = Pairs(*noisy(rng, n, 3), 3, **{name: columns[name] for name in extras.split()})
    order, names = rng.permutation(n), rng.permutation(n) * 7 - n
    moved = {name: columns[name][order] for name in extras.split()}
    moved |= {name: names[moved[name]] for name in moved.keys() - {"weight"}}
    shuffled = Pairs(pairs.gold[order], pairs.judge[order], 3, **moved)
    w = weight_matrix("linear", 3)
    assert method(shuffled, w) == method(pairs, w)
    assert np.array_equal(shuffled.table(), pairs.table())
    assert np.array_equal(shuffled.distinct().table(), pairs.distinct().table())


@both
def test_singleton_groups_and_unit_weights_are_no_groups_or_weights(method):
    pairs = items([[45, 5], [5, 45]])
    assert method(replace(pairs, group=np.arange(100)[::-1]), PLAIN) == method(pairs, PLAIN)
    assert method(replace(pairs, weight=np.ones(100)), PLAIN) == method(pairs, PLAIN)


@both
@pytest.mark.parametrize("field", ["group", "content"])
def test_repeating_items_adds_no_evidence(method, field):
    once = items([[17, 1], [2, 10]])
    same = {field: np.repeat(np.arange(30), 10)}
    repeated = Pairs(np.repeat(once.gold, 10), np.repeat(once.judge, 10), 2, **same)
    assert repeated.groups == 30
    assert method(repeated, PLAIN) == approx(method(once, PLAIN))


def test_only_exact_copies_collapse():
    pairs = Pairs([0, 0, 0, 1], [0, 0, 1, 1], 2, content=[7, 7, 7, 8], weight=[1, 3, 5, 1])
    assert pairs.distinct().table().tolist() == [[2, 5], [0, 1]]
    assert pairs.distinct().groups == pairs.groups == 2


def test_callers_choose_confidence_and_seed():
    pairs = items([[45, 5], [5, 45]])
    low, high = interval(pairs, PLAIN)
    narrow = interval(pairs, PLAIN, confidence=0.8)
    assert low < narrow[0] < narrow[1] < high
    reseeded = interval(pairs, PLAIN, rng=np.random.RandomState(1))
    assert reseeded != (low, high)
    assert reseeded == approx((low, high), abs=0.01)


@both
@pytest.mark.parametrize("mix", [None, [0.8, 0.15, 0.05]])
@pytest.mark.parametrize("right", [0.8, 1])
def test_pooling_many_kinds_of_group_keeps_the_bounds(monkeypatch, method, mix, right):
    rng = np.random.default_rng(0)
    group, weight = rng.integers(250, size=400), rng.lognormal(size=400)
    pairs = Pairs(*noisy(rng, 400, 3, right), 3, group=group, weight=weight)
    w = weight_matrix([[0, 1, 5], [2, 0, 1], [3, 1, 0]], 3)
    monkeypatch.setattr("kappaloop.stats.interval.RESAMPLES", 10_000)  # Or noise would decide.
    pooled = method(pairs, w, mix=mix)
    monkeypatch.setattr(units, "EXACT_KINDS", 10_000)
    assert pooled == approx(method(pairs, w, mix=mix), abs=0.015)


@pytest.mark.parametrize("mix", [None, np.arange(1, 101)])
def test_many_labels_groups_and_weights_stay_small(mix):
    rng, n = np.random.default_rng(0), 100_000
    group, weight = rng.integers(n // 2, size=n), rng.lognormal(size=n)
    pairs, w = Pairs(*noisy(rng, n, 100), 100, group, None, weight), weight_matrix("linear", 100)
    tracemalloc.start()
    low, high = interval(pairs, w, mix=mix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert low < kappa(rescale(pairs.table(), mix), w) < high < low + 0.03
    assert peak < 100e6


def test_bootstrap_matches_scipy():
    pairs = items([[60, 9], [6, 25]])
    peer = bootstrap(
        (pairs.gold, pairs.judge),
        lambda gold, judge: kappa(confusion(gold, judge, 2), PLAIN),
        paired=True,
        vectorized=False,
        n_resamples=2_000,
        method="percentile",
        rng=0,
    )
    assert bootstrap_interval(pairs, PLAIN) == approx(tuple(peer.confidence_interval), abs=0.02)


def test_undefined_resamples_count_against_the_judge():
    assert bootstrap_interval(items([[58, 0], [0, 2]]), PLAIN)[0] == -1
    assert bootstrap_interval(items([[30, 0], [0, 30]]), PLAIN) == (1, 1)


def test_one_jump_across_the_scale_is_taken_to_recur():
    # With only the two ends in use, an ordered scale is a binary one and earns no better bound.
    ends = np.zeros((10, 10), dtype=int)
    ends[::9, ::9] = [[24, 1], [1, 24]]
    low = interval(items(ends), weight_matrix("quadratic", 10))[0]
    assert low == approx(interval(items([[24, 1], [1, 24]]), PLAIN)[0], abs=0.01)


def test_no_error_in_the_one_cell_that_matters_is_weak_evidence():
    # A false alarm rate of 5.9% is κ 0.6 at this mix, and shows no error in 50 items this often:
    assert binom.pmf(0, 50, 0.059) > 0.03
    assert interval(items([[50, 0], [0, 50]]), PLAIN, mix=[0.95, 0.05])[0] < 0.6
    # Likewise a miss rate of 2.9% among what the judge did not flag.
    assert binom.pmf(0, 100, 0.029) > 0.03
    assert interval(by_verdict([[100, 0], [0, 30]], [0.978 / 100, 0.022 / 30]), PLAIN)[0] < 0.6


def test_a_few_big_groups_are_weaker_evidence_than_even_ones():
    def low(sizes):
        group = np.repeat(np.arange(len(sizes)), sizes)
        return interval(Pairs(group % 2, group % 2, 2, group), PLAIN)[0]

    assert low([10] * 6 + [1] * 44) < low([2] * 50) - 0.15


@pytest.mark.parametrize("weights", [[3, 1], [5, 1], [20, 1]])
def test_one_more_light_error_never_raises_the_lower_bound(weights):
    tables = [[[200, alarms], [0, 60 - alarms]] for alarms in range(0, 12, 2)]
    lows = [interval(by_verdict(table, weights), PLAIN)[0] for table in tables]
    assert lows == sorted(lows, reverse=True)


@pytest.mark.parametrize("as_weights", [False, True])
def test_a_clean_sample_with_few_heavy_units_does_not_pass(as_weights):
    """A judge of κ 0.6 that errs only on units of 8 gives a sample like this 1 time in 22."""
    sizes, gold = np.where(np.arange(50) < 7, 8, 1), np.arange(50) % 2
    group = np.repeat(np.arange(50), sizes)
    grouped = Pairs(gold[group], gold[group], 2, group)
    pairs = Pairs(gold, gold, 2, weight=sizes) if as_weights else grouped
    assert 0.5 < interval(pairs, weight_matrix("none", 2))[0] < 0.6
