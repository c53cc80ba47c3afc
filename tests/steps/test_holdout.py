"""The holdout is unseen, and looks at it are scarce."""

import shutil

import pytest
from workbench import Bench, add_csv, read_csv

HOLDOUT = [f"i{n:04}x" for n in range(60, 160)]


@pytest.fixture
def looked(bench):
    """A judge that did well on calibration, and failed its first look."""
    bench.add(60, split="calibration")
    bench.add(100, 30, split="holdout")
    assert bench.json("run", code=1)["state"] == "fix"
    return bench


def try_again(bench, wrong, code):
    bench.edit_prompt("Role", f"Attempt {len(bench.trail())}.")
    bench.rejudge(HOLDOUT[:wrong])
    bench.run("fix", bench.name, "--why", "x", code=0)
    bench.run("recalibrate", bench.name, code=0)
    return bench.run("confirm", bench.name, code=code)


def fail_twice_more(bench):
    for wrong in (31, 32):
        try_again(bench, wrong, code=1)
        bench.run("attribute", code=0)


def second_dimension(bench):
    """Another question on the same items, with other labels and a perfect judge."""
    other = Bench(bench.root, "tone")
    gold = {item["id"]: "yes" if n % 3 else "no" for n, item in enumerate(bench.items())}
    rows = [{"id": i, "dimension": "tone", "label": v} for i, v in gold.items()]
    add_csv(bench.labels, [{**row, "rater": rater} for row in rows for rater in "ab"])
    add_csv(other.verdicts, [{"id": i, "label": v} for i, v in gold.items()])
    return other


def test_the_split_is_stratified_and_keeps_groups_whole(bench):
    bench.add(200)
    bench.write_items(
        [{**i, "thread": n // 4 if n < 80 else None} for n, i in enumerate(bench.items())]
    )
    bench.set("group", "thread")
    bench.run("split", code=0)
    held = {int(id_[1:-1]) for id_ in bench.side("holdout")}
    assert all(len({n in held for n in range(start, start + 4)}) == 1 for start in range(0, 80, 4))
    assert sum(n % 2 for n in held if n >= 80) == 30
    assert 96 <= len(held) <= 104


def test_a_group_may_not_declare_both_sides(bench):
    bench.add(80, split="calibration", thread="t")
    bench.add(80, split="holdout", thread="t")
    bench.set("group", "thread")
    assert "one group" in bench.run("split", code=2).err


def test_a_seen_item_cannot_come_back_as_holdout_under_another_id(frozen):
    frozen.remove("i0010x")
    (new,) = frozen.add(1, split="holdout")
    frozen.edit_item(new, text="secret-0010x")
    frozen.run("split", code=0)
    assert new in frozen.side("calibration")


def test_holdout_items_grouped_with_seen_ones_are_no_evidence(frozen):
    frozen.write_items([{**i, "thread": n % 140} for n, i in enumerate(frozen.items())])
    frozen.set("group", "thread")
    assert frozen.json("run", code=0)["measurement"]["n"] == 80


def test_a_quoted_holdout_item_is_refused_and_a_quoted_calibration_item_left_out(bench):
    bench.add(60, split="calibration")
    bench.add(100, split="holdout")
    long = "Pay the invoice by Friday, or the goods will be returned to the supplier at your cost."
    bench.edit_item("i0100x", text=f"Dear customer. {long} Regards.")
    bench.edit_item("i0001x", text="What is the capital of Peru?")
    original = bench.prompt.read_text()
    bench.edit_prompt("Examples", long.upper().replace(", ", "\n"))
    refusal = bench.run("calibrate", code=2).err
    assert "line 8: the prompt quotes a holdout item" in refusal and "i0100x" not in refusal
    bench.prompt.write_text(original)
    bench.edit_prompt("Examples", '"What is the capital of Peru?" gets yes.')
    assert bench.json("calibrate", code=0)["measurement"]["n"] == 59


def test_items_that_the_first_prompt_quotes_are_dealt_to_calibration(bench):
    ids = bench.add(160)
    for id_ in ids[:10]:
        bench.edit_item(id_, text=f"A longer text about {id_}")
        bench.edit_prompt("Examples", f"A longer text about {id_}")
    bench.run("run", code=0)
    assert set(ids[:10]) <= set(bench.side("calibration"))


def test_a_look_against_the_odds_is_refused_unless_forced(bench):
    bench.add(100, 17, split="calibration")
    bench.add(60, split="holdout")
    bench.run("calibrate", code=0)
    refusal = bench.run("confirm", code=2).err
    assert "% chance" in refusal and "more labelled items" in refusal and "--anyway" in refusal
    assert bench.json("run", code=1)["state"] == "holdout-confirm"
    assert "forced with --anyway" in bench.run("confirm", "--anyway", code=0).text


def test_a_look_that_a_perfect_score_would_fail_is_always_refused(bench):
    bench.add(60, split="calibration")
    bench.add(30, split="holdout")
    bench.run("calibrate", code=0)
    assert "Add 40 more labelled items" in bench.run("confirm", "--anyway", code=2).err
    bench.add(40)
    bench.run("confirm", code=0)


@pytest.mark.parametrize(("rule", "code"), [("interval", 1), ("bootstrap", 1), ("point", 0)])
def test_the_rule_decides_a_near_thing(bench, rule, code):
    bench.add(60, split="calibration")
    bench.add(100, 16, split="holdout")
    bench.set("gate.rule", rule)
    bench.run("run", code=code)
    assert code == 0 or "sample-size" in bench.trail()[-1]["details"]["causes"]


def test_mix_gates_on_kappa_in_production(bench):
    bench.add(100, 10, split="calibration")
    bench.set("gate.mix", {"no": 0.95, "yes": 0.05})
    assert bench.json("calibrate", code=1)["measurement"]["kappa"] == pytest.approx(
        0.4318, abs=1e-4
    )


def test_three_failed_looks_spend_the_holdout_and_new_items_renew_it(looked):
    fail_twice_more(looked)
    assert "50 are missing" in try_again(looked, 0, code=2).err
    new = looked.add(30)
    assert "20 are missing" in looked.run("split", "--renew", code=2).err
    new += looked.add(40)
    assert looked.json("split", "--renew", code=0)["state"] == "recalibrate"
    assert looked.side("holdout") == new
    steps = looked.json("run", code=0)["steps"]
    assert [step["measurement"]["n"] for step in steps] == [160, 70]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda b: b.flip(b.labels, HOLDOUT[0]),
        lambda b: b.remove(HOLDOUT[0]),
        lambda b: b.edit_item(HOLDOUT[0], split="calibration"),
        lambda b: b.edit_item(HOLDOUT[0], weight=0.01),
        lambda b: b.edit_item(HOLDOUT[0], text="easier"),
    ],
)
def test_touching_the_holdout_after_a_failed_look_spends_it_for_good(looked, tamper):
    items, labels = looked.items(), looked.labels.read_text()
    tamper(looked)
    looked.run("fix", "--why", "x", code=0)
    looked.write_items(items)
    looked.labels.write_text(labels)
    looked.run("recalibrate", code=0)
    assert "spent" in looked.run("confirm", "--anyway", code=2).err


def test_a_failed_judge_cannot_have_its_verdicts_rewritten(looked):
    looked.rejudge()
    assert "after a look" in looked.run("fix", "--why", "x", code=2).err
    looked.set("monitor.every_days", 30)
    looked.run("fix", "--why", "x", code=0)
    looked.run("recalibrate", code=0)
    assert "have changed since" in looked.run("confirm", code=2).err


def test_an_identical_failed_look_stands_and_is_not_counted_twice(looked):
    config = looked.config.read_text()
    looked.set("monitor.every_days", 30)
    looked.run("fix", "--why", "x", code=0)
    looked.config.write_text(config)
    assert "which stands" in looked.run("run", code=1).text
    assert sum("mark" in entry for entry in looked.trail()) == 1


def test_renaming_a_dimension_does_not_reset_its_looks(looked):
    fail_twice_more(looked)
    looked.config.rename(looked.config.with_stem("fresh"))
    looked.labels.write_text(looked.labels.read_text().replace("quality", "fresh"))
    looked.rejudge()
    looked.run("calibrate", code=0)
    assert "spent" in looked.run("confirm", code=2).err


def test_looks_that_only_the_database_knows_still_count(looked):
    fail_twice_more(looked)
    shutil.rmtree(looked.root / "state/objects")
    for path in looked.root.glob("state/quality.*"):
        path.unlink()
    looked.rejudge()
    looked.run("calibrate", code=0)
    assert "spent" in looked.run("confirm", code=2).err


def test_an_old_holdout_stays_unseen_while_another_dimension_uses_it(looked):
    tone = second_dimension(looked)
    tone.run("run", "tone", code=0)
    looked.flip(looked.labels, HOLDOUT[0])
    looked.run("fix", "quality", "--why", "x", code=0)
    looked.add(60)
    looked.run("split", "--renew", code=0)
    assert set(HOLDOUT) < set(looked.side("holdout"))
    steps = looked.json("run", code=0)["steps"]
    assert [step["measurement"]["n"] for step in steps] == [60, 60]
    shown = looked.run("attribute", "--show", "--json", code=0).out
    assert not any(id_[1:] in shown for id_ in HOLDOUT)


def test_one_dimensions_fault_does_not_stop_another(bench):
    bench.add(160)
    tone = second_dimension(bench)
    bench.set("gate.threshold", "high")
    result = bench.run("run", "--json", code=2)
    assert result.json["dimensions"]["tone"]["may_gate"] and "threshold" in result.err
    tone.run("check", "tone", code=0)


def test_a_good_judge_is_certified_on_66_items(bench):
    bench.add(66, 3)
    assert bench.json("status")["next"] == "kappaloop split"
    assert "holdout_share = 1" in bench.run("split", code=0).text
    bench.set("gate.holdout_share", 1)
    assert bench.json("calibrate", code=0)["measurement"]["kappa"] is None
    found = bench.json("confirm", code=0)
    assert (found["may_gate"], found["measurement"]["n"]) == (True, 66)


def test_measured_items_cannot_be_declared_untuned(bench):
    bench.add(66)
    bench.run("calibrate", code=0)
    bench.set("gate.holdout_share", 1)
    bench.run("recalibrate", code=0)
    assert "33 groups" in bench.run("confirm", code=2).err


def test_an_untuned_judge_gets_one_look_and_then_its_items_are_calibration(bench):
    ids = bench.add(66, 20)
    bench.set("gate.holdout_share", 1)
    found = bench.json("run", code=1)
    assert bench.side("calibration") == ids
    assert len(found["disagreements"]) == 20
    bench.run("fix", "--why", "x", code=2)
    bench.edit_prompt()
    bench.rejudge()
    bench.run("fix", "--why", "x", code=0)
    assert bench.json("recalibrate", code=0)["measurement"]["n"] == 66
    assert "50 more labelled items" in bench.run("confirm", code=2).err
    bench.add(60)
    assert bench.json("confirm", code=0)["measurement"]["n"] == 60


def test_a_missing_verdict_does_not_name_a_holdout_item(frozen):
    frozen.verdicts.write_text(
        "id,label\n"
        + "".join(
            f"{r['id']},{r['label']}\n"
            for r in read_csv(frozen.verdicts)
            if r["id"] not in ("i0005x", "i0100x")
        )
    )
    assert "(i0005x, 1 held out)" in frozen.run("recalibrate", code=2).err
