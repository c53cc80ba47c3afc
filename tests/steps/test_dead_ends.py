"""States that seem to have no way on have one, and the figures that are asked for suffice."""

import json
import random
import re

import pytest
from workbench import add_csv


def add_rare(bench, labels, folder="gold"):
    """New items with these labels. The judge is right on all of them."""
    gold = {f"r{bench.made + n:04}x": label for n, label in enumerate(labels)}
    bench.made += len(gold)
    (path := bench.root / folder).mkdir(parents=True, exist_ok=True)
    with (path / "items.jsonl").open("a") as file:
        file.writelines(json.dumps({"id": i, "text": f"secret {i}"}) + "\n" for i in gold)
    rated = [{"id": i, "dimension": bench.name, "label": v} for i, v in gold.items()]
    add_csv(path / "labels.csv", [row | {"rater": rater} for row in rated for rater in "ab"])
    said = [{"id": i, "label": v} for i, v in gold.items()]
    add_csv(bench.verdicts if folder == "gold" else path / "verdicts.csv", said)


def asked_for(text):
    return {int(n.replace(",", "")) for n in re.findall(r"([\d,]+) more labelled item", text)}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_the_number_of_labels_is_one_figure_and_suffices(bench, seed):
    bench.set("gate.threshold", 0.8)
    add_rare(bench, ["no"] * 14 + ["yes"] * 186)
    told = [bench.run("calibrate", code=0), bench.run("status")]
    (more,) = asked_for(" ".join(run.text for run in told))
    assert bench.json("status")["next"] == f"kappaloop sample POOL quality --size {more}"
    plan = bench.json("plan")
    assert {o["design"]: o["missing"]["items"] for o in plan["options"]}["random"] == more
    assert "Each month" not in bench.run("plan").text
    add_rare(bench, random.Random(seed).choices(["no", "yes"], [7, 93], k=more))
    assert bench.json("status")["next"] == "kappaloop confirm quality"
    size = bench.json("confirm", code=0)["certificate"]["sample_size"]
    assert f"Each month: {size} items" in bench.run("plan").text


def test_words_never_outrun_the_interval(frozen):
    assert "It can stand in for the raters" in frozen.run("status").text
    add_rare(frozen, ["no"] + ["yes"] * 29, folder="gold/samples/june")
    text = frozen.run("monitor", code=0).text
    assert re.search(r"κ 1.00 .* 0.0\d to 1.00: slight to almost perfect\. It passes, but", text)
    assert "stand in" not in text


def test_a_fix_without_an_edit_is_told_that_nothing_has_changed(bench):
    bench.add(120)
    bench.run("calibrate", code=0)
    for _ in ("holdout-confirm", "frozen"):
        text = bench.run("fix", "--why", "Nothing.", code=2).text
        assert "nothing has changed" in text and "not due" not in text
        bench.run("run", code=0)
