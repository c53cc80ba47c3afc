"""Oversampling never flatters the judge."""

from collections import Counter

import numpy as np
import pytest
from pools import label, make_pool
from sklearn.metrics import cohen_kappa_score
from workbench import read_csv, write_csv

# The judge is right on what it flags, and overlooks more than it finds.
CELLS = {("yes", "yes"): 9_100, ("no", "yes"): 500, ("no", "no"): 380, ("yes", "no"): 20}
FLAGGED = ("--verdict-field", "said", "--oversample", "no", "--share", 0.4)


def flagged_share(bench, items):
    said = {row["id"]: row["label"] for row in read_csv(bench.verdicts)}
    weights = [item["weight"] for item in items]
    return np.average([said[item["id"]] == "no" for item in items], weights=weights)


@pytest.mark.slow
def test_weighted_gold_measures_the_pools_kappa_where_the_bare_counts_would_certify(
    bench, tmp_path
):
    truth = make_pool(tmp_path / "pool.jsonl", CELLS)
    true = cohen_kappa_score(*zip(*CELLS, strict=True), sample_weight=list(CELLS.values()))
    assert true == pytest.approx(0.57, abs=0.005)
    bench.set("gate.holdout_share", 1)
    bench.run("sample", tmp_path / "pool.jsonl", "--size", 900, *FLAGGED, code=0)
    label(bench, truth)
    weighted = bench.json("run", code=1)["measurement"]
    assert weighted["side"] == "holdout"
    assert weighted["interval"][0] < true < weighted["interval"][1]
    assert weighted["kappa"] == pytest.approx(true, abs=0.08)

    bare = type(bench)(tmp_path / "bare")
    bare.set("gate.holdout_share", 1)
    write_csv(bare.labels, read_csv(bench.labels))
    write_csv(bare.verdicts, read_csv(bench.verdicts))
    bare.write_items([{**item, "weight": 1} for item in bench.items()])
    assert bare.json("run", code=0)["measurement"]["interval"][0] > 0.8


def test_the_split_gives_each_side_half_of_every_label_at_every_weight(bench, tmp_path):
    cells = {("yes", "yes"): 1_700, ("no", "yes"): 200, ("no", "no"): 60, ("yes", "no"): 40}
    truth = make_pool(tmp_path / "pool.jsonl", cells)
    bench.run("sample", tmp_path / "pool.jsonl", "--size", 240, *FLAGGED, code=0)
    label(bench, truth)
    bench.run("split", code=0)
    held, excess = set(bench.side("holdout")), Counter()
    for item in bench.items():
        excess[truth[item["id"]], item["weight"]] += 1 if item["id"] in held else -1
    assert len(excess) == 4
    assert set(excess.values()) <= {-1, 0, 1}


def test_each_of_several_draws_is_a_miniature_of_the_whole_pool(bench, tmp_path):
    pool = tmp_path / "pool.jsonl"
    make_pool(pool, {("yes", "yes"): 3_200, ("no", "no"): 800})
    bench.run("sample", pool, "--size", 200, *FLAGGED, code=0)
    first = bench.items()
    bench.run("sample", pool, "--size", 200, *FLAGGED[:2], code=0)
    bench.run("sample", pool, "--size", 100, *FLAGGED[:-1], 0.7, code=0)
    items = bench.items()
    assert items[:200] == first
    assert flagged_share(bench, first) == pytest.approx(0.2, abs=1e-5)
    assert flagged_share(bench, items[200:400]) == pytest.approx(0.2, abs=0.07)
    assert flagged_share(bench, items[400:]) == pytest.approx(0.2, abs=1e-5)
    assert sum(item["weight"] for item in items) == pytest.approx(500, rel=1e-5)


def test_used_items_may_lack_a_verdict_and_still_count_in_the_pool(bench, tmp_path):
    pool, said = tmp_path / "pool.jsonl", tmp_path / "said.csv"
    truth = make_pool(pool, {("yes", "yes"): 900, ("no", "no"): 100})
    bench.run("sample", pool, "--size", 200, *FLAGGED, code=0)
    held = {item["id"] for item in sorted(bench.items(), key=lambda item: item["weight"])[::2]}
    write_csv(said, [{"id": id_, "label": v} for id_, v in truth.items() if id_ not in held])
    bench.run("sample", pool, "--size", 40, "--verdicts", said, *FLAGGED[2:], code=0)
    assert flagged_share(bench, bench.items()[200:]) == pytest.approx(0.1, abs=1e-5)


def test_new_items_take_the_scale_of_the_weights_that_are_there(bench, tmp_path):
    make_pool(tmp_path / "pool.jsonl", {("yes", "yes"): 4}, weight=lambda n: 1 + 2 * (n % 2))
    bench.add(10, weight=50)
    bench.run("sample", tmp_path / "pool.jsonl", "--size", 4, code=0)
    found = {item["id"]: item["weight"] for item in bench.items()[10:]}
    assert found == {"p0": 25, "p1": 75, "p2": 25, "p3": 75}


@pytest.mark.parametrize("seed", range(5))
def test_two_big_groups_go_one_to_each_side(bench, seed):
    bench.set("group", "thread")
    big = [bench.add(20, thread=f"{name}{seed}")[0] for name in "ab"]
    bench.add(120)
    bench.write_items([{"thread": item["id"] + str(seed), **item} for item in bench.items()])
    bench.run("split", code=0)
    assert len(set(big) & set(bench.side("holdout"))) == 1
