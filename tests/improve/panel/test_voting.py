"""The weights of a panel whose members are simulated."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from workbench import Bench, read_csv, write_csv


def seat(bench, ids, votes, vote):
    """`votes` has a row for each item and a column for each member."""
    files = [f"gold/verdicts/m{n}.csv" for n in range(len(votes[0]))]
    members = [{"model": f"m{n}", "verdicts": file} for n, file in enumerate(files)]
    bench.set("judge", {"prompt": "configs/prompts/quality.md", "vote": vote, "members": members})
    for file, labels in zip(files, zip(*votes, strict=True), strict=True):
        rows = [{"id": id_, "label": label} for id_, label in zip(ids, labels, strict=True)]
        write_csv(bench.root / file, rows)


def simulate(root, accuracies, calibration, seed, holdout=0):
    """Members that err independently. Returns the workspace, gold and the votes, as 0 and 1."""
    bench, rng = Bench(root), np.random.default_rng(seed)
    ids = bench.add(calibration, split="calibration") + bench.add(holdout, split="holdout")
    gold = np.arange(len(ids)) % 2
    votes = np.array([np.where(rng.random(len(ids)) < p, gold, 1 - gold) for p in accuracies]).T
    seat(bench, ids, np.array(["no", "yes"])[votes].tolist(), "weighted")
    return bench, gold, votes


@pytest.mark.slow
def test_independent_equals_are_worth_more_than_any_one_of_them(tmp_path):
    bench, _, _ = simulate(tmp_path, [0.8] * 5, 300, seed=1, holdout=3000)
    measured = bench.json("run", code=0)["measurement"]
    assert measured["n"] == 3000 and measured["kappa"] > 0.8  # One: 0.6


@pytest.mark.slow
def test_the_best_of_many_guessers_is_not_credited_with_its_luck(tmp_path):
    fitted, unseen = [], []
    for seed in range(12):
        bench, gold, votes = simulate(tmp_path / str(seed), [0.5] * 15, 60, seed)
        status = bench.json("calibrate", code=1)
        weights = [member["weight"] for member in status["panel"]["members"]]
        fitted.append(cohen_kappa_score(gold, np.average(votes, 1, weights) > 0.5))
        unseen.append(status["measurement"]["kappa"])
    assert np.mean(fitted) > 0.2
    assert np.mean(unseen) < 0.08


def test_weights_do_not_depend_on_the_order_of_rows(tmp_path):
    first, second = (simulate(tmp_path / name, [0.9, 0.7, 0.8], 80, seed=3)[0] for name in "ab")
    second.write_items(second.items()[::-1])
    for path in second.root.glob("gold/**/*.csv"):
        write_csv(path, read_csv(path)[::-1])
    one, other = first.json("calibrate"), second.json("calibrate")
    assert (one["panel"], one["measurement"]) == (other["panel"], other["measurement"])


def test_a_tie_at_the_cut_is_shared(bench):
    """The top fifth has room for the three-way splits, and for a quarter of the 2-to-1 ones."""
    right = ["yes", "no", ""], *[[0, 0, 1]] * 2, *[[1, 1, 0]] * 2, *[[1, 1, 1]] * 5
    ids = bench.add(40, split="calibration")
    votes = [
        [v if isinstance(v, str) else ["no", "yes"][v == n % 2] for v in right[n // 4]]
        for n in range(40)
    ]
    seat(bench, ids, votes, "majority")
    bench.run("calibrate", code=1)
    assert bench.json("panel", code=0)["errors_in_most_disputed"] == pytest.approx(0.5)
