import numpy as np
import pytest
from scipy.stats import entropy as scipy_entropy

from kappaloop.stats.voting import NONE, entropy, tally

NOMINAL, ORDERED = False, True
CODES = {"a": 0, "b": 1, "c": 2, "d": 3}


@pytest.mark.parametrize(
    ("ordered", "votes", "weights", "expected"),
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
def test_votes_become_a_verdict_and_a_tie_none(ordered, votes, weights, expected):
    codes = np.array([[CODES.get(vote, NONE) for vote in votes]])
    found = tally(codes, np.array(weights), len(CODES), ordered=ordered)
    assert found.tolist() == [CODES.get(expected, NONE)]


def test_entropy_matches_scipy():
    votes = np.random.default_rng(0).integers(-1, 3, (200, 5))
    weights = np.array([3, 1, 1, 0.5, 0])
    expected = [scipy_entropy(np.bincount(row + 1, weights), base=2) for row in votes]
    assert entropy(votes, weights) == pytest.approx(expected)
