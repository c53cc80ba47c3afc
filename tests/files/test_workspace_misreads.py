"""A workspace's own files, and pools, with the traits that would be misread in silence."""

import json

import pytest
from workbench import add_csv, read_csv, write_csv


def test_a_rater_with_a_full_stop_is_no_second_rater(bench):
    first, _ = bench.add(2, raters=["ann"])
    add_csv(bench.labels, [{"id": first, "dimension": "quality", "rater": "Ann.", "label": "no"}])
    assert "line 4: the raters 'ann.' and 'ann'" in bench.run("calibrate", code=2).err


def test_a_recorded_verdict_with_a_full_stop_is_its_label(bench):
    bench.add(20, split="calibration")
    write_csv(bench.verdicts, [r | {"label": r["label"] + "."} for r in read_csv(bench.verdicts)])
    assert bench.json("calibrate")["measurement"]["confusion"] == [[10, 0], [0, 10]]


def test_a_field_in_single_braces_is_refused_for_a_judge_that_is_called(bench):
    bench.add(4, question="What is two and two?")
    bench.prompt.write_text('{question} {{ text }} Reply as {label} or {"label": "yes"}.')
    bench.run("status", code=0)
    bench.config.write_text(bench.config.read_text().rpartition("verdicts =")[0])
    bench.set("judge.command", ["never-run"])
    assert "never sees the field 'question'" in bench.run("calibrate", code=2).text


@pytest.mark.parametrize("telling", [True, False])
def test_calibrate_warns_of_an_input_that_gives_gold_away(bench, telling):
    bench.add(24, split="calibration")
    path = bench.root / "gold/items.jsonl"
    items = [json.loads(line) for line in path.read_text().splitlines()]
    for n, item in enumerate(items):
        item["extra"] = f"It is {('wrong', 'right')[n % 2 if telling else n // 2 % 2]}, I think."
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    bench.set("inputs", ["text", "extra"])
    assert ("'extra' alone gives gold away" in bench.run("calibrate").text) is telling


@pytest.mark.parametrize(
    ("name", "column", "flags"),
    [
        ("pool.jsonl", "trace_id", []),
        ("pool.csv", "Trace ID", []),
        ("pool.csv", "key", ["--id", "key"]),
    ],
)
def test_a_pools_ids_are_found_as_import_finds_them(bench, name, column, flags):
    bench.add(4)
    rows = [{column: f"t{n}", "text": f"Text {n}."} for n in range(6)]
    write_csv(bench.root / "pool.csv", rows)
    (bench.root / "pool.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    write_csv(bench.root / "v.csv", [{column: row[column], "label": "yes"} for row in rows])
    if flags:
        assert "--id" in bench.run("sample", name, "--size", 6, code=2).err
    bench.run("sample", name, "--size", 6, "--verdicts", "v.csv", *flags, code=0)
    assert '"id": "t5"' in (bench.root / "gold/items.jsonl").read_text()
    assert {"id": "t5", "label": "yes"}.items() <= {r["id"]: r for r in read_csv(bench.verdicts)}[
        "t5"
    ].items()


def test_a_graders_failure_that_was_imported_as_a_verdict_cannot_gate(frozen):
    rows = [
        row | {"explanation": "API error handling is fine."} for row in read_csv(frozen.verdicts)
    ]
    write_csv(frozen.verdicts, rows)
    frozen.run("check", code=0)
    rows[0]["explanation"] = "Could not extract JSON from llm-rubric response"
    write_csv(frozen.verdicts, rows)
    run = frozen.run("check")
    assert run.code and "line 2: the explanation is a grader's own failure" in run.text
    rows[0]["label"] = ""
    write_csv(frozen.verdicts, rows)
    frozen.run("check", code=1)
    assert frozen.json("recalibrate", code=0)["state"] == "holdout-confirm"
