"""A judge is certified on the items that it is sure of, and must keep enough of them."""

import shutil

import pytest
from records import Rewrite
from unsure import answer, doubtful, gold, labelled, number, prepare, scored
from workbench import SHARED, Bench, cli, needs_shared, other, read_csv, write_csv


@pytest.mark.slow
def test_attribute_offers_deferral_and_its_line_leads_to_a_certificate(bench):
    prepare(bench).run("calibrate", code=1)
    assert "Add `min_coverage = 0.4` under [gate]" in bench.run("attribute", code=0).text
    bench.set("gate.min_coverage", 0.4)
    assert bench.json("fix", "--why", "defer", code=0)["variables"] == ["policy"]
    shown = bench.run("recalibrate", code=0).text
    assert "coverage kept κ 100% 100 0.5" in shown
    assert "% of 'no', " in shown
    found = bench.json("confirm", code=0)["measurement"]
    assert 0.6 <= found["coverage"] == pytest.approx(found["n"] / 120)
    assert found["n"] + found["deferred"] == 120
    assert f"may decide about {found['coverage']:.0%} of items" in bench.run("check", code=0).text
    bench.run("audit", "verify", code=0)


def test_a_confidence_that_says_nothing_is_not_offered(bench):
    prepare(bench, lambda id_: labelled(id_) | {"confidence": number(id_) % 7})
    bench.run("calibrate", code=1)
    assert "deferring" not in bench.json("attribute", code=0)


def test_a_judge_that_keeps_a_tenth_of_one_label_is_not_certified(bench):
    def faultless(id_):
        return {"label": gold(id_) if gold(id_) == "yes" or number(id_) % 20 == 0 else "Unsure"}

    prepare(bench, faultless, judge__unsure="unsure", gate__min_coverage=0.4)
    found = bench.json("run", code=1)["measurement"]
    assert (found["kappa"], found["coverage"], found["unanswered"]) == (1, 0.55, 0)
    failed = [c["name"] for c in found["conditions"] if not c["passed"]]
    assert failed == ["coverage of no"]


@pytest.mark.slow
def test_the_holdout_must_reach_the_floor_whatever_calibration_kept(bench):
    def shy_later(id_):
        return {"label": "unsure" if number(id_) >= 100 and doubtful(id_) else gold(id_)}

    prepare(bench, shy_later, judge__unsure="unsure", gate__min_coverage=0.7)
    bench.run("calibrate", code=0)
    assert "60%" not in bench.run("confirm", "--dry-run").text
    found = bench.json("confirm", code=1)["measurement"]
    assert [c["name"] for c in found["conditions"] if not c["passed"]] == ["coverage"]


@pytest.mark.slow
def test_the_holdouts_answers_move_no_fitted_value(bench, tmp_path):
    config = {"judge__score": [0, 1], "gate__min_coverage": 0.4}
    twin = Bench(tmp_path / "twin")
    prepare(twin, lambda id_: scored(id_) if number(id_) < 100 else {"score": 0.7}, **config)
    ours = prepare(bench, scored, **config).json("calibrate", code=0)
    assert ours["fitting"] == twin.json("calibrate", code=0)["fitting"]
    assert ours["fitting"]["fitted"]["sureness"] == "distance"


@pytest.mark.parametrize(("share", "code"), [(9, 0), (4, 1), (0, 1)])
def test_monitor_reports_a_fall_in_coverage_and_demotes_under_the_floor(deferring, share, code):
    def shy(id_):
        return {"label": gold(id_), "confidence": 0.99 if number(id_) // 2 % 20 < share else 0.1}

    deferring.add(200, sample="march")
    answer(deferring, shy, "march")
    shown = deferring.run("monitor", "march", code=code).text
    assert f"Coverage fell: the judge keeps {share / 20:.0%} of this sample" in shown
    if code:
        assert "The judge defer" in shown
        assert "provisionally" not in shown  # The deferred items count toward its size.
        deferring.run("attribute", code=0)
    deferring.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_panel_defers_by_its_margin(bench):
    prepare(bench, gate__min_coverage=0.4, judge__vote="majority")
    members = []
    for name, errs in {"a": lambda i: False, "b": doubtful, "c": doubtful}.items():
        ids = [row["id"] for row in read_csv(bench.verdicts)]
        rows = [{"id": i, "label": other(gold(i)) if errs(i) else gold(i)} for i in ids]
        write_csv(bench.root / f"gold/verdicts/{name}.csv", rows)
        members.append({"model": name, "verdicts": f"gold/verdicts/{name}.csv"})
    bench.set("judge.verdicts", None)
    bench.set("judge.members", members)
    found = bench.json("run", code=0)
    assert found["certificate"]["fitted"]["sureness"] == "margin"
    assert (found["measurement"]["kappa"], found["measurement"]["coverage"]) == (1, 0.6)
    bench.run("audit", "verify", code=0)


@pytest.mark.slow
def test_fitting_again_makes_no_new_call(bench, fake_judge):
    fake_judge.answer = lambda question: labelled(question.id)
    prepare(bench, judge__verdicts=None, judge__model="openai:m-1", judge__ask_confidence=True)
    bench.run("calibrate", code=1)
    assert bench.json("attribute", code=0)["deferring"]["min_coverage"] == 0.4
    bench.set("gate.min_coverage", 0.4)
    bench.run("fix", "--why", "defer", code=0)
    assert bench.json("recalibrate", code=0)["version"] == "v1"
    assert len(fake_judge.asked) == 100


@needs_shared
@pytest.mark.slow
def test_arena_is_certified_on_the_pairs_that_the_judge_is_sure_of(tmp_path):
    shutil.copytree(SHARED / "data/arena", tmp_path / "arena", copy_function=shutil.copyfile)
    (tmp_path / "arena").chmod(0o700)
    found = cli("-C", tmp_path / "arena", "run", "--json").json["dimensions"]["better"]
    assert found["may_gate"]
    assert 0.4 < found["measurement"]["coverage"] < 0.8


@pytest.mark.slow
def test_plan_asks_for_the_labels_that_deferral_takes_away(bench):
    def holdout():
        options = bench.json("plan", bench.name, "--kappa", 0.8, code=0)["options"]
        return next(own["holdout"]["items"] for own in options if own["design"] == "random")

    plain = holdout()
    bench.set("gate.min_coverage", 0.5)
    assert holdout() == 2 * plain


@pytest.mark.slow
def test_the_report_shows_the_curve_and_the_frozen_level(deferring):
    deferring.run("audit", "report", "--output", deferring.root / "report.html", code=0)
    page = " ".join((deferring.root / "report.html").read_text("utf-8").split())
    assert "The judge defers when its confidence is under 0." in page
    assert "At coverage 100%, κ is 0.5" in page
    assert "% of “<bdi>no</bdi>”" in page


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["weighted", "scores"])
def test_other_panels_defer_and_show_their_disputes(bench, kind):
    prepare(bench, gate__min_coverage=0.4)
    members, ids = [], [row["id"] for row in read_csv(bench.verdicts)]
    for shift, name in enumerate("abc"):

        def said(id_, shift=shift):
            wrong = doubtful(id_) and (number(id_) // 10 + shift) % 3 > 0
            if kind == "scores":
                return {"score": abs(((gold(id_) == "yes") != wrong) - 0.45 * doubtful(id_))}
            return {"label": other(gold(id_)) if wrong else gold(id_)}

        write_csv(bench.root / f"gold/verdicts/{name}.csv", [{"id": i, **said(i)} for i in ids])
        members.append({"model": name, "verdicts": f"gold/verdicts/{name}.csv"})
    bench.set("judge.verdicts", None)
    bench.set(*(("judge.score", [0, 1]) if kind == "scores" else ("judge.timeout", 120)))
    bench.set("judge.vote", "majority" if kind == "scores" else "weighted")
    bench.set("judge.members", members)
    found = bench.json("run", code=0)
    assert 0.6 <= found["measurement"]["coverage"] < 1
    assert "dispute" in bench.run("panel", code=0).text
    bench.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_demoted_judge_cannot_hold_on_its_failing_sample_by_deferring_it(bench):
    prepare(bench, lambda i: {"label": gold(i)}, judge__unsure="unsure", gate__min_coverage=0.4)
    bench.run("run", code=0)
    bench.add(40, sample="march")
    answer(bench, lambda i: {"label": gold(i) if number(i) % 8 < 2 else "unsure"}, "march")
    bench.run("monitor", "march", code=1)
    bench.run("attribute", code=0)
    bench.set("gate.min_agreement", 0.85)
    bench.run("fix", "--why", "a stricter gate", code=0)
    found = bench.json("recalibrate", code=1)["measurement"]
    failed = {c["name"]: c["value"] for c in found["conditions"] if not c["passed"]}
    assert failed == {"coverage of the failing sample": 0.25}
    bench.run("audit", "verify", code=0)


def test_verify_refuses_a_level_that_calibration_does_not_give(deferring):
    record = Rewrite(deferring)
    for entry in record.entries:
        entry["standing"]["fitted"]["min_sureness"] += 0.001
    record.save()
    assert (
        "fitted values that its stored answers do not"
        in deferring.run("audit", "verify", code=1).text
    )
