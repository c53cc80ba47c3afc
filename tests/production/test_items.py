import json
from itertools import pairwise

import pytest
from workbench import Bench, write_csv


def exported(bench, *arguments):
    return [json.loads(line) for line in bench.run("items", *arguments, code=0).out.splitlines()]


def test_holds_ids_and_inputs_and_nothing_else(bench):
    ids = bench.add(40, split="holdout", weight=2, gold="yes")
    items = exported(bench)
    assert sorted(item["id"] for item in items) == ids
    assert {tuple(item) for item in items} == {("id", "text")}


def test_the_order_follows_neither_the_sides_nor_the_file(frozen):
    order, holdout = [item["id"] for item in exported(frozen)], set(frozen.side("holdout"))
    switches = sum((a in holdout) != (b in holdout) for a, b in pairwise(order))
    assert 55 <= switches <= 95  # 75 are expected at random, and the file has one.
    frozen.write_items(frozen.items()[::-1])
    assert [item["id"] for item in exported(frozen)] == order


def test_its_output_is_enough_for_an_outside_judge(bench):
    bench.add(120)
    bench.verdicts.unlink()
    result = bench.run("items", "--output", "out/items.jsonl", code=0)
    assert "secret" not in result.text and "gold/verdicts/quality.csv" in result.text
    items = map(json.loads, (bench.root / "out/items.jsonl").read_text().splitlines())
    answers = [{"id": i["id"], "label": ["no", "yes"][int(i["text"][7:-1]) % 2]} for i in items]
    write_csv(bench.verdicts, answers)
    assert bench.json("run", code=0)["state"] == "frozen"


def test_a_failed_sample_is_included_once_it_has_joined(frozen):
    sample = frozen.add(40, 20, sample="2026-01")
    assert sorted(item["id"] for item in exported(frozen, "--sample", "2026-01")) == sample
    frozen.run("run", code=1)
    assert len(exported(frozen)) == 160
    frozen.run("attribute", code=0)
    assert set(sample) < {item["id"] for item in exported(frozen)}


def test_a_dimension_gets_its_own_items_and_those_that_await_labels(bench):
    own = bench.add(4)
    tone = Bench(bench.root, "tone")
    tone.made = 100
    theirs = tone.add(3)
    bench.write_items([*bench.items(), {"id": "new", "text": "t"}, {"id": "odd", "other": "t"}])
    assert sorted(item["id"] for item in exported(bench, "quality")) == [*own, "new"]
    assert sorted(item["id"] for item in exported(bench)) == [*own, *theirs, "new"]


def test_text_survives_and_cannot_steer_a_terminal(bench):
    text = "\x1b[2J\x9b\u202e é 😀\n"
    bench.edit_item(bench.add(2)[0], text=text)
    out = bench.run("items", code=0).out
    assert out.replace("\n", "").isprintable() and out.isascii()
    assert text in [item["text"] for item in exported(bench)]


@pytest.mark.parametrize("output", ["gold/items.jsonl", "state/quality.trail.jsonl", "items.xlsx"])
def test_never_replaces_gold_or_the_record(frozen, output):
    before = frozen.items(), frozen.trail()
    assert "--output" in frozen.run("items", "--output", output, code=2).err
    assert (frozen.items(), frozen.trail()) == before


def test_nothing_to_export_is_an_error(bench):
    assert "holds no item" in bench.run("items", code=2).err
    assert "no sample" in bench.run("items", "--sample", "absent", code=2).err
