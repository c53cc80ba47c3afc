import krippendorff
import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from stats.tables import PLAIN, noisy

from kappaloop import KappaloopError
from kappaloop.stats.agreement import (
    ac1,
    agreement,
    alpha,
    confusion,
    kappa,
    pabak,
    per_label,
    rescale,
    weight_matrix,
)

FOUR_LEVELS = [[10, 2, 0, 0], [1, 10, 2, 0], [0, 2, 10, 1], [0, 0, 2, 10]]


@pytest.mark.parametrize(
    ("table", "weights", "value"),
    [
        ([[18, 0], [2, 0]], "none", 0),
        ([[17, 1], [0, 2]], "none", 0.7727),
        ([[18, 0], [0, 2]], "none", 1),
        ([[10, 0], [0, 10]], "none", 1),
        ([[36, 14], [14, 36]], "none", 0.44),
        ([[94, 1], [3, 2]], "none", 0.4805),
        ([[70, 10], [0, 20]], "none", 0.7368),
        ([[45, 5], [5, 45]], "none", 0.8),
        ([[85, 5], [2, 8]], "none", 0.6569),
        ([[0, 10], [10, 0]], "none", -1),
        ([[20, 0], [0, 0]], "none", None),
        ([[0, 0], [0, 0]], "none", None),
        ([[20, 2, 1], [2, 15, 1], [0, 1, 8]], "none", 0.7785),
        (FOUR_LEVELS, "quadratic", 0.9145),
        (FOUR_LEVELS, "linear", 0.8345),
        (FOUR_LEVELS, "none", 0.7329),
        ([[240 * 5, 14], [2 * 5, 66]], "none", 0.8363),
    ],
)
def test_known_kappas(table, weights, value):
    assert kappa(table, weight_matrix(weights, len(table))) == approx(value, abs=5e-5)


def test_raw_and_chance_agreement():
    assert agreement([[36, 14], [14, 36]], PLAIN) == (0.72, 0.5)
    assert agreement([[70, 10], [0, 20]], PLAIN) == (0.9, 0.62)
    assert agreement([[94, 1], [3, 2]], PLAIN)[0] == 0.96
    assert agreement([[18, 0], [2, 0]], PLAIN)[0] == 0.9
    assert agreement(FOUR_LEVELS, weight_matrix("linear", 4))[0] == approx(1 - 10 / 3 / 50)


@pytest.mark.parametrize("size", range(1, 30, 4))
def test_a_figure_exactly_at_its_threshold_meets_it(size):
    table = np.array([[4, 1], [1, 4]]) * size
    assert kappa(table, PLAIN) == 0.6
    assert agreement(table, PLAIN)[0] == 0.8


def test_mix_rescales_rows():
    table = rescale([[45, 5], [5, 45]], [0.95, 0.05])
    assert table.sum(axis=1) == approx([95, 5])
    assert kappa(table, PLAIN) == approx(0.4318, abs=5e-5)


def test_mix_needs_every_label_that_it_gives_a_share():
    table, w = [[9, 1, 0], [1, 9, 0], [0, 0, 0]], weight_matrix("none", 3)
    assert kappa(rescale(table, [0.5, 0.4, 0.1]), w) is None
    assert kappa(rescale(table, [0.5, 0.5, 0]), w) == 0.8


def test_cost_matrix_has_gold_in_rows():
    w = weight_matrix([[0, 1], [4, 0]], 2)
    assert w.tolist() == [[0, 0.25], [1, 0]]
    assert kappa([[50, 0], [10, 40]], w) == approx(1 - 0.1 / (0.25 * 0.5 * 0.4 + 0.5 * 0.6))


@pytest.mark.parametrize(
    "weights",
    ["cubic", [[0, 1]], [[0, 1], [1]], [[1, 1], [1, 0]], [[0, -1], [1, 0]], [[0, 0], [0, 0]]],
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(KappaloopError):
        weight_matrix(weights, 2)


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_kappa_matches_scikit_learn(weights):
    rng = np.random.default_rng(0)
    for run in range(40):
        k, n = rng.integers(2, 8), rng.integers(20, 200)
        gold, judge = noisy(rng, n, k, rng.random())
        weight = rng.lognormal(size=n) if run % 2 else None
        scheme = None if weights == "none" else weights
        peer = cohen_kappa_score(gold, judge, labels=range(k), weights=scheme, sample_weight=weight)
        assert kappa(confusion(gold, judge, k, weight), weight_matrix(weights, k)) == approx(peer)


def test_per_label_matches_scikit_learn():
    gold, judge = noisy(np.random.default_rng(0), 200, 4)
    precision, recall, *_ = precision_recall_fscore_support(gold, judge)
    rest = [cohen_kappa_score(gold == label, judge == label) for label in range(4)]
    expected = np.transpose([precision, recall, rest])
    assert np.array(per_label(confusion(gold, judge, 4))) == approx(expected)


def test_per_label_figures_are_undefined_for_unused_labels():
    assert per_label([[18, 0, 0], [2, 0, 0], [0, 0, 0]])[1:] == [(None, 0, 0), (None, None, None)]


def test_prevalence_free_coefficients():
    assert pabak([[94, 1], [3, 2]], PLAIN) == 0.92
    chance = 2 * 0.96 * 0.04
    assert ac1([[94, 1], [3, 2]], PLAIN) == approx((0.96 - chance) / (1 - chance))
    assert ac1(np.zeros((2, 2)), PLAIN) is pabak(np.zeros((2, 2)), PLAIN) is None
    # With even margins there is no prevalence to correct for.
    even, w = [[8, 1, 1], [1, 8, 1], [1, 1, 8]], weight_matrix("quadratic", 3)
    assert [ac1(even, w), pabak(even, w)] == approx([kappa(even, w)] * 2)


@pytest.mark.parametrize(("weights", "value"), [("none", 0.743), ("quadratic", 0.849)])
def test_krippendorffs_published_example(weights, value):
    raters = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    counts = [[unit.count(label) for label in "12345"] for unit in zip(*raters, strict=True)]
    assert alpha(counts, weight_matrix(weights, 5)) == approx(value, abs=5e-4)


@pytest.mark.parametrize(
    ("weights", "level"),
    [("none", "nominal"), ("quadratic", "interval"), ("linear", lambda a, b, **_: abs(a - b))],
)
def test_alpha_matches_krippendorff(weights, level):
    rng = np.random.default_rng(0)
    for _ in range(30):
        k = rng.integers(2, 7)
        counts = rng.multinomial(rng.integers(0, 6, 40), rng.dirichlet(np.ones(k), 40))
        peer = krippendorff.alpha(value_counts=counts, level_of_measurement=level)
        assert alpha(counts, weight_matrix(weights, k)) == approx(peer)


@pytest.mark.parametrize("counts", [[], [[1, 0], [0, 1]], [[3, 0], [2, 0], [0, 1]]])
def test_alpha_is_undefined_without_two_labels_on_shared_units(counts):
    assert alpha(counts, PLAIN) is None
