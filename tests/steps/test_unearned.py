"""Ordinary commands and edits never get a judge a certificate that it did not earn."""

import json
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hopeful import Hopeful
from pools import label, make_pool
from records import Rewrite
from workbench import read_csv, write_csv

OUTSIDE = "Verdicts came from outside: kappaloop did not see the judge give them."
M1 = "gold/samples/m1"


@pytest.fixture
def bench(tmp_path):
    return Hopeful(tmp_path / "workspace")


@pytest.fixture
def dealt(bench):
    """Calibration has passed, and the holdout's κ is 0.5."""
    bench.add(40, split="calibration")
    bench.add(120, 30, split="holdout")
    bench.run("calibrate", code=0)
    return bench


def waivers(found):
    return " ".join(own for own in found["waivers"] if own != OUTSIDE)


def draw(bench, tmp_path, wrong=18, name="m1", start=0):
    cells = {("yes", "yes"): 50 - wrong, ("yes", "no"): wrong, ("no", "no"): 50 - wrong}
    truth = make_pool(tmp_path / "pool.jsonl", cells | {("no", "yes"): wrong}, start)
    arguments = ["--size", 100, "--name", name, "--verdict-field", "said"]
    bench.run("sample", tmp_path / "pool.jsonl", *arguments, code=0)
    label(bench, truth, f"gold/samples/{name}")


# The holdout as it was dealt


@pytest.mark.parametrize(
    "edit",
    [
        lambda bench, ids: bench.delete(ids),
        lambda bench, ids: bench.edit_items(ids, weight=0.01),
        lambda bench, ids: bench.edit_items(ids, split="calibration"),
        lambda bench, ids: (bench.delete(ids), bench.rename("other"), bench.rename_ids("b")),
        lambda bench, ids: (bench.delete(ids), bench.rename_labels(yes="pass", no="fail")),
    ],
    ids=["delete", "reweight", "move", "delete and rename", "delete and rename the labels"],
)
def test_the_gate_must_hold_on_the_holdout_as_it_was_dealt(dealt, edit):
    dealt.add(200, split="calibration")
    edit(dealt, dealt.errors())
    assert not dealt.push_through()["may_gate"]
    look = next(entry for entry in dealt.trail() if entry["step"] == "confirm")["measurement"]
    assert look["kappa"] > 0.98
    unmet = {c["name"]: c["value"] for c in look["conditions"] if not c["passed"]}
    assert unmet["agreement on the items as dealt"] == 0.75
    dealt.verify()


def test_split_alone_puts_the_holdout_on_record(bench):
    bench.add(40, split="calibration")
    bench.add(120, 30, split="holdout")
    bench.run("split", code=0)
    bench.delete(bench.errors())
    assert not bench.push_through()["may_gate"]


def test_a_live_judge_is_asked_about_items_that_lost_only_their_labels(bench, fake_judge):
    bench.add(40, split="calibration")
    wrong = bench.add(120, 30, split="holdout")[:30]
    said = {row["id"]: row["label"] for row in read_csv(bench.verdicts)}
    fake_judge.answer = lambda question: said[question.id]
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:simulated-2026-01-01")
    bench.run("calibrate", code=0)
    write_csv(bench.labels, [row for row in read_csv(bench.labels) if row["id"] not in wrong])
    assert not bench.push_through()["may_gate"]
    bench.verify()


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        (lambda b, ids: b.delete(ids), "2 items left the holdout"),
        (lambda b, ids: b.edit_items(ids, weight=0.5), "2 items got another weight"),
        (lambda b, ids: b.edit_items(ids[:1], text="new"), "The content of 1 item changed"),
        (lambda b, ids: b.agree_with_judge(ids), "The gold label of 2 items moved toward"),
        (lambda b, ids: b.flip(b.verdicts, *ids), "The verdict on 2 items changed"),
    ],
)
def test_a_good_judge_passes_an_edited_holdout_with_a_waiver(bench, edit, told):
    bench.add(40, split="calibration")
    bench.add(120, 2, split="holdout")
    bench.run("calibrate", code=0)
    edit(bench, bench.errors())
    found = bench.push_through()
    assert found["may_gate"] and told in waivers(found)
    bench.verify()


def test_after_a_firm_demotion_the_sample_counts_as_it_was_measured(frozen):
    frozen.add(200, 60, sample="m1")
    frozen.run("run", code=1)
    frozen.run("attribute", code=0)
    wrong = frozen.errors(M1)
    frozen.edit_items(wrong, M1, weight=0.001)
    frozen.add(200)
    frozen.run("fix", "--why", "weights", code=0)
    found = frozen.json("recalibrate", code=1)["measurement"]
    assert [c["value"] for c in found["conditions"] if not c["passed"]] == [0.4]
    frozen.verify()
    frozen.run("attribute", code=0)
    frozen.flip(frozen.root / M1 / "verdicts.csv", *wrong)
    frozen.set("gate.min_items", 51)
    frozen.run("fix", "--why", "policy", code=0)
    assert "verdicts there have changed" in frozen.run("recalibrate", code=2).text


def test_resetting_the_trail_does_not_make_calibration_unseen(bench):
    bench.add(320, 90)
    bench.commit().run("calibrate", code=1)
    easy = set(bench.side("calibration")) - set(bench.errors())
    bench.git("clean", "-fd")
    bench.delete({item["id"] for item in bench.items()} - easy)
    assert f"Calibration takes {len(easy)} items" in bench.run("calibrate", code=0).text
    assert not bench.push_through()["may_gate"] and not bench.side("holdout")


def test_taking_back_a_share_of_1_says_what_can_be_done(bench):
    bench.set("gate.holdout_share", 1)
    bench.add(60)
    bench.run("calibrate", code=0)
    bench.set("gate.holdout_share", None)
    assert "Set `holdout_share = 1` again" in bench.json("status")["advice"]
    assert "nothing to calibrate on" in bench.run("recalibrate", code=2).text


# Samples as they were drawn


def test_a_sample_is_measured_as_it_was_drawn(frozen, tmp_path):
    draw(frozen, tmp_path)
    whole, wrong = frozen.copy(tmp_path / "whole"), frozen.errors(M1)
    edits = {
        "36 items missing": lambda own: own.delete(wrong, M1),
        "36 items edited or replaced": lambda own: own.edit_items(wrong, M1, text="easy"),
        "36 items reweighted": lambda own: own.edit_items(wrong, M1, weight=0.01),
        "200 items added": lambda own: own.add(200, sample="m1"),
    }
    for told, edit in edits.items():
        own = whole.copy(tmp_path / "edited")
        edit(own)
        assert told in own.run("run", code=2).text
        assert told in own.run("monitor", "m1", code=2).text
        assert own.steps()[-1] == "sample"
    assert whole.json("run", code=1)["state"] == "degraded"


def test_an_imported_sample_is_measured_as_it_was_imported(frozen, tmp_path):
    rows = [
        {"id": f"s{n}", "text": f"new {n}", "human": "yes" if n % 2 else "no"} for n in range(60)
    ]
    said = [{**row, "judge": "no" if n < 40 else row["human"]} for n, row in enumerate(rows)]
    write_csv(tmp_path / "month.csv", said)
    frozen.run("import", tmp_path / "month.csv", "--sample", "m1", code=0)
    cut = frozen.copy(tmp_path / "cut")
    cut.delete(cut.errors(M1), M1)
    assert "as it was imported, with 60 items, but it has 20" in cut.run("run", code=2).text
    frozen.agree_with_judge(frozen.errors(M1), M1)
    assert "20 items changed in the judge's favour" in waivers(frozen.json("run", code=0))


def test_relabelling_an_imported_sample_toward_a_live_judge_is_a_waiver(
    bench, fake_judge, tmp_path
):
    fake_judge.answer = lambda asked: ["no", "yes"][int(asked.id.strip("ix")) % 2]
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:simulated-2026-01-01")
    bench.freeze()
    labels = {f"i{n}x": ["no", "yes"][(n + (n < 520)) % 2] for n in range(500, 560)}
    write_csv(tmp_path / "m.csv", [{"id": i, "text": i, "human": v} for i, v in labels.items()])
    bench.run("import", tmp_path / "m.csv", "--sample", "m1", code=0)
    bench.flip(bench.root / M1 / "labels.csv", *list(labels)[:20])
    assert "20 items changed in the judge's favour" in waivers(bench.json("run", code=0))


def test_a_sample_is_held_to_what_a_challenger_was_measured_on(bench, fake_judge, tmp_path):
    fake_judge.answer = lambda asked: ["no", "yes"][int(asked.id.strip("ix")) % 2]
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "openai:simulated-2026-01-01")
    bench.freeze()
    bench.run("init", "quality@b", "--model", "openai:simulated-2026-02-02", code=0)
    bench.run("run", "quality@b", code=0)
    wrong = bench.add(200, sample="m1")[:60]
    bench.flip(bench.root / M1 / "labels.csv", *wrong)
    bench.run("monitor", "m1", "quality@b", code=1)
    cut = bench.copy(tmp_path / "cut")
    cut.delete(wrong, M1)
    assert "as it was for quality@b, with 200 items" in cut.run("run", code=2).text
    bench.flip(bench.root / M1 / "labels.csv", *wrong)
    assert "60 items changed in the judge's favour" in waivers(bench.json("run", code=0))


def test_a_drawn_sample_stays_unseen_wherever_it_is_moved(frozen, tmp_path):
    draw(frozen, tmp_path)
    kept = (frozen.root / M1).rename(frozen.root / "kept")
    assert "yet to measure" in frozen.run("agree", kept / "labels.csv", kept / "verdicts.csv").text


def test_nothing_overtakes_an_earlier_sample(frozen):
    last = frozen.add(250, 80, sample="m1")[-1]
    labels = frozen.root / M1 / "labels.csv"
    write_csv(labels, [row for row in read_csv(labels) if row["id"] != last])
    frozen.add(30, sample="m2")
    assert "Sample m2 waits, since sample m1 comes first" in frozen.run("run").text
    assert "sample m1 comes first" in frozen.run("monitor", "m2", code=2).text
    assert frozen.steps()[-1] == "confirm"


def test_a_drawn_sample_that_is_deleted_is_still_owed(frozen, tmp_path):
    draw(frozen, tmp_path)
    shutil.rmtree(frozen.root / M1)
    frozen.add(40, sample="a1")
    assert "Sample m1 had 100 items, and is gone" in frozen.run("monitor", "a1", code=2).text
    draw(frozen, tmp_path, wrong=1, start=1000)
    found = frozen.json("run", code=0)
    assert [step["step"] for step in found["steps"]] == ["monitor", "monitor"]
    assert waivers(found) == "Sample m1 was discarded before it was measured, and filled anew."
    frozen.verify()


def test_new_data_in_a_measured_folder_is_refused(frozen):
    first = frozen.add(40, sample="m1")[0]
    frozen.run("run", code=0)
    frozen.flip(frozen.root / M1 / "labels.csv", first)
    frozen.run("run", code=0)
    frozen.add(100, 50, sample="m1")
    text = frozen.run("run", code=2).text
    assert "gold/samples/m1" in text and "100 items with new data" in text


def test_a_sample_with_its_own_weights_or_unlabelled_items_is_a_waiver(frozen):
    ids = frozen.add(60, 20, sample="m1")
    frozen.edit_items(ids[:10], M1, weight=0.01)
    labels = frozen.root / M1 / "labels.csv"
    write_csv(labels, [row for row in read_csv(labels) if row["id"] not in ids[10:20]])
    told = waivers(frozen.json("monitor", "m1", code=0))
    assert "the weights of 10 items were not written" in told and "without 10 items" in told


# Copies


def test_without_inputs_an_items_fields_identify_it(bench):
    bench.without_inputs()
    bench.add(140)
    bench.write_items([{**i, "text": "ab"[n % 2]} for n, i in enumerate(bench.items())])
    text = bench.run("calibrate", code=2).text
    assert "140 items are 2 groups" in text and "these fields: text" in text
    bench.set("slices", ["text"])
    assert "Copies cannot be told among 70 items" in waivers(bench.json("run", code=0))


def test_without_inputs_a_failed_look_survives_new_ids_and_labels(dealt):
    dealt.without_inputs()
    dealt.run("run", "--same-verdicts", code=1)
    dealt.agree_with_judge(dealt.errors())
    dealt.rename_ids("b")
    assert "The holdout is spent" in dealt.run("fix", "--why", "labels", code=0).text
    dealt.run("recalibrate", code=0)
    assert "relabelled or reweighted after a failed look" in dealt.run("confirm", code=2).text


def test_space_case_and_unicode_form_make_no_new_item(bench):
    bench.set("gate.holdout_share", 1)
    bench.add(144)
    forms = [str, str.upper, lambda text: text.replace("é", "e\u0301"), "\u200b{}".format]
    texts = [forms[n // 12 % 4](f"café {n % 12}") + " " * (n // 12) for n in range(144)]
    bench.write_items([{**i, "text": t} for i, t in zip(bench.items(), texts, strict=True)])
    assert "raters share 12 items" in bench.run("run", code=1).text


def test_gold_with_new_ids_and_a_space_is_no_sample(frozen):
    frozen.add(40, sample="m1")
    pairs = zip(frozen.items(M1), frozen.items()[60:], strict=False)
    frozen.write_items([{**new, "text": old["text"] + " "} for new, old in pairs], M1)
    assert "40 of the 40 items" in frozen.run("monitor", "m1", code=2).text


def test_judge_leaves_out_copies_of_the_holdout_and_unmeasured_samples(dealt, fake_judge, tmp_path):
    fake_judge.answer = lambda question: "yes"
    dealt.set("judge.verdicts", None)
    dealt.set("judge.model", "openai:simulated-2026-01-01")
    dealt.add(30, sample="m1")
    known = [*dealt.items(), *dealt.items(M1)]
    copies = [{"id": f"n{n}", "text": i["text"].upper() + " "} for n, i in enumerate(known)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, copies)))
    found = dealt.json("judge", tmp_path / "in.jsonl", code=0)
    assert found["left_out"] == {"holdout": 120, "sample": 30} and len(fake_judge.asked) == 40


# Demotions


@pytest.mark.parametrize(("size", "wrong"), [(40, 10), (200, 60)], ids=["provisional", "firm"])
def test_a_demotion_follows_the_judge_under_any_name(frozen, size, wrong):
    frozen.add(size, wrong, sample="m1")
    frozen.run("run", code=1)
    frozen.rename("other")
    frozen.rename_labels(yes="pass", no="fail")
    found = frozen.json("run", code=1)
    assert found["state"] == "degraded" and found["next"] == "kappaloop attribute other"
    frozen.run("check", code=1)
    frozen.run("attribute", code=0)
    frozen.set("gate.min_items", 51)
    frozen.run("fix", "--why", "policy", code=0)
    unmet = frozen.json("recalibrate", code=1)["measurement"]["conditions"]
    assert "failing_sample" in [c["key"] for c in unmet if not c["passed"]]
    frozen.verify()


def test_every_step_heeds_a_demotion_that_only_the_database_knows(frozen):
    frozen.commit()
    frozen.add(200, 60, sample="m1")
    frozen.run("run", code=1)
    frozen.git("checkout", ".")
    frozen.git("clean", "-fd")
    frozen.add(40, sample="m2")
    assert frozen.json("monitor", "m2", code=1)["state"] == "degraded"
    frozen.run("attribute", code=0)
    frozen.add(120)
    frozen.run("fix", "--why", "new items", code=0)
    assert "this judge failed sample m1" in frozen.run("recalibrate", code=2).text
    frozen.edit_prompt()
    frozen.rejudge()
    frozen.run("recalibrate", code=0)
    frozen.run("split", "--renew", code=0)
    assert "not held to sample m1" in waivers(frozen.json("run", code=0))
    frozen.verify()


def test_a_demotion_that_was_lifted_or_answered_stays_so_under_a_new_name(frozen):
    frozen.add(40, 10, sample="m1")
    frozen.run("run", code=1)
    frozen.add(160, sample="m1")
    frozen.run("run", code=0)
    frozen.rename("other")
    frozen.run("run", code=0)


def test_check_says_no_to_an_entry_from_the_future(bench, time_machine):
    now = datetime.now(UTC)
    time_machine.move_to(now + timedelta(days=3660), tick=False)
    bench.freeze()
    time_machine.move_to(now, tick=False)
    found = bench.json("check", code=1)
    assert "in the future" in found["reason"] and "move state/quality.trail" in found["advice"]
    bench.trail_path.unlink()
    bench.lock_path.unlink()
    assert bench.json("run", code=0)["due"] == str(now.date() + timedelta(days=31))


# Waivers


def test_whatever_is_looser_than_the_default_is_shown_wherever_may_gate_is(bench, tmp_path):
    for key, value in {"threshold": 0.1, "confidence": 0.5, "min_agreement": 0.5}.items():
        bench.set(f"gate.{key}", value)
    bench.set("monitor.every_days", 3660)
    bench.add(60, 20, split="calibration")
    bench.add(120, 40, split="holdout")
    shown = [
        bench.run("run", code=0).text,
        bench.run("check", code=0).text,
        bench.run("check", "--at", datetime.now(UTC).date(), code=0).text,
        bench.run("gate", bench.verdicts, "--min-pass-rate", 0.1, code=0).text,
    ]
    for name in ("report.md", "report.html"):
        bench.run("audit", "report", "--output", tmp_path / name, code=0)
        shown.append((tmp_path / name).read_text())
    for text in shown:
        for part in ("threshold 0.6 → 0.1", "confidence 0.95 → 0.5", "every_days 31 → 3660"):
            assert part in text


def test_weights_that_sample_did_not_write_are_a_waiver(bench):
    bench.add(40, split="calibration")
    bench.edit_items(bench.add(150, 45, split="holdout")[:45], weight=0.02)
    assert "The weights of 45 items were not written" in waivers(bench.push_through())


def test_uneven_gold_with_a_small_holdout_is_a_waiver(bench):
    bench.set("group", "topic")
    bench.add(40, split="calibration")
    for topic in range(3):
        bench.add(20, split="calibration", topic=topic + 1)
    bench.add(60, split="holdout")
    assert "A few big groups" in waivers(bench.json("run", code=0))


@pytest.mark.parametrize("file", ["gold/labels.csv", "gold/verdicts/copy.csv"])
def test_golds_labels_are_no_verdicts(bench, file):
    bench.add(140)
    shutil.copy(bench.labels, bench.root / "gold/verdicts/copy.csv")
    bench.set("judge.verdicts", file)
    assert "holds gold's own labels by a, b" in bench.run("calibrate", code=2).text


def test_a_module_that_the_script_imports_is_watched_or_named(bench):
    bench.add(140)
    (bench.root / "rules.py").write_text("def say(id):\n    return ['no', 'yes'][int(id[4]) % 2]\n")
    (bench.root / "judge.py").write_text(
        "import json, sys, rules\nfor item in map(json.loads, sys.stdin):\n"
        "    print(json.dumps({'id': item['id'], 'label': rules.say(item['id'])}))\n"
    )
    bench.set("judge.verdicts", None)
    bench.set("judge.command", [sys.executable, "-S", "judge.py"])
    assert "The code of rules.py is not frozen" in waivers(bench.json("run", code=0))
    bench.set("judge.watch", ["rules.py"])
    assert bench.json("run", code=0)["waivers"] == []


def drop_waiver(key):
    def change(stored):
        data = stored["data"]
        place = [own["key"] for own in data["waiver_keys"]].index(key)
        del data["waiver_keys"][place], data["waivers"][place]

    return change


def test_verify_works_out_waivers_and_fingerprints_again(bench, tmp_path):
    bench.set("gate.min_items", 40)
    bench.add(40, split="calibration")
    bench.add(120, 2, split="holdout")
    bench.run("calibrate", code=0)
    bench.delete(bench.errors())
    assert bench.push_through()["may_gate"]
    forgeries = {
        "Looser than the defaults": drop_waiver("loose"),
        "2 items left the holdout": drop_waiver("removed"),
        "hides a waiver": lambda stored: stored["data"]["waivers"].pop(),
        **{
            f"{name} fingerprint": lambda s, name=name: s["data"]["fingerprints"].update({name: ""})
            for name in ("judge", "gold", "verdicts", "split", "policy")
        },
    }
    for told, change in forgeries.items():
        forged = bench.copy(tmp_path / "forged")
        rewrite = Rewrite(forged)
        rewrite.edit_object(rewrite.entries[-1]["standing"]["certificate"], change)
        rewrite.save()
        assert told in forged.verify(code=1)["dimensions"]["quality"]["problem"]


@pytest.mark.parametrize(
    ("weights", "told"), [([[0, 0.05], [1, 0]], "cost less"), ([[0, 2], [2, 0]], "")]
)
def test_weights_that_excuse_one_kind_of_error_are_a_waiver(bench, weights, told):
    bench.set("weights", weights)
    bench.add(160)
    found = waivers(bench.json("run", code=0))
    assert told in found and bool(found) == bool(told)
    bench.run("audit", "verify", code=0)
