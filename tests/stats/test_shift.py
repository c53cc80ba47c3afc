import numpy as np

from kappaloop.stats.shift import errors_p, mix_p


def test_an_unchanged_judge_and_mix_are_seldom_blamed():
    rng, cells, w = np.random.default_rng(0), [0.27, 0.03, 0.07, 0.63], 1 - np.eye(2)
    runs = [[rng.multinomial(n, cells).reshape(2, 2) * 1.0 for n in (150, 60)] for _ in range(300)]
    assert np.mean([errors_p(old, new, w) < 0.05 for old, new in runs]) <= 0.08
    assert np.mean([mix_p(old, new) < 0.05 for old, new in runs]) <= 0.08
