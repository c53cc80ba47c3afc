"""Deferred items go to people, whose labels then count in the judge's place."""

import json

import openpyxl
import pytest
from workbench import read_csv, write_csv

SAID = [("yes", 0.99)] * 5 + [("no", 0.99), ("", "")] + [("yes", 0.1)] * 3


def traffic(bench, text="new"):
    items = [{"id": f"p{n}", "text": f"{text} {n}"} for n in range(10)]
    (bench.root / "traffic.jsonl").write_text("".join(json.dumps(i) + "\n" for i in items))
    rows = [{"id": f"p{n}", "label": a, "confidence": b} for n, (a, b) in enumerate(SAID)]
    write_csv(bench.root / "said.csv", rows)


def judge(bench, *options, code=0):
    files = [bench.root / name for name in ("traffic.jsonl", "said.csv", "out.csv")]
    return bench.run(
        "judge", files[0], "--verdicts", files[1], "--output", files[2], *options, code=code
    )


def gate(bench, *options, file="out.csv", code=None):
    return bench.json("gate", bench.root / file, "--min-pass-rate", 0.7, *options, code=code)


def label(bench, **labels):
    rows = [{"id": i, "dimension": "quality", "rater": "a", "label": v} for i, v in labels.items()]
    write_csv(bench.root / "gold/queues/may/labels.csv", rows)


@pytest.fixture
def queued(deferring):
    traffic(deferring)
    assert "label --queue may" in judge(deferring, "--queue", "may").text
    return deferring


def test_judge_marks_each_row_and_queues_the_deferred_items(queued):
    rows = [(row["label"], row["deferred"].lower()) for row in read_csv(queued.root / "out.csv")]
    assert rows == [("yes", "false")] * 5 + [("no", "false"), ("", "false")] + [("", "true")] * 3
    judge(queued, "--queue", "may")
    assert [item["id"] for item in queued.items("gold/queues/may")] == ["p7", "p8", "p9"]


def test_gate_goes_by_the_low_end_until_people_have_labelled(queued):
    for file in ("out.csv", "said.csv"):
        found = gate(queued, file=file, code=1)
        assert (found["pass_rate"], found["unanswered"]) == (0.5, 1)
        assert found["deferral"]["pass_range"] == [0.5, 0.8]
    label(queued, p7="yes")
    assert gate(queued, "--queue", "may", code=1)["deferral"]["pass_range"] == [0.6, 0.8]
    label(queued, p7="yes", p8="yes", p9="no")
    assert gate(queued, "--queue", "may", code=0)["deferral"]["pass_range"] == [0.7, 0.7]
    gate(queued, code=1)


def test_labels_never_stand_for_other_items_with_the_same_ids(queued):
    label(queued, p7="yes", p8="yes", p9="yes")
    traffic(queued, "the next release")
    assert "Give --queue a new name" in judge(queued, "--queue", "may", code=2).text
    judge(queued)
    assert gate(queued, "--queue", "may", code=1)["deferral"]["labelled"] == 0


def test_a_queue_is_no_evidence_and_stays_in_its_folder(queued):
    assert "as a sample" in queued.run("monitor", "gold/queues/may", code=2).text
    assert "cannot name a queue" in judge(queued, "--queue", "../samples/x", code=2).text
    shown = queued.run(
        "gate", queued.root / "out.csv", "--min-pass-rate", 1, "--queue", "mya", code=2
    )
    assert "holds may" in shown.text


@pytest.mark.slow
def test_label_serves_the_queue_and_its_sheets_come_back_to_it(queued):
    shown = queued.run(
        "label", "--queue", "may", "--rater", "a", "--export", queued.root / "sheets", code=0
    )
    assert "gold/queues/may" in shown.text
    book = openpyxl.load_workbook(path := queued.root / "sheets/queue-may-a.xlsx")
    header, *rows = book.worksheets[0].iter_rows()
    for row in rows:
        row[[cell.value for cell in header].index("label: quality")].value = "yes"
    book.save(path)
    queued.run("import", path, code=0)
    assert gate(queued, "--queue", "may", code=0)["pass_rate"] == 0.8
    queued.run("check", code=0)


def test_export_says_how_many_deferred_items_it_leaves_out(queued):
    found = queued.run("export", "verdicts", "--verdicts", queued.root / "out.csv", code=0)
    assert "Left out: 3 items that the judge deferred" in found.text and "p9" not in found.out
    assert "that the judge deferred" in queued.run("export", "verdicts", code=0).text
