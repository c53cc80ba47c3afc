"""From raters who disagree, through a new round of labels, to a certificate."""

import json
import shutil

import openpyxl
import pytest
from workbench import SHARED, Bench, add_csv, needs_shared, other, read_csv, write_csv

import kappaloop

RATERS = ("--rater", "a", "b")


def truth(id_):
    return "yes" if int(id_[1:-1]) % 2 else "no"


@pytest.fixture
def split(bench):
    """Raters who differ on a third of 240 items, with a note on each dispute."""
    ids = bench.add(240, 4)
    bench.disputed = set(ids[::3])
    rows = [{**row, "note": "", "label_round": ""} for row in read_csv(bench.labels)]
    for row in rows:
        if row["rater"] == "b" and row["id"] in bench.disputed:
            row |= {"label": other(row["label"]), "note": f"unsure of {row['id'][1:-1]}y"}
    write_csv(bench.labels, rows)
    bench.run("calibrate", code=1)
    return bench


def mend_rubric(bench, line="Odd numbers are right."):
    bench.run("attribute", code=0)
    bench.edit_prompt("Rubric", line)
    bench.run("fix", "--why", "a clearer rubric", code=0)


def start(bench, *flags):
    """Start a round, and return the ids on the first rater's sheet."""
    found = bench.run("label", "--again", *RATERS, "--export", *flags, "--json", code=0).json
    return sorted(fill(found["people"][0]["file"], lambda id_: None))


def fill(path, answer):
    book = openpyxl.load_workbook(path)
    ids = []
    for _, text, label, _ in book["Items"].iter_rows(min_row=2):
        assert label.value is None
        ids.append(text.value.replace("secret-", "i"))
        label.value = answer(ids[-1])
    book.save(path)
    return ids


def relabel(bench, ids, number=2, wrong=(), raters="ab"):
    rows = [
        {"id": id_, "dimension": bench.name, "rater": rater, "label_round": number}
        | {"label": other(truth(id_)) if rater == "b" and id_ in wrong else truth(id_)}
        for id_ in ids
        for rater in raters
    ]
    add_csv(bench.labels, rows)


def test_attribute_shows_the_disputed_calibration_items_and_no_others(split):
    calibration, holdout = set(split.side("calibration")), split.side("holdout")
    assert len(calibration) == len(holdout) == 120
    found = split.json("attribute", "--show", code=0)
    assert {item["id"] for item in found["disagreements"]} == calibration & split.disputed
    item = found["disagreements"][0]
    assert item["ratings"] == {"a": truth(item["id"]), "b": other(truth(item["id"]))}
    assert item["notes"] == {"b": f"unsure of {item['id'][1:-1]}y"}
    (pair,) = found["breakdown"]["raters"]
    assert pair["n"] == 120 and pair["judge"][0] > 0.9 > 0.5 > pair["kappa"]
    text = split.run("attribute", "--all", code=0).text
    assert "note from b: unsure of" in text and "judge's κ with each" in text
    assert not any(id_[1:-1] in text + json.dumps(found["disagreements"]) for id_ in holdout)


def test_a_note_that_names_a_holdout_item_does_not_show_it(split):
    held = split.side("holdout")[0]
    write_csv(split.labels, [{**row, "note": f"like {held}"} for row in read_csv(split.labels)])
    text = split.run("attribute", "--show", "--json", code=0).text
    assert "like [held out]" in text and held not in text


@needs_shared
def test_on_hanna_the_raters_failure_leads_to_the_disputed_items(tmp_path):
    root = shutil.copytree(SHARED / "data/hanna", tmp_path / "hanna")
    workspace = kappaloop.Workspace(root)
    name = sorted(path.stem for path in root.glob("configs/*.toml"))[0]
    failed = workspace.calibrate(name).dimensions[name]
    assert not failed.measurement.humans.passed and failed.next == f"kappaloop attribute {name}"
    found = workspace.attribute(name).dimensions[name]
    bench = Bench.__new__(Bench)
    bench.root = root
    assert len(found.disagreements) > 100
    assert {item.id for item in found.disagreements} <= set(bench.side("calibration"))
    assert all(len(set(item.ratings.values())) > 1 for item in found.disagreements)
    assert all(pair.judge for pair in found.breakdown.raters)


def test_a_new_round_on_sheets_leads_to_a_certificate(split):
    before = read_csv(split.labels)
    mend_rubric(split)
    assert "--again" in split.json("status")["next"]
    sheets = kappaloop.Workspace(split.root).label(raters=["a", "b"], again=True).people
    first, second = (fill(person.file, truth) for person in sheets)
    assert len(first) == 100 and set(first) == set(second)
    assert 20 < len(split.disputed.intersection(first)) < 47
    assert 35 < len(set(split.side("holdout")).intersection(first)) < 65
    split.run("import", sheets[0].file, code=0)
    assert "100 still to go" in split.run("recalibrate", code=2).err
    assert "--adjudicator" in split.run("import", split.root / "sheets", code=0).text
    assert read_csv(split.labels)[: len(before)] == before
    ties = split.disputed.difference(first)
    decisions = [{"id": id_, "dimension": split.name, "label": truth(id_)} for id_ in ties]
    write_csv(split.root / "gold/adjudicated.csv", decisions)
    found = split.json("run", code=0)
    humans = {"coefficient": "kappa", "value": 1, "n": 100, "passed": True}
    assert found["measurement"]["humans"] == humans
    assert found["certificate"]["earlier_labels"] == 280
    assert "280 of them date from before" in split.run("status").text
    split.run("audit", "verify", code=0)
    assert "no step has found" in split.run("label", "--again", *RATERS, "--export", code=2).err


@pytest.mark.slow
def test_the_page_asks_afresh_and_an_old_decision_does_not_outlive_its_round(split, visit):
    mend_rubric(split)
    ids = start(split)
    old = {"id": ids[0], "dimension": split.name, "label": other(truth(ids[0]))}
    write_csv(split.root / "gold/adjudicated.csv", [old])
    relabel(split, ids, wrong=ids[:1], raters="b")
    a, _, lead = visit("a", "b", adjudicator="lead")
    assert a.screen["left"] == 100
    assert sorted(a.work()) == ids
    assert "unsure" not in "".join(a.seen)
    queue = lead.post("show").json
    assert queue["agreement"][0]["humans"]["n"] == 100
    assert queue["ties"] == len(split.disputed.difference(ids)) + 1
    assert "2 under `label_round`" in split.run("recalibrate", code=2).err


def test_a_round_needs_a_changed_rubric_and_two_raters(split):
    assert "change the prompt's rubric" in split.run("label", "--again", *RATERS, code=2).err
    split.edit_prompt()
    assert "two raters" in split.run("label", "--again", "--rater", "a", "--export", code=2).err
    assert [entry["step"] for entry in split.trail()] == ["calibrate"]


def test_a_round_cannot_be_chosen_trimmed_or_padded(split):
    mend_rubric(split)
    clean = split.labels.read_bytes()
    relabel(split, sorted(split.disputed))
    assert "no such round is on record" in split.run("recalibrate", code=2).err
    split.labels.write_bytes(clean)
    ids = start(split)
    hard, easy = ids[:30], ids[30:]
    relabel(split, easy)
    assert "30 still to go" in split.run("recalibrate", code=2).err
    assert start(split, "--overlap", "all") == hard
    relabel(split, hard, wrong=hard)
    items, labels = split.items(), split.labels.read_bytes()
    split.remove(*hard)
    assert "took 30 items that gold/items.jsonl no longer has" in split.run("status").text
    split.write_items(items)
    split.labels.write_bytes(labels)
    relabel(split, easy, raters="c")
    assert "must label all of it" in split.run("recalibrate", code=2).err
    split.labels.write_bytes(labels)
    relabel(split, [item["id"] for item in items if item["id"] not in ids])
    assert split.json("recalibrate", code=1)["measurement"]["humans"]["n"] == 100
    split.run("audit", "verify", code=0)


@pytest.mark.slow
def test_trying_again_takes_twice_the_items_and_shows_on_the_certificate(split):
    mend_rubric(split)
    ids = start(split)
    relabel(split, ids, wrong=ids[:40])
    split.run("recalibrate", code=1)
    assert "change the prompt's rubric" in split.run("label", "--again", *RATERS, code=2).err
    mend_rubric(split, "Even numbers are wrong.")
    assert len(start(split)) == 200
    relabel(split, [item["id"] for item in split.items()], 3)
    waivers = split.json("run", code=0)["certificate"]["waivers"]
    assert "The raters agreed in round 3, after 2 rounds that failed." in waivers
    split.run("audit", "verify", code=0)


@pytest.mark.slow
def test_undoing_a_round_draws_the_same_items_again(split, tmp_path_factory):
    mend_rubric(split)
    saved = shutil.copytree(split.root / "state", tmp_path_factory.mktemp("saved") / "state")
    ids = start(split)
    shutil.rmtree(split.root / "state")
    shutil.copytree(saved, split.root / "state")
    assert start(split) == ids


def test_old_labels_do_not_pass_for_a_new_rounds(split, tmp_path_factory):
    old = tmp_path_factory.mktemp("old") / "labels.csv"
    columns = ("id", "dimension", "rater", "label")
    write_csv(old, [{name: row[name] for name in columns} for row in read_csv(split.labels)])
    mend_rubric(split)
    ids, before = start(split), split.labels.read_bytes()
    assert "left out 200 labels from before round 2" in split.run("import", old, code=0).text
    assert split.labels.read_bytes() == before
    write_csv(old, [{"id": i, "rater": r, "label": truth(i)} for i in ids for r in "ab"])
    split.run("import", old, code=0)
    assert sum(row["label_round"] == "2" for row in read_csv(split.labels)) == 200
    assert "tied on" in split.run("recalibrate", code=2).err
    assert "another label" not in split.run("agree", split.labels).text


def test_a_column_named_round_is_the_users_own(bench):
    bench.add(160)
    write_csv(bench.labels, [{**row, "round": "pilot"} for row in read_csv(bench.labels)])
    bench.run("calibrate", code=0)
    write_csv(bench.labels, [{**row, "label_round": "two"} for row in read_csv(bench.labels)])
    assert "line 2" in bench.run("confirm", code=2).err


@pytest.mark.slow
def test_an_item_that_is_erased_from_an_open_round_counts_as_a_dispute(split):
    mend_rubric(split)
    ids = start(split, "--overlap", "all")
    relabel(split, ids[2:])
    for id_ in ids[:2]:
        split.run("erase", id_, "--why", "asked", code=0)
    decision = {"id": ids[0], "dimension": split.name, "label": truth(ids[0])}
    write_csv(split.root / "gold/adjudicated.csv", [decision])
    humans = split.json("recalibrate", code=0)["measurement"]["humans"]
    assert (humans["n"], humans["value"]) == (240, pytest.approx(1 - 4 / 240, abs=1e-3))
    split.run("audit", "verify", code=0)


@pytest.mark.slow
def test_a_challenger_rests_on_its_dimensions_round(split):
    mend_rubric(split)
    relabel(split, start(split, "--overlap", "all"))
    judge = "[judge]" + split.config.read_text().partition("[judge]")[2]
    shutil.copy(split.verdicts, split.verdicts.with_name("other.csv"))
    judge = judge.replace("simulated-1", "simulated-2").replace("quality.csv", "other.csv")
    split.config.with_name("quality@other.toml").write_text(judge)
    split.run("run", "quality@other", code=0)
    split.run("audit", "verify", code=0)
