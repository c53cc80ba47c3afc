"""Humans first."""

import pytest
from workbench import add_csv, read_csv, write_csv


def test_raters_who_disagree_stop_the_loop_before_any_verdict(bench):
    ids = bench.add(160)
    bench.flip(bench.labels, *ids[:50], rater="b")
    bench.verdicts.unlink()
    found = bench.json("calibrate", code=1)
    assert found["measurement"]["kappa"] is None
    assert found["measurement"]["humans"] == {
        "coefficient": "kappa",
        "value": 0.375,
        "n": 160,
        "passed": False,
    }
    assert len(bench.side("holdout")) == 80
    assert "rubric" in bench.json("attribute", code=0)["causes"]
    bench.set("judge.model", "simulated-2")
    assert "rubric" in bench.run("fix", "--why", "x", code=2).err
    bench.set("judge.model", "simulated-1")
    bench.edit_prompt("Rubric")
    bench.flip(bench.labels, *ids[:50], rater="b")
    assert bench.json("fix", "--why", "x", code=0)["variables"] == ["rubric"]
    bench.rejudge()
    bench.run("run", code=0)


def test_ties_are_listed_and_wait_for_adjudication(bench):
    bench.add(160)
    bench.flip(bench.labels, "i0003x", rater="b")
    refusal = bench.run("calibrate", code=2).err
    assert "i0003x" in refusal and "adjudicated.csv" in refusal
    assert bench.trail() == []
    decided = {"id": "i0003x", "dimension": "Quality", "label": "YES"}
    write_csv(bench.root / "gold/adjudicated.csv", [decided])
    assert bench.json("run", code=0)["certificate"]["adjudicated"] == 1


def test_one_rater_needs_a_reason_which_the_certificate_shows(bench):
    bench.add(160, raters=["Model:Big"])
    assert "single_rater" in bench.run("calibrate", code=2).err
    bench.set("humans.single_rater", "Only one exists.")
    found = bench.json("run", code=0)
    waivers = " ".join(found["certificate"]["waivers"])
    assert "Only one exists." in waivers and "model:big" in waivers
    assert found["measurement"]["humans"] is None


def test_one_name_in_two_letter_cases_is_one_rater(bench):
    bench.add(160, raters=["Rater", "rater"])
    assert "one rater" in bench.run("calibrate", code=2).err


@pytest.mark.parametrize("shared", [0, 19])
def test_raters_who_share_too_few_items_do_not_pass(bench, shared):
    bench.add(80, raters=["a"])
    bench.add(80, raters=["b"])
    if shared:
        bench.add(shared)
    bench.set("humans.single_rater", "This waives nothing when there are two.")
    assert f"share {shared} items" in bench.run("calibrate", code=1).text


def test_three_raters_are_measured_by_alpha_and_a_majority_is_gold(bench):
    ids = bench.add(160, raters=["a", "b", "c"])
    bench.flip(bench.labels, *ids[:10], rater="c")
    found = bench.json("calibrate", code=0)["measurement"]
    assert (found["humans"]["coefficient"], found["kappa"]) == ("alpha", 1)


def test_raters_are_checked_again_before_a_look(bench):
    bench.add(160)
    bench.run("calibrate", code=0)
    bench.flip(bench.labels, *bench.add(100), rater="b")
    assert bench.json("confirm", code=1)["measurement"]["kappa"] is None
    assert not any("mark" in entry for entry in bench.trail())


def test_gold_with_one_label_says_which_label_needs_items(bench):
    bench.add(100, raters=["a"])
    write_csv(bench.labels, [{**row, "label": "yes"} for row in read_csv(bench.labels)])
    bench.set("humans.single_rater", "A test.")
    assert "needs items labelled 'no'" in bench.run("calibrate", code=1).text
    assert bench.json("status")["measurement"]["kappa"] is None


def test_an_unlabelled_item_is_counted_and_left_out(bench):
    bench.add(160)
    bench.write_items([*bench.items(), {"id": "bare", "text": "x"}])
    add_csv(bench.labels, [{"id": "bare", "dimension": bench.name, "rater": "a", "label": ""}])
    bench.run("run", code=0)
    counts = bench.json("status")["items"]
    assert (counts["calibration"], counts["holdout"], counts["unlabelled"]) == (80, 80, 1)
