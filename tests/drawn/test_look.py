"""A drawn look from its opening to its end."""

import json
import shutil
from copy import copy

import pytest
from workbench import read_csv, write_csv

slow = pytest.mark.slow


def test_an_open_look_waits_for_labels_and_shows_no_item(ready):
    run = ready.run(*ready.pool(), code=1)
    look = ready.look
    assert (look["status"], look["folder"]) == ("open", "gold/looks/quality-1")
    assert (look["labelled"], look["waiting"]) == (0, 50)
    assert 50 <= look["likely_total"] <= 110
    assert run.text.endswith("label quality --rater NAME")
    assert "secret" not in run.text
    entries, drawn = len(ready.trail()), ready.drawn()
    ready.run("confirm", code=1)
    ready.run("run", code=1)
    ready.run(*ready.pool(name="other"), code=1)
    assert (len(ready.trail()), ready.drawn()) == (entries, drawn)
    assert not any(b"secret" in path.read_bytes() for path in ready.root.glob("state/objects/*"))


def test_a_good_judge_is_certified_for_its_pool(passed):
    found = passed.json("status")
    certificate = found["certificate"]
    assert (found["state"], found["may_gate"], found["look"]["status"]) == (
        "frozen",
        True,
        "passed",
    )
    assert (certificate["pool"]["path"], certificate["pool"]["size"]) == ("pool.jsonl", 600)
    assert certificate["pool"]["shares"] == {"no": 0.5, "yes": 0.5}
    assert "traffic like that of pool.jsonl" in certificate["claim"]
    assert certificate["holdout"]["n"] == 50
    assert certificate["holdout"]["interval"][0] >= 0.6
    assert [w for w in found["waivers"] if "outside" not in w] == []
    assert passed.verified()
    assert "secret-pool" not in passed.run("attribute", "--show", "--all").text
    passed.flip(passed.look_labels, passed.drawn()[0])
    assert passed.json("check", code=1)["changed"] == ["labels"]


def test_a_weak_judge_fails_early_and_its_items_join_calibration(ready):
    ready.open(wrong=0.4)
    found = ready.finish()
    assert (found["state"], found["look"]["status"]) == ("attribute", "failed")
    assert found["measurement"]["n"] < 50
    shown = {own["id"] for own in ready.json("attribute", code=0)["disagreements"]}
    assert shown & set(ready.drawn())
    assert "nothing has changed" in ready.run("fix", "--why", "none", code=2).text
    labelled = len(ready.drawn())
    ready.set("gate.min_agreement", 0.7)
    ready.run("fix", "--why", "a lower bar", code=0)
    assert ready.json("recalibrate")["measurement"]["n"] == 60 + labelled
    assert ready.verified()


def test_labels_count_in_the_order_drawn_up_to_a_gap_or_a_tie(opened):
    ids = opened.drawn()
    opened.label(ids[:7] + ids[8:])
    look = opened.json("confirm", code=1)["look"]
    assert (look["labelled"], look["waiting"]) == (7, 1)
    opened.label(ids[7:8])
    opened.label(ids[20:21], rater="b", wrong=ids)
    found = opened.json("confirm", code=1)
    assert (found["look"]["labelled"], found["look"]["ties"]) == (20, 1)
    assert "--adjudicator" in found["next"]
    decision = {"id": ids[20], "dimension": "quality", "label": opened.truth[ids[20]]}
    write_csv(opened.root / opened.folder / "adjudicated.csv", [decision])
    assert opened.json("run", code=0)["look"]["status"] == "passed"


def test_a_counted_label_stands_at_its_worse_value_and_a_deleted_item_at_the_worst(opened):
    ids = opened.drawn()
    opened.label(ids[:10], wrong=ids[:1])
    opened.run("confirm", code=1)
    opened.flip(opened.look_labels, ids[0], ids[1])
    opened.run("confirm", code=1)
    opened.flip(opened.look_labels, ids[1])
    opened.write_items(
        [i for i in opened.items(opened.folder) if i["id"] != ids[12]], opened.folder
    )
    (_, missed), (raised, _) = opened.finish()["measurement"]["confusion"]
    assert missed + raised == 3
    assert opened.verified()


def test_a_dry_run_gives_the_cost_and_tells_nothing(opened, tmp_path):
    twin = shutil.copytree(opened.root, tmp_path / "twin")
    opened.label()
    good = opened.run("confirm", "--dry-run", code=0).out
    shutil.copytree(twin, opened.root, dirs_exist_ok=True)
    opened.look_labels.unlink()
    opened.label(wrong=opened.drawn())
    assert opened.run("confirm", "--dry-run", code=0).out == good
    assert opened.look["status"] == "open"


@slow
def test_a_live_judge_is_asked_once_for_the_pool(fresh, fake_judge):
    fake_judge.answer = lambda asked: (
        fresh.said.get(asked.id) or ["no", "yes"][int(asked.id[-2]) % 2]
    )
    fresh.calibrated(0, judge__verdicts=None, judge__model="openai:gpt-4o-mini-2024-07-18")
    command, before = fresh.pool(500)[:3], len(fake_judge.asked)
    foreseen = fresh.json(*command, "--dry-run", code=0)
    assert foreseen["estimate"]["calls"] == 500
    assert 50 <= foreseen["drawn_look"]["likely"] <= 100
    assert len(fake_judge.asked) == before
    assert not (fresh.root / "gold/looks").exists()
    fresh.run(*command, code=1)
    assert len(fake_judge.asked) == before + 500
    assert fresh.finish()["certificate"]["repeatability"]["flips"] == 0
    assert fresh.run("run", code=0)
    assert fresh.verified()


@pytest.mark.parametrize("lost", ["the folder", pytest.param("the move", marks=slow)])
def test_a_kill_after_the_record_never_draws_anew(opened, lost):
    folder, drawn = opened.root / opened.folder, opened.items(opened.folder)
    if lost == "the folder":
        shutil.rmtree(folder)
    else:
        waiting = (folder / "undrawn.jsonl").read_text()
        (folder / "items.jsonl").rename(folder / "undrawn.jsonl")
        (folder / "undrawn.jsonl").write_text((folder / "undrawn.jsonl").read_text() + waiting)
        (opened.root / "pool.jsonl").unlink()
    assert opened.json("status")["next"] == "kappaloop confirm quality"
    opened.run("confirm", code=1)
    assert opened.items(opened.folder) == drawn


@slow
def test_each_look_that_does_not_pass_halves_the_next_one_s_chance_to_err(opened):
    first = set(opened.drawn())
    assert opened.draw["alpha"] == 0.025
    assert opened.json("confirm", "--abandon", code=0)["look"]["abandoned"]
    opened.open()
    assert opened.draw["alpha"] == 0.0125
    assert first.isdisjoint(opened.drawn())
    opened.edit_prompt()
    assert "ends the open look" in opened.run("status").text
    opened.run("recalibrate", "--same-verdicts", code=0)
    opened.open()
    assert opened.draw["alpha"] == 0.00625
    certificate = opened.finish()["certificate"]
    assert (certificate["looks"], certificate["failed_looks"]) == (3, 2)
    assert opened.verified()


@slow
def test_a_look_counts_though_the_trail_is_rolled_back_or_renamed(ready, tmp_path):
    kept = {path: path.read_bytes() for path in (ready.trail_path, ready.lock_path)}
    ready.open()
    for path, data in kept.items():
        path.write_bytes(data)
    ready.open(name="second")
    assert ready.draw["earlier"] == 1
    ready.config.rename(ready.config.with_name("renamed.toml"))
    write_csv(ready.labels, [row | {"dimension": "renamed"} for row in read_csv(ready.labels)])
    ready.name = "renamed"
    ready.run("calibrate", code=0)
    ready.open(name="third")
    assert ready.draw["earlier"] == 2


@slow
def test_only_a_new_certificate_resets_the_count(ready):
    ready.add(100, 30, split="holdout")
    ready.run("confirm", code=1)
    ready.run("attribute", code=0)
    ready.set("gate.min_agreement", 0.85)
    ready.run("fix", "--why", "a higher bar", code=0)
    ready.run("recalibrate", code=0)
    ready.open()
    assert ready.draw["earlier"] == 1
    assert ready.finish()["may_gate"]
    ready.set("gate.min_agreement", 0.86)
    assert ready.json("recalibrate", code=0)["measurement"]["n"] == 60 + 50
    ready.open(name="second")
    assert ready.draw["earlier"] == 0
    assert ready.verified()


@slow
def test_a_corrected_calibration_label_leaves_the_look_open(opened):
    opened.flip(opened.labels, "i0000x")
    opened.run("recalibrate", code=0)
    assert opened.finish()["certificate"]["looks"] == 1
    assert opened.verified()


@slow
def test_after_a_demotion_only_a_newer_pool_will_do(passed):
    ids = demote_and_fix(passed, "m1")
    assert "newer items" in passed.run(*passed.pool(), code=2).text
    passed.open(name="newer")
    assert passed.finish()["may_gate"]
    assert passed.verified()
    demote_and_fix(passed, "m2", ids)
    assert "newer items" in passed.run(*passed.pool(name="newer"), code=2).text


def test_an_edited_or_foreign_item_is_refused(opened):
    items = opened.items(opened.folder)
    opened.write_items([{**items[0], "text": "easier"}, *items[1:]], opened.folder)
    assert "line 1: this item was edited" in opened.run("confirm", code=2).text
    opened.write_items([*items, {"id": "mine", "text": "easy"}], opened.folder)
    assert "has not drawn this item" in opened.run("confirm", code=2).text


@slow
def test_a_pool_reads_alike_as_csv_and_in_any_order(ready):
    ready.pool()
    items = [json.loads(line) for line in (ready.root / "pool.jsonl").read_text().splitlines()]
    rows = "".join(f"{item['id']};{item['text']}\r\n" for item in reversed(items))
    (ready.root / "saved.csv").write_text(f"Traffic in March\r\n\r\nID;Text\r\n{rows}")
    found = []
    for name in ("pool.jsonl", "saved.csv"):
        root = shutil.copytree(ready.root, ready.root.with_name(name))
        twin = type(ready)(root)
        twin.run("confirm", "--pool", name, "--verdicts", "pool.csv", code=1)
        found.append(twin.draw["pool"] | {"path": ""})
    assert found[0] == found[1]


@slow
def test_challengers_share_the_count_even_while_their_looks_are_open(opened):
    judge = opened.config.read_text().partition("[judge]")[2].replace("simulated-1", "simulated-2")
    (opened.root / "configs/quality@rival.toml").write_text(f"[judge]{judge}")
    rival = copy(opened)
    rival.name = "quality@rival"
    opened.run("calibrate", rival.name, "--same-verdicts", code=0)
    opened.run(*opened.pool(name="second"), rival.name, code=1)
    assert rival.draw["alpha"] == 0.0125
    sheets = opened.run("label", rival.name, "--rater", "a", "--export", "--json", code=0).json
    assert (sheets["folder"], sheets["people"][0]["to_label"]) == (rival.folder, 50)
    labels = [{"id": id_, "rater": "a", "label": rival.truth[id_]} for id_ in rival.drawn()]
    write_csv(opened.root / "returned.csv", labels)
    imported = opened.run("import", opened.root / "returned.csv", "--json", code=0).json
    assert imported["next"] == "kappaloop confirm quality@rival"
    assert rival.json("confirm", rival.name, code=0)["state"] == "frozen"
    opened.run("confirm", "quality", "--abandon", code=0)
    opened.run("promote", rival.name, "--why", "it has passed", code=0)
    assert opened.json("check", code=0)["certificate"]["pool"]["path"] == "second.jsonl"
    assert opened.verified()
    (opened.root / "configs/quality@v1.toml").unlink()
    demote_and_fix(opened, "m1")
    assert "newer items" in opened.run(*opened.pool(name="second"), code=2).text


def test_no_look_opens_on_a_rubric_that_raters_could_not_go_by(fresh):
    fresh.run("init", "other", code=0)
    template = (fresh.root / "configs/prompts/other.md").read_text()
    (fresh.root / "configs/other.toml").unlink()
    fresh.prompt.write_text(template.split("# Task")[0] + "# Task\n{{ text }}\n")
    opening = fresh.calibrated().pool()
    assert "still the template" in fresh.run(*opening, code=2).text
    fresh.edit_prompt()
    fresh.run("recalibrate", "quality", "--same-verdicts", code=0)
    assert fresh.json(*opening, code=1)["look"]["status"] == "open"


def demote_and_fix(bench, sample, earlier=()):
    """Returns the ids of this failing sample and of the earlier ones."""
    ids = [*earlier, *bench.add(200, 70, sample=sample)]
    assert bench.json("run", code=1)["state"] == "degraded"
    bench.run("attribute", code=0)
    bench.edit_prompt(line=f"Mind what went wrong in {sample}.")
    bench.rejudge(also=ids)
    bench.run("fix", "--why", "a clearer rubric", code=0)
    bench.run("recalibrate", "--same-verdicts", code=0)
    return ids
