"""Scores become labels by cuts that calibration fits and the freeze keeps."""

import pytest
from unsure import answer, gold, number, prepare, scored
from workbench import read_csv, write_csv


def lenient(id_):
    """It tells the labels apart perfectly, but around 80 and not around 50."""
    return {"score": (85 if gold(id_) == "yes" else 65) + number(id_) % 11}


def test_the_cut_is_fitted_frozen_and_shown(bench):
    prepare(bench, lenient, judge__score=[0, 100]).run("run", code=0)
    status = bench.json("status")
    assert status["certificate"]["fitted"]["cuts"] == [80]
    assert status["measurement"]["confusion"] == [[60, 0], [0, 60]]
    assert "coverage" not in status["measurement"]
    bench.run("audit", "verify", code=0)

    # A sample meets the frozen cut, however well another would serve it.
    bench.add(40, sample="march")
    answer(bench, lambda id_: {"score": lenient(id_)["score"] - 25}, "march")
    assert bench.json("monitor", "march", code=1)["measurement"]["confusion"] == [[20, 0], [20, 0]]


@pytest.mark.slow
def test_an_edit_to_a_score_or_a_cut_voids_the_certificate(bench):
    prepare(bench, lenient, judge__score=[0, 100], judge__cuts=[78]).run("run", code=0)
    assert bench.json("status")["certificate"]["fitted"]["cuts"] == [78]
    bench.set("judge.cuts", [79])
    assert bench.json("check", code=1)["changed"] == ["policy"]
    bench.set("judge.cuts", [78])
    answer(bench, lambda id_: {"score": lenient(id_)["score"] + (id_ == "i0150x")})
    assert bench.json("check", code=1)["changed"] == ["verdicts"]


def test_calibration_is_cross_validated(bench):
    """The one yes that scores low would move a cut that had seen it."""
    odd = {"i0001x": {"score": 76}}
    prepare(bench, lambda id_: odd.get(id_) or lenient(id_), judge__score=[0, 100])
    found = bench.json("calibrate", code=0)
    assert 75 < found["fitting"]["fitted"]["cuts"][0] <= 76
    assert found["measurement"]["confusion"] == [[50, 0], [1, 49]]


@pytest.mark.slow
def test_a_score_outside_its_range_is_unanswered_and_never_deferred(bench):
    odd = {"i0005x": 1.01, "i0007x": "high", "i0009x": "", "i0015x": "nan"}
    prepare(bench, judge__score=[0, 1], gate__min_coverage=0.3)
    answer(bench, lambda id_: {"score": odd[id_]} if id_ in odd else scored(id_))
    assert bench.json("calibrate")["measurement"]["unanswered"] == 4


def test_scores_are_read_as_a_spreadsheet_saves_them(bench):
    prepare(bench, scored, judge__score=[0, 1])
    clean = bench.json("calibrate")["measurement"]
    rows = [f"{row['id']};{row['score'].replace('.', ',')}" for row in read_csv(bench.verdicts)]
    bench.verdicts.write_text("\n".join(["ID;Score", *rows]))
    assert (found := bench.json("status"))["measurement"] == clean
    assert not found["changed"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"judge__score": [1, 0]}, "the lowest score and then the highest"),
        ({"judge__cuts": [0.5]}, "`cuts` needs `score"),
        ({"judge__score": [0, 1], "judge__cuts": [0.2, 0.6]}, "1 in all"),
        ({"judge__unsure": "maybe"}, "needs `min_coverage`"),
        ({"judge__unsure": "Yes", "gate__min_coverage": 0.5}, "which is a label"),
        ({"judge__score": [5, 10]}, "are not scores from 5 to 10"),
        ({"judge__score": [0, 1], "gate__holdout_share": 1}, "cuts = [0.5]"),
    ],
)
def test_a_config_that_cannot_work_is_refused(bench, config, cause):
    bench.add(60)
    answer(bench, scored)
    for key, value in config.items():
        bench.set(key.replace("__", "."), value)
    assert cause in bench.run("calibrate", code=2).text


def test_an_ordered_scale_gets_a_cut_between_each_pair_of_labels(bench):
    prepare(bench, lambda i: {"score": [1, 2, 9][number(i) % 3]}, judge__score=[0, 10])
    names = ["low", "mid", "high"]
    rows = read_csv(bench.labels)
    write_csv(bench.labels, [row | {"label": names[number(row["id"]) % 3]} for row in rows])
    for key, value in {"labels": names, "weights": "linear", "positive": "high"}.items():
        bench.set(key, value)
    found = bench.json("calibrate", code=0)
    assert found["measurement"]["kappa"] == 1
    first, second = found["fitting"]["fitted"]["cuts"]
    assert 1 < first <= 2 < second <= 9


@pytest.mark.slow
def test_sample_oversamples_by_the_cut_and_carries_the_scores(bench):
    prepare(bench, lenient, judge__score=[0, 100]).run("calibrate", code=0)
    pool = [{"id": f"p{n}", "text": f"new {n}"} for n in range(100)]
    write_csv(bench.root / "pool.csv", pool)
    write_csv(
        bench.root / "said.csv",
        [{"id": f"p{n}", "score": 70 if n < 20 else 90} for n in range(100)],
    )
    options = ["--verdicts", bench.root / "said.csv", "--oversample", "no", "--share", 0.5]
    bench.run("sample", bench.root / "pool.csv", "--size", 10, *options, code=0)
    assert sorted(row["score"] for row in read_csv(bench.verdicts)[220:]) == ["70"] * 5 + ["90"] * 5
