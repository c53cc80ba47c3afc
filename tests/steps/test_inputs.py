"""Workspace files as people really write them."""

import pytest
from workbench import Bench, add_csv, cli, read_csv, write_csv


def figures(bench):
    found = bench.json("calibrate")["measurement"]
    return found["confusion"], found["interval"], found["humans"], bench.side("holdout")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Our labels\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("id,", "ID,").replace("label", "Label").replace("yes", " Yes "),
        lambda text: "\n".join([text.split("\n")[0], *reversed(text.split("\n")[1:])]),
        lambda text: text + text.split("\n")[1] + "\n",
    ],
)
def test_resaved_files_give_the_clean_result(tmp_path, resave):
    clean, messy = Bench(tmp_path / "clean"), Bench(tmp_path / "messy")
    for bench in (clean, messy):
        bench.add(100, 12)
    messy.write_items(messy.items()[::-1])
    for path in (messy.labels, messy.verdicts):
        path.write_bytes(resave(path.read_text()).encode())
    assert figures(messy) == figures(clean)


def label(id_, value, rater="a"):
    return {"id": id_, "dimension": "quality", "rater": rater, "label": value}


def append(path, data):
    path.write_bytes(path.read_bytes() + data)


FAULTS = [
    (lambda b: add_csv(b.labels, [label("i0001x", "yse", "c")]), ["labels.csv, line 202", "'yes'"]),
    (lambda b: add_csv(b.labels, [label("i0001x", "no", "A")]), ["line 202", "line 4 "]),
    (lambda b: add_csv(b.labels, [label("ghost", "no")]), ["line 202", "items.jsonl"]),
    (lambda b: add_csv(b.labels, [label("i0001x", "no", "")]), ["line 202", "no rater"]),
    (lambda b: append(b.labels, b"i0001x,qualty,c,no\n"), ["line 202", "'qualty'"]),
    (lambda b: append(b.labels, b"i0001x,<b>Quality</b>,c,no\n"), ["line 202", "no config"]),
    (lambda b: append(b.verdicts, b"i0001x,no\n"), ["line 102", "line 3 "]),
    (lambda b: write_csv(b.verdicts, read_csv(b.verdicts)[2:]), ["i0000x, i0001x"]),
    (lambda b: b.verdicts.write_text(b.verdicts.read_text().replace("x,", "x,0.")), ["wrong"]),
    (lambda b: b.verdicts.unlink(), ["quality.csv", "missing"]),
    (lambda b: append(b.verdicts, b'x,"no\n'), ["line 102"]),
    (lambda b: append(b.verdicts, b"x,no,1,2\n"), ["line 102"]),
    (lambda b: append(b.labels, b"\xe9,quality,a,\n"), ["--encoding", "`encoding`"]),
    (lambda b: append(b.root / "gold/items.jsonl", b"{oops\n"), ["items.jsonl, line 101"]),
    (lambda b: append(b.root / "gold/items.jsonl", b'{"id": "i0000x"}\n'), ["line 101", "line 1 "]),
    (lambda b: b.edit_item("i0004x", weight=-1), ["line 5", "weight"]),
    (lambda b: b.edit_item("i0004x", split="test"), ["line 5", "holdout"]),
    (lambda b: b.set("gate.treshold", 0.7), ["quality.toml, line", "`threshold`"]),
    (lambda b: b.set("threshold", 0.7), ["under [gate]"]),
    (lambda b: b.set("gate.threshold", 60), ["gate.threshold", "1"]),
    (lambda b: b.set("gate.mix", {"no": 0.5}), ["every label"]),
    (lambda b: b.set("positive", "good"), ["'good'"]),
    (lambda b: b.set("weights", [[0, 1]]), ["2 rows"]),
    (lambda b: b.set("group", "promt"), ["'promt'", "text"]),
    (lambda b: b.set("judge.prompt", "../outside.md"), ["outside the workspace"]),
    (lambda b: b.prompt.write_text("{{ answer }}"), ["line 1", "'answer'"]),
    (lambda b: b.prompt.write_text("{{ split }}"), ["never inputs"]),
    (lambda b: b.config.write_text("labels = ["), ["quality.toml", "TOML"]),
    (lambda b: b.edit_item("i0004x", text="../../secret.png"), ["line 5", "inside the workspace"]),
]


@pytest.mark.parametrize(("spoil", "clues"), FAULTS)
def test_bad_input_names_its_cause_and_records_nothing(bench, spoil, clues):
    bench.add(100)
    spoil(bench)
    message = bench.run("calibrate", code=2).err
    assert all(clue in message for clue in clues), message
    assert not list(bench.root.glob("state/**/*.json*"))


def test_the_encoding_key_reads_other_bytes(bench):
    bench.add(100, raters=["é", "b"])
    bench.labels.write_bytes(bench.labels.read_text().encode("cp1252"))
    bench.set("encoding", "cp1252")
    assert bench.json("run", code=0)["certificate"]["raters"] == {"b": 100, "é": 100}


def test_unanswered_items_count_against_the_judge_and_strays_are_listed(bench):
    bench.add(100, split="calibration")
    rows = read_csv(bench.verdicts)
    for row in rows[:30]:
        row["label"] = ""
    rows[0]["label"] = "perhaps"
    write_csv(bench.verdicts, [*rows, {"id": "extra", "label": "no"}])
    text = bench.run("calibrate", code=1).text
    assert "i0000x ('perhaps')" in text and "1 verdict on ids with no gold" in text
    found = bench.json("status")["measurement"]
    assert (found["unanswered"], found["confusion"]) == (30, [[35, 15], [15, 35]])


def test_pasted_copies_are_no_new_evidence(tmp_path):
    once, pasted = Bench(tmp_path / "once"), Bench(tmp_path / "pasted")
    for bench, times in ((once, 1), (pasted, 5)):
        for _ in range(times):
            bench.add(40, 2, split="calibration")
            bench.add(40, split="holdout")
        bench.write_items([{**i, "text": f"t{n % 80}"} for n, i in enumerate(bench.items())])
    a, b = (bench.json("calibrate", code=0)["measurement"] for bench in (once, pasted))
    assert (a["interval"], a["groups"], a["humans"]) == (b["interval"], b["groups"], b["humans"])
    assert "40 groups" in pasted.run("confirm", "--anyway", code=2).err


def test_copies_of_easy_items_do_not_lift_a_judge_over_the_gate(bench):
    bench.add(40, 14, split="calibration")
    copies = bench.add(200, split="calibration")
    texts = {id_: f"easy {n % 2}" for n, id_ in enumerate(copies)}
    bench.write_items([{**i, "text": texts.get(i["id"], i["text"])} for i in bench.items()])
    assert "Counting each once" in bench.run("calibrate", code=1).text


def test_ids_and_labels_are_text(bench):
    bench.set("labels", ["None", "NA"])
    bench.set("positive", None)
    bench.set("humans.single_rater", "A test.")
    bench.write_items([{"id": i, "text": str(i), "split": "calibration"} for i in (7, "007")])
    write_csv(bench.labels, [label("7", "None"), label("007", "na")])
    write_csv(bench.verdicts, [{"id": "007", "label": "NA"}, {"id": "7.0", "label": "none"}])
    assert bench.json("calibrate", code=1)["measurement"]["confusion"] == [[1, 0], [0, 1]]


def test_hostile_text_stays_text_in_the_terminal(bench):
    bench.add(40, 20, split="calibration")
    bench.edit_item("i0000x", text="[red]{{ x }} \x1b[2J<script>=1+1\nnext: rm -rf")
    bench.run("calibrate", code=1)
    out = bench.run("attribute", "--all", code=0).out
    assert "[red]{{ x }} \\x1b[2J<script>=1+1 next: rm -rf" in out
    assert "\x1b" not in out


def test_recorded_verdicts_need_no_items_file(bench):
    bench.add(160, 4)
    (bench.root / "gold/items.jsonl").unlink()
    for command in ("run", "check", "probe"):
        bench.run(command, code=0)


def test_a_folder_that_is_no_workspace_and_an_unknown_dimension(tmp_path, bench):
    assert "kappaloop init" in cli("-C", tmp_path / "nowhere", "calibrate").err
    assert not (tmp_path / "nowhere").exists()
    assert "'quality'" in bench.run("status", "qualty", code=2).err
