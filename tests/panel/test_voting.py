import numpy as np
import pytest
from scipy.stats import entropy as scipy_entropy
from sklearn.metrics import cohen_kappa_score

from kappaloop.improve.panel.similar import most_similar
from kappaloop.loop.panel import decide, fit_weights, share_in_top
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import Row
from kappaloop.stats.voting import entropy

NOMINAL = Policy(labels=["a", "b", "c", "d"])
ORDERED = Policy(labels=["a", "b", "c", "d"], weights="quadratic")
BINARY = Policy(labels=["0", "1"])


@pytest.mark.parametrize(
    ("policy", "votes", "weights", "expected"),
    [
        (NOMINAL, "aab", [1, 1, 1], "a"),
        (NOMINAL, "aab", [1, 1, 3], "b"),
        (NOMINAL, "abd", [1, 1, 1], ""),
        (NOMINAL, "aab", [0.1, 0.2, 0.3], ""),
        (NOMINAL, "--b", [1, 1, 1], "b"),
        (NOMINAL, "---", [1, 1, 1], ""),
        (NOMINAL, "-ab", [1, 0, 0], ""),
        (ORDERED, "abd", [1, 1, 1], "b"),
        (ORDERED, "abd", [1, 1, 3], "d"),
        (ORDERED, "a-d", [1, 1, 1], ""),
        (ORDERED, "---", [1, 1, 1], ""),
    ],
)
def test_votes_become_a_verdict_and_a_tie_none(policy, votes, weights, expected):
    assert decide(policy, [[v.strip("-") for v in votes]], weights) == [expected]


def test_entropy_matches_scipy():
    votes = np.random.default_rng(0).integers(-1, 3, (200, 5))
    weights = np.array([3, 1, 1, 0.5, 0])
    expected = [scipy_entropy(np.bincount(row + 1, weights), base=2) for row in votes]
    assert entropy(votes, weights) == pytest.approx(expected)


def simulate(accuracies, n, seed):
    rng = np.random.default_rng(seed)
    gold = rng.integers(0, 2, n)
    votes = np.array([np.where(rng.random(n) < p, gold, 1 - gold) for p in accuracies]).T
    return [
        Row(f"i{i}", {"r": str(g)}, votes=tuple(map(str, own)))
        for i, (g, own) in enumerate(zip(gold, votes, strict=True))
    ]


def kappa(rows, verdicts):
    given = [v or str(1 - int(row.gold)) for row, v in zip(rows, verdicts, strict=True)]
    return cohen_kappa_score([row.gold for row in rows], given)


def test_independent_equals_are_worth_more_than_any_one_of_them():
    weights, _ = fit_weights(BINARY, simulate([0.8] * 5, 300, 1))
    fresh = simulate([0.8] * 5, 3000, 2)
    assert kappa(fresh, decide(BINARY, [row.votes for row in fresh], weights)) > 0.8  # One: 0.6


def test_the_best_of_many_guessers_is_not_credited_with_its_luck():
    fitted, unseen = [], []
    for seed in range(12):
        rows = simulate([0.5] * 15, 60, seed)
        weights, verdicts = fit_weights(BINARY, rows)
        fitted.append(kappa(rows, decide(BINARY, [row.votes for row in rows], weights)))
        unseen.append(kappa(rows, [verdicts[row.id] for row in rows]))
    assert np.mean(fitted) > 0.2
    assert np.mean(unseen) < 0.08


def test_weights_do_not_depend_on_the_order_of_rows():
    rows = simulate([0.9, 0.7, 0.8], 80, 3)
    assert fit_weights(BINARY, rows) == fit_weights(BINARY, rows[::-1])


def test_a_tie_at_the_cut_is_shared():
    wrong = [True, True, False, False, True] + [False] * 5
    assert share_in_top([2, 1, 1, 1, 1, 0, 0, 0, 0, 0], wrong, 0.2) == 0.5


def test_similar_texts_share_rare_words_in_any_script():
    texts = {
        "a": "the refund is late",
        "b": "the sky is blue",
        "c": "退款迟了",
        "d": "the cat is in",
    }
    texts |= {f"x{n}": f"the {word} is" for n, word in enumerate(["one", "two", "six", "ten"])}
    assert most_similar("the REFUND is due", texts, 1) == ["a"]
    assert most_similar("退款", texts, 5) == ["c"]
    assert most_similar("nothing known", texts, 5) == []
