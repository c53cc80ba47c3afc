"""Gates on errors that an overall κ hides."""

import pytest


def failed(found):
    return [c["name"] for c in found["measurement"]["conditions"] if not c["passed"]]


@pytest.mark.parametrize(("needs", "code"), [(0.8, 0), (0.81, 1)])
def test_min_recall_in_calibration(bench, needs, code):
    bench.rejudge(bench.add(100, split="calibration")[1:20:2])
    bench.set("gate.min_recall", {"yes": needs})
    assert failed(bench.json("calibrate", code=code)) == ["recall of yes"] * code


def test_min_recall_on_the_holdout(bench):
    bench.add(60, split="calibration")
    bench.rejudge(bench.add(200, split="holdout")[1:24:2])
    bench.set("gate.min_recall", {"yes": 0.9})
    bench.run("calibrate", code=0)
    assert failed(bench.json("confirm", code=1)) == ["recall of yes"]
    assert bench.json("attribute")["causes"] == []


@pytest.mark.parametrize("side", ["calibration", "holdout"])
def test_slice_threshold(bench, side):
    bench.set("slices", ["topic"])
    bench.set("gate.slice_threshold", 0.5)
    for own in ("calibration", "holdout"):
        bench.add(170, split=own, topic="sport")
        bench.add(24, 10 * (own == side), split=own, topic="tax")
        bench.add(6, 4, split=own, topic="thin")
    found = bench.json("run", code=1)
    assert found["measurement"]["side"] == side
    assert found["measurement"]["kappa"] > 0.8
    assert failed(found) == ["κ in topic=tax"]


@pytest.mark.parametrize(
    ("start", "kappa", "code"), [(0, 1 - 0.15 / 2.075, 0), (1, 1 - 1.5 / 3.425, 1)]
)
def test_a_cost_matrix_tells_the_two_confusions_apart(bench, start, kappa, code):
    # 15 errors in 100 items, all one way. To miss a yes costs ten times as much.
    bench.rejudge(bench.add(100, split="calibration")[start:30:2])
    bench.set("weights", [[0, 1], [10, 0]])
    assert bench.json("calibrate", code=code)["measurement"]["kappa"] == pytest.approx(kappa)
    found = bench.json("attribute", "--show")
    assert found["breakdown"]["kappa"] == pytest.approx(kappa)
    assert found["clusters"][0]["cause"] == "role"
