"""`import`: from a user's own file to a workspace."""

import json
from pathlib import Path

import pandas as pd
import pytest
from workbench import ROOT, Bench, cli, read_csv

EXPORTS = ROOT / "tests/fixtures/exports"


def imported(*arguments):
    run = cli("import", *arguments)
    assert run.code == 0, run.err
    return run.text


def content(root="."):
    """Every file that git would hold."""
    paths = (
        path for folder in ("configs", "gold", "state") for path in Path(root, folder).rglob("*")
    )
    kept = (".csv", ".json", ".jsonl", ".md", ".toml")
    return {str(path): path.read_bytes() for path in paths if path.suffix in kept}


def refused(*arguments, root="."):
    before, run = content(root), cli("-C", root, "import", *arguments)
    assert run.code == 2, run.text
    assert content(root) == before
    return run.err


def rows(path, *names):
    return [tuple(row[name] for name in names) for row in read_csv(Path(path))]


def test_from_one_file_to_a_certificate(results):
    text = imported(results)
    assert "quality: imported 240 labels, 120 verdicts, 120 new items" in text
    assert text.endswith("next: kappaloop calibrate quality")
    first = json.loads(Path("gold/items.jsonl").read_text().splitlines()[0])
    assert first == {"id": "q0", "question": "Is answer 0 right?"}
    assert cli("run").code == 0
    assert cli("audit", "verify").code == 0
    before = content()
    assert "Nothing to import" in imported(results)
    assert content() == before and cli("check").code == 0


def test_one_rater_and_no_items(save):
    lines = (f"q{n},{n % 2},{n % 2}" for n in range(120))
    assert 'next: kappaloop import --single-rater "REASON"' in imported(
        save("a.csv", "id,human,judge", *lines)
    )
    assert not Path("gold/items.jsonl").exists()
    assert "your reason in words" in refused("--single-rater", "REASON")
    imported("--single-rater", "One expert.")
    found = cli("run", "--json")
    assert found.code == 0 and "One expert." in found.out


@pytest.mark.parametrize(
    ("name", "tool", "raters", "labels", "left_out"),
    [
        (
            "label-studio-snapshot.json",
            "label-studio",
            2,
            5,
            "cancelled annotations (1): not rated",
        ),
        ("argilla-flat.json", "argilla", 2, 5, "discarded responses (1): not rated"),
        ("langfuse.json", "langfuse", 2, 5, ""),
        ("phoenix.csv", "phoenix", 2, 5, ""),
        ("arize.json", "arize", 2, 5, ""),
        ("mlflow.jsonl", "mlflow", 2, 5, "expectations (1)"),
        ("inspect.json", "inspect", 1, 1, ""),
    ],
)
def test_each_tools_export(name, tool, raters, labels, left_out):
    dimension = "model_graded_qa" if tool == "inspect" else "correct"
    arguments = (EXPORTS / name, "--from", tool, "--dimension", dimension)
    assert left_out in imported(*arguments)
    rated = rows("gold/labels.csv", "rater")
    assert (len(rated), len(set(rated))) == (labels, raters)
    assert len(rows(f"gold/verdicts/{dimension}-v1.csv")) == 3
    before = content()
    assert "Nothing to import" in imported(*arguments)
    assert content() == before


def test_promptfoos_verdicts_join_labels_from_a_table(save):
    export = EXPORTS / "promptfoo.json"
    assert "Name a file of labels before it" in cli("agree", export).err
    assert "Import those first" in refused(export, "--from", "promptfoo")
    imported(save("a.csv", "id,label", "q1,pass", "q2,fail", "q3,fail"), export)
    found = sorted(rows("gold/verdicts/correct-v1.csv", "id", "label"))
    assert found == [("q1", "pass"), ("q2", "fail"), ("q3", "")]


def test_a_response_of_unknown_status_is_not_taken_for_a_draft(save):
    text = (EXPORTS / "argilla-flat.json").read_text("utf-8")
    assert "status must be" in refused(save("a.json", text.replace("submitted", "sent", 1)))
    assert "imported 5 labels" in imported(save("a.json", text.replace("submitted", "Submitted")))


@pytest.mark.parametrize("name", ["phoenix.csv", "label-studio.csv"])
def test_an_export_that_was_saved_again_is_the_same_export(name):
    imported(EXPORTS / name, "--dimension", "correct")
    table = pd.read_csv(EXPORTS / name).rename(columns=lambda c: c.replace("_", " ").title())
    table.astype(dict.fromkeys(table.select_dtypes(int), float)).to_csv(name, index=False)
    assert "Nothing to import" in imported(name, "--dimension", "correct")


def test_a_rater_or_dimension_that_is_spelt_anew_is_no_second_one(save):
    imported(save("a.csv", "id,dimension,rater,label", "a,café,1,no"))
    again = save("b.csv", "id,dimension,rater,label", "a,cafe\u0301,1.0,no")
    assert "Nothing to import" in imported(again)


def test_a_models_labels_stay_marked():
    text = imported(EXPORTS / "phoenix.json", "--gold", "judge-1")
    assert "some gold labels are by a model: 'model:judge-1'" in text
    assert set(rows("gold/labels.csv", "rater")) == {("model:judge-1",)}


def test_a_stand_in_label_raises_no_doubt(save):
    assert "These count as labels" not in imported(save("a.csv", "id,human", "a,5"))


def test_answers_to_one_question_are_pointed_out(save, results):
    lines = (f"a{n},Question {n // 3}?,Answer {n}.,{n % 2}" for n in range(12))
    text = imported(save("a.csv", "id,question,answer,human", *lines), "--dry-run")
    assert "12 items have 4 values of 'question'" in text and 'group = "question"' in text
    assert "not independent" not in imported(results, "--dry-run")


def test_a_column_for_each_dimension(save):
    header = "id,human_tone,judge_tone,human_facts,judge_facts"
    imported(save("a.csv", header, "a,1,1,yes,no", "b,3,2,no,no"))
    assert rows("gold/verdicts/tone-v1.csv", "id", "label") == [("a", "1"), ("b", "2")]
    assert rows("gold/verdicts/facts-v1.csv", "id", "label") == [("a", "no"), ("b", "no")]
    assert sorted(cli("status", "--json").json["dimensions"]) == ["facts", "tone"]


def test_labels_items_and_verdicts_may_come_one_after_another(save):
    imported(save("one.csv", "id,rater,label", "a,rater-1,no", "b,rater-1,yes"))
    imported(save("two.csv", "id,rater,label", "a,rater-2,No", "b,rater-2,"))
    imported("--items", save("items.csv", "id,text", "a,first", "b,second"))
    imported(save("judge.csv", "id,verdict", "b,yes", "a,"))
    assert rows("gold/labels.csv", "id", "rater", "label") == [
        *[("a", "rater-1", "no"), ("b", "rater-1", "yes"), ("a", "rater-2", "no")]
    ]
    assert rows("gold/verdicts/quality-v1.csv", "id", "label") == [("b", "yes"), ("a", "")]
    assert len(Path("gold/items.jsonl").read_text().splitlines()) == 2
    assert "does not say who gave this one" in refused(save("c.csv", "id,label", "a,no"))
    assert "nearest is 'yes'" in refused(save("c.csv", "id,rater,label", "a,rater-3,yse"))
    assert "no id column" in refused(save("c.csv", "human,judge", "no,no"))
    assert "Leave --labels and --weights out" in refused("one.csv", "--labels", "yes,no")


def test_one_file_named_twice_gives_no_verdicts(save):
    save("a.csv", "id,label", "a,no", "b,yes")
    assert "no verdict for 2 labelled items" in imported("a.csv", "a.csv")


def test_other_verdicts_never_replace_the_recorded_ones(results, save):
    imported(results)
    before = Path("gold/verdicts/quality-v1.csv").read_bytes()
    assert "quality-v2.csv" in imported(save("b.csv", "id,verdict", "q0,no"))
    assert Path("gold/verdicts/quality-v1.csv").read_bytes() == before
    assert rows("gold/verdicts/quality-v2.csv", "id", "label") == [("q0", "no")]


def test_an_import_that_would_alter_what_is_frozen_says_so_first(frozen, save):
    held = frozen.side("holdout")[0]
    label = save("label.csv", "id,rater,label", f"{held},a,yes")
    changes = [
        [label],
        [save("third.csv", "id,rater,label", f"{held},c,no")],
        ["--items", save("item.csv", "id,text", f"{held},other")],
    ]
    for arguments in changes:
        message = refused(*arguments, root=frozen.root)
        assert "void the certificate of quality" in message and "--force" in message
        assert held not in message
    before = content(frozen.root)
    assert "would be void" in frozen.run("import", label, "--dry-run", code=0).text
    assert content(frozen.root) == before
    frozen.run("import", save("new.csv", "id,rater,label,judge,text", "n,a,no,no,new"), code=0)
    frozen.run("check", code=0)
    assert "is void" in frozen.run("import", label, "--force", code=0).text
    frozen.run("check", code=1)
    assert frozen.trail()[-1]["details"]["forced"]


def test_a_months_sample(frozen, save):
    def sample(wrong):
        labels = ["no", "yes"] * 21
        lines = (f"s{n},text {n},{labels[n]},{labels[n + (n < wrong)]}" for n in range(40))
        return save("march.csv", "id,text,human,judge", *lines)

    frozen.run("import", sample(2), "--sample", "march", code=0)
    assert frozen.json("monitor", "march", code=0)["measurement"]["confusion"] == [[19, 1], [1, 19]]
    assert "been measured" in refused(sample(0), "--sample", "march", "--force", root=frozen.root)
    assert "letters, digits" in refused("march.csv", "--sample", "../up", root=frozen.root)


def test_a_dry_run_or_a_refusal_leaves_an_empty_folder_empty(results):
    assert "would import 240 labels" in imported(results, "--dry-run")
    refused(results, "--labels", "bad,good")
    refused()
    assert [path.name for path in Path().iterdir()] == [results]


def test_an_import_that_is_cut_off_is_taken_back(save, monkeypatch):
    bench = Bench("workspace")
    bench.add(4)
    before, write, written = content(bench.root), Path.replace, []

    def cut_off(new, path):
        written.append(path.relative_to(bench.root.resolve()).parts[0])
        if written[-1] == "gold" and written.count("gold") == 3:
            raise KeyboardInterrupt
        return write(new, path)

    monkeypatch.setattr(Path, "replace", cut_off)
    bench.run("import", save("a.csv", "id,rater,label,judge,text", "n,a,no,no,new"), code=130)
    assert content(bench.root) == before


@pytest.fixture
def month(save):
    lines = (f"s{n},text {n},{label},{label}" for n, label in enumerate(["no", "yes"] * 20))
    return save("month.csv", "id,text,human,judge", *lines)


def test_verdicts_on_no_item_are_refused(bench, save):
    bench.add(4)
    later = bench.add(2, sample="march")

    def why(*ids, options=()):
        file = save("v.csv", "id,verdict", *(f"{id_},no" for id_ in ids))
        return refused(file, *options, root=bench.root)

    assert "none of its 2 ids" in (message := why("T-1", "T-2")) and "--id" in message
    assert "Give --sample march" in why(*later)
    assert "Leave --sample out" in why("i0000x", options=("--sample", "march"))
    some = bench.run("import", save("v.csv", "id,verdict", "i0000x,no", "T-1,no"), code=0).text
    assert "1 of 2 verdicts match no item" in some and "no column holds" not in some


def test_rows_that_were_numbered_are_named_as_the_cause(bench, save):
    bench.run("import", save("a.csv", "id,text,human,judge", "1,a,no,no", "2,b,yes,yes"), code=0)
    assert "without --id" in refused(save("v.csv", "id,verdict", "T-1,no"), root=bench.root)


@pytest.mark.parametrize("options", [(), ("--sample", "march")])
def test_the_same_items_under_new_ids_are_called_copies(bench, save, options):
    bench.add(4)
    file = save("a.csv", "id,text,human,judge", "T-0,secret-0000x,no,no", "T-1,other,yes,yes")
    assert "1 of 2 new items are copies" in bench.run("import", file, *options, code=0).text


def test_a_forgotten_sample_option_has_a_way_out(frozen, month):
    assert "takes --sample NAME" in frozen.run("import", month, code=0).text
    message = refused(month, "--sample", "march", root=frozen.root)
    files = ["gold/items.jsonl", "gold/labels.csv", "gold/verdicts/quality.csv"]
    assert f"delete their rows from {', '.join(files)}" in message
    frozen.remove(*(row["id"] for row in read_csv(frozen.labels) if row["id"].startswith("s")))
    assert "takes --sample" not in frozen.run("import", month, "--sample", "march", code=0).text
    assert "Give --sample march" in refused(month, "--sample", "april", root=frozen.root)
    frozen.run("monitor", code=0)
    assert "measured already" in refused(month, "--sample", "april", root=frozen.root)


def test_a_fixed_corpus_may_reuse_ids(bench, month, save):
    bench.set("monitor.fixed_corpus", "A regression set.")
    bench.run("import", month, code=0)
    bench.run("import", month, "--sample", "march", code=0)
    bench.run("import", save("v.csv", "id,verdict", "s0,no"), "--sample", "april", code=0)
