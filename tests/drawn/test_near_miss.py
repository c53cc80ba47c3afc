"""After a look that failed only for its size, advice rests on that look and can be followed."""

import shlex
import shutil

import pytest
from drawn_bench import DrawnBench

pytestmark = pytest.mark.slow

POOL = "kappaloop confirm quality --pool FILE --verdicts VERDICTS"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """κ is 0.95 on calibration, and 0.89 [0.77, 0.96] at the look."""
    bench = DrawnBench(tmp_path_factory.mktemp("missed"))
    bench.set("gate.threshold", 0.8)
    bench.add(110, 3, split="calibration")
    bench.add(110, 6, split="holdout")
    assert bench.json("run", code=1)["causes"] == ["sample-size"]
    return bench


@pytest.fixture
def missed(made, fresh):
    shutil.copytree(made.root, fresh.root, dirs_exist_ok=True)
    fresh.made, fresh.truth, fresh.said = made.made, {}, {}
    return fresh


def recalibrated(bench):
    bench.run("fix", "--why", "As advised.", code=0)
    return bench.json("recalibrate", code=0)


def test_the_number_of_labels_rests_on_the_look_and_gives_its_chance(missed):
    plan = missed.json("plan")
    more = plan["options"][0]["missing"]["items"]
    assert (round(plan["kappa"], 2), plan["have"]["chance"], plan["next"]) == (0.89, 0, POOL)
    assert f"add {more:,} more labelled items" in missed.json("status")["advice"]
    missed.add(more)
    plan = missed.json("plan")
    assert plan["options"][0]["missing"]["items"] == 0
    assert plan["have"]["chance"] == pytest.approx(0.8, abs=0.02)


def test_a_few_more_items_buy_no_look_whatever_their_verdicts(missed):
    new = missed.add(10, split="holdout")
    assert "They are not enough" in missed.json("status")["advice"]
    plan = missed.json("plan")
    missed.flip(missed.verdicts, *new)
    assert missed.json("plan") == plan
    assert recalibrated(missed)["next"] == POOL
    assert "going by this judge's last look" in missed.run("confirm", code=2).err


def test_a_look_that_is_known_to_fail_is_neither_advised_nor_spent(missed):
    missed.set("gate.max_labels", 1200)
    assert "--pool" not in missed.run(*missed.pool(), code=2).err
    assert recalibrated(missed)["next"] == POOL
    assert "would fail" in missed.run("confirm", "--anyway", code=2).err


def test_another_judge_is_forecast_from_calibration(missed):
    missed.edit_prompt()
    missed.rejudge()
    assert recalibrated(missed)["next"] == "kappaloop confirm quality"


def test_a_drawn_look_needs_no_edit_and_is_stricter(missed):
    assert missed.json("status")["next"] == POOL
    assert POOL in missed.run("fix", "--why", "Nothing.", code=2).err
    before = missed.trail()
    missed.run(*missed.pool(100), code=2)
    missed.run(*missed.pool(), "--dry-run", code=0)
    assert missed.trail() == before
    found = missed.json(*missed.pool(), code=1)
    assert [event["step"] for event in found["steps"]] == ["fix", "recalibrate", "look"]
    assert (missed.draw["earlier"], missed.draw["alpha"]) == (1, 0.0125)


def test_that_look_certifies_and_its_items_are_told_from_the_split(missed):
    missed.pool()
    command = missed.json("plan")["next"].replace("FILE", "pool.jsonl")
    missed.run(*shlex.split(command.replace("VERDICTS", "pool.csv"))[1:], code=1)
    drawn = missed.finish()["certificate"]["holdout"]["n"]
    assert f"holdout; the certificate rests on the {drawn} that" in missed.run("status").text
    assert missed.verified()
    missed.run("audit", "report", code=0)


def test_a_judge_under_the_threshold_must_be_fixed_first(fresh):
    fresh.calibrated(0).add(60, 20, split="holdout")
    fresh.run("run", code=1)
    assert "not due" in fresh.run(*fresh.pool(), code=2).err
    assert fresh.run("plan").text.startswith("quality: improve the judge")
