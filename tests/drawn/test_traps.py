"""Pools that would flatter a judge, or leave it no chance."""

import re
import shutil

import pytest
from drawn_bench import DrawnBench
from workbench import read_csv, write_csv

slow = pytest.mark.slow


def refusal(bench, **pool):
    entries = len(bench.trail())
    text = bench.run(*bench.pool(**pool), code=2).text
    assert len(bench.trail()) == entries
    return text


def size_named(text):
    return int(re.search(r"A pool of ([\d,]+) items", text)[1].replace(",", ""))


def test_a_small_pool_is_refused_and_copies_of_gold_are_no_part_of_it(ready):
    assert "499 unused items" in refusal(ready, size=499)
    copies = {"fields": lambda n: {"text": f" SECRET-{n:04}x"} if n < 60 else {}}
    assert "Give a pool of 560 items" in refusal(ready, size=550, **copies)


def test_a_rare_verdict_must_last_and_keeps_its_weight(ready):
    text = refusal(ready, size=500, rare=0.05)
    assert "only 25 of its 500 judged items have the verdict 'no'" in text
    ready.open(size=size_named(text), rare=0.05)
    weights = {ready.said[item["id"]]: item["weight"] for item in ready.items(ready.folder)}
    chances = ready.draw["chances"]
    assert chances[0] > 2 * 0.05
    assert weights["no"] == pytest.approx(0.05 / chances[0], rel=0.01)
    assert weights["yes"] == pytest.approx(0.95 / chances[1], rel=0.01)


@slow
def test_recall_is_weighted_and_waits_for_20_groups(fresh):
    fresh.calibrated(1, gate__min_recall={"no": 0.8})
    fresh.open(size=3000, rare=0.05, errs=lambda n: n >= 150 and n % 45 == 0)
    found = fresh.finish()["measurement"]
    (caught, missed), _ = found["confusion"]
    conditions = {own["key"]: own for own in found["conditions"]}
    assert caught + missed >= 20
    weights = {fresh.said[item["id"]]: item["weight"] for item in fresh.items(fresh.folder)}
    weighted = caught * weights["no"] / (caught * weights["no"] + missed * weights["yes"])
    assert conditions["recall"]["value"] == pytest.approx(weighted)
    assert weighted < caught / (caught + missed) - 0.05
    assert fresh.verified()


@slow
def test_a_look_waits_for_a_small_slice_and_fails_on_it(fresh):
    fresh.calibrated(1, fields={"kind": "usual"}, slices=["kind"], gate__slice_threshold=0.6)
    kind = {"fields": lambda n: {"kind": "odd" if n % 20 < 3 else "usual"}}
    fresh.open(errs=lambda n: n % 20 == 0, **kind)
    found = fresh.finish()["measurement"]
    conditions = {(own["key"], own["subject"]): own for own in found["conditions"]}
    assert conditions["lower_bound", ""]["passed"]
    assert conditions["groups_with", "kind=odd"]["value"] >= 20
    assert not conditions["slice_kappa", "kind=odd"]["passed"]
    assert not found["passed"]


@pytest.fixture
def grouped(fresh):
    fresh.truth, fresh.said = {}, {}
    fresh.add(60, 3, split="calibration")
    fresh.write_items([{**item, "user": item["id"]} for item in fresh.items()])
    fresh.set("group", "user")
    fresh.run("calibrate", code=0)
    return fresh


@slow
def test_heavy_groups_cap_the_draw(grouped):
    heavy = {"fields": lambda n: {"user": n % 25 if n % 2 else f"alone{n}"}}
    assert "share a group" in refusal(grouped, size=1000, **heavy)
    within = {"fields": lambda n: {"user": n // 20 if n < 100 else f"alone{n}"}}
    assert "share a group" in refusal(grouped, size=2000, rare=0.05, **within)
    assert "no item has the field 'user'" in refusal(grouped)
    grouped.open(size=2000, fields=lambda n: {"user": n // 4})
    assert len(grouped.draw["order"]) <= 2000**2 / (4 * 500 * 4 * 3)


@slow
def test_a_pool_whose_big_groups_an_earlier_look_took_is_refused(grouped):
    groups = {"size": 2000, "fields": lambda n: {"user": n // 5}}
    grouped.open(**groups)
    grouped.run("confirm", "--abandon", code=0)
    assert "too few big groups" in refusal(grouped, **groups)


@slow
def test_unanswered_items_cost_the_most(ready):
    command = ready.pool(1000)
    rows = read_csv(ready.root / "pool.csv")
    blanked = [row | {"label": ""} if n % 4 == 0 else row for n, row in enumerate(rows)]
    write_csv(ready.root / "pool.csv", blanked)
    ready.run(*command, code=2)
    ready.set("gate.max_labels", 500)
    ready.run("recalibrate", code=0)
    assert "0% chance" in ready.run(*command, code=2).text
    ready.run(*command, "--anyway", code=1)
    assert ready.finish()["look"]["status"] == "failed"


@slow
def test_what_a_drawn_look_cannot_use_is_refused(ready):
    command = ready.pool()
    assert "--verdicts FILE" in ready.run(*command[:3], code=2).text
    assert "no open look" in ready.run("confirm", "--abandon", code=2).text
    write_csv(ready.root / "pool.csv", read_csv(ready.root / "pool.csv")[3:])
    assert "no verdict for 3 items" in ready.run(*command, code=2).text
    assert "every item" in refusal(ready, rare=0)
    assert "`weight` differs" in refusal(ready, fields=lambda n: {"weight": 1 + n % 2})
    ready.set("gate.mix", {"no": 0.4, "yes": 0.6})
    ready.run("recalibrate", code=0)
    assert "its mix of labels from the pool" in refusal(ready)


@slow
def test_another_version_s_verdicts_on_the_pool_are_refused(opened):
    opened.edit_prompt()
    opened.rejudge(wrong=["i0007x"])
    opened.run("recalibrate", code=0)
    command = opened.pool()
    assert "another version" in opened.run(*command, code=2).text
    opened.run(*command, "--same-verdicts", code=1)
    assert any("vouched" in waiver for waiver in opened.finish()["waivers"])


def test_an_imported_label_stands_at_its_worse_value_before_it_is_counted(opened):
    wrong = opened.drawn()[:20]
    opened.label(wrong=wrong)
    opened.look_labels.rename(opened.root / "sheet.csv")
    opened.run("import", opened.root / "sheet.csv", code=0)
    opened.flip(opened.look_labels, *wrong)
    assert opened.json("confirm", code=1)["look"]["status"] == "failed" and opened.verified()


def test_a_recorded_judge_keeps_the_verdicts_that_it_gave_on_a_pool(opened):
    opened.run("confirm", "--abandon")
    opened.flip(opened.root / "pool.csv", *list(opened.said)[::5])
    refusal = opened.run("confirm", "--pool", "pool.jsonl", "--verdicts", "pool.csv", code=2)
    assert "its verdicts on them have changed" in refusal.text


def with_slips(bench):
    """The end of a look whose one rater slips on every 12th item."""
    while bench.look["status"] == "open":
        bench.label(wrong=bench.drawn()[::12])
        bench.run("confirm")
    return bench.look


@slow
def test_one_rater_who_slips_costs_items_and_lifts_no_judge(opened, tmp_path):
    root, opened.root = opened.root, shutil.copytree(opened.root, tmp_path / "careful")
    careful, opened.root = opened.finish()["look"], root
    dearer = with_slips(opened)
    assert careful["status"] == dearer["status"] == "passed"
    assert careful["labelled"] == 50 < dearer["labelled"]

    weak = DrawnBench(tmp_path / "weak").calibrated()
    weak.open(size=1000, wrong=0.22)  # κ 0.56
    assert with_slips(weak)["status"] == "failed"
