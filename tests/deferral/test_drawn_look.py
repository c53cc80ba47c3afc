"""A drawn look of a judge that defers draws only what it keeps, and states the pool's coverage."""

import pytest
from drawn_bench import DrawnBench
from unsure import answer, labelled, scored
from workbench import write_csv


def opened(tmp_path, how, unsure, **config):
    """The first `unsure` in ten of the pool's verdicts are unsure, and only they are wrong."""
    bench = DrawnBench(tmp_path)
    bench.truth, bench.said = {}, {}
    bench.add(100, split="calibration")
    answer(bench, how)
    for key, value in (config | {"gate.min_coverage": 0.4}).items():
        bench.set(key, value)
    bench.run("calibrate", code=0)
    arguments = bench.pool(1000, errs=lambda n: n % 10 < unsure)
    rows = []
    for n, (id_, label) in enumerate(bench.said.items()):
        away = 0.01 if n % 10 < unsure else 0.49
        score = 0.5 + (away if label == "yes" else -away)
        own = {"score": score} if config else {"label": label, "confidence": 0.49 + away}
        rows.append({"id": id_, **own})
    write_csv(bench.root / "pool.csv", rows)
    return bench, arguments


@pytest.mark.slow
@pytest.mark.parametrize(("how", "config"), [(labelled, {}), (scored, {"judge.score": [0, 1]})])
def test_it_is_certified_for_the_share_of_the_pool_that_it_keeps(tmp_path, how, config):
    bench, arguments = opened(tmp_path, how, 3, **config)
    bench.run(*arguments, code=1)
    found = bench.finish()
    assert (found["measurement"]["kappa"], found["measurement"]["coverage"]) == (1, 0.7)
    assert "may decide about 70% of items" in bench.run("check", code=0).text
    assert bench.verified()


@pytest.mark.slow
def test_a_pool_that_the_judge_keeps_too_little_of_is_refused(tmp_path):
    bench, arguments = opened(tmp_path, labelled, 7)
    assert "keeps 30.0% of the pool" in bench.run(*arguments, code=2).text
