import pytest
from workbench import other, read_csv, write_csv


def anchor(bench, flipped=0, extra=()):
    """Label 20 calibration items again for the sample, the first `flipped` of them otherwise."""
    rows = [row for row in read_csv(bench.labels) if row["rater"] == "a"][:20]
    for row in rows[:flipped]:
        row["label"] = other(row["label"])
    more = [{"id": i, "dimension": "quality", "rater": "a", "label": v} for i, v in extra]
    write_csv(bench.root / "gold/samples/may/anchors.csv", rows + more)


def fail(bench):
    bench.run("monitor", "may", code=1)
    return bench.json("attribute", "--show")["drift"]


def moved(drift):
    return [drift[name]["moved"] for name in ("mix", "judge", "raters")]


def test_the_judge_moved_and_anchors_clear_the_raters(frozen):
    frozen.add(60, 24, sample="may")
    drift = fail(frozen)
    assert moved(drift) == [False, True, None]
    assert "unless the raters moved" in drift["summary"]
    anchor(frozen, flipped=1)
    assert moved(frozen.json("attribute", code=0)["drift"]) == [False, True, False]
    assert "The judge moved" in frozen.run("attribute", "--show").text


def test_the_raters_moved(frozen, assert_unseen):
    frozen.add(60, 24, sample="may")
    extra = [("i0100x", "yes"), ("i0101x", "nonsense"), ("i0030x", ""), ("stranger", "no")]
    anchor(frozen, flipped=8, extra=extra)
    drift = fail(frozen)
    assert moved(drift) == [False, None, True]
    assert drift["anchors"] == {
        "n": 20,
        "changed": [f"i{n:04}x" for n in range(8)],
        "kappa": pytest.approx(0.2),
        "unlabelled": 1,
        "held_out": 2,
        "unknown": 1,
    }
    data, printed = frozen.run("attribute", "--show", "--json"), frozen.run("attribute", "--all")
    assert "Start with the raters" in printed.text
    assert_unseen(frozen, data, printed)


def test_the_mix_moved(bench):
    bench.add(60, 4, split="calibration")
    bench.add(200, 12, split="holdout")
    bench.run("run", code=0)
    ids, folder = bench.add(380, sample="may"), bench.root / "gold/samples/may"
    kept = ids[1::2] + ids[:12:2]
    bench.write_items([i for i in bench.items(folder) if i["id"] in kept], folder)
    for file in ("labels.csv", "verdicts.csv"):
        write_csv(folder / file, [row for row in read_csv(folder / file) if row["id"] in kept])
    bench.flip(folder / "verdicts.csv", *kept[:12])
    drift = fail(bench)
    assert moved(drift) == [True, False, None]
    assert drift["summary"].startswith("The label mix moved")


def test_faulty_anchors_do_not_put_off_a_demotion(frozen):
    frozen.add(60, 24, sample="may")
    anchor(frozen, extra=[("i0030x", "perhaps")])
    raters = fail(frozen)["raters"]
    assert raters["moved"] is None
    assert "anchors.csv, line 22: 'perhaps' is not on the scale" in raters["evidence"]
