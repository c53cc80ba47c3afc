"""Other tools' exports. tests/fixtures/exports/README.md says how each file was made."""

import contextlib
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from paired import read_paired

from kappaloop.errors import InputError
from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.model import Options

EXPORTS = Path(__file__).parents[1] / "fixtures" / "exports"
EMAILS = ["rater-a@example.com", "rater-b@example.com"]
NAMES = ["rater-a", "rater-b"]
UUIDS = [f"00000000-0000-0000-0000-00000000000{letter}" for letter in "ab"]


def load(name):
    text = (EXPORTS / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else [*map(json.loads, text.splitlines())]


@pytest.fixture
def save(tmp_path):
    def save(value):
        (tmp_path / "export.json").write_text(json.dumps(value))
        return tmp_path / "export.json"

    return save


def read(path, **options):
    return read_files(EXPORTS / path, options=Options(**options))


def labels(marks):
    return [mark.label for mark in sorted(marks)]


@pytest.mark.parametrize(
    ("name", "source", "raters", "judge"),
    [
        ("label-studio-snapshot.json", "label-studio", EMAILS, "model:judge-1"),
        ("argilla-flat.json", "argilla", UUIDS, "model:judge-1"),
        ("langfuse.json", "langfuse", NAMES, "model:eval"),
        ("langfuse-v3.jsonl", "langfuse", NAMES, "model:eval"),
        ("phoenix.csv", "phoenix", NAMES, "model:judge-1"),
        ("phoenix.json", "phoenix", NAMES, "model:judge-1"),
        ("arize.json", "arize", EMAILS, "model:eval"),
    ],
)
def test_the_same_quiz_from_each_tool(name, source, raters, judge):
    for named in (source, None):
        found = read_paired(EXPORTS / name, options=Options(dimension=["correct"], source=named))
        assert (found.labels, found.raters) == (["no", "yes"], raters)
        columns = (found.codes_of(0), found.codes_of(1), found.gold, found.verdict)
        rows = sorted(zip(found.ids, *columns, strict=True))
        assert [row[1:] for row in rows] == [(1, 1, 1, 1), (0, 0, 0, 1), (1, -1, 1, 1)]
        assert found.imported.verdicts.raters == {judge}


def test_label_studio(save):
    found = read("label-studio.json")
    assert found.items["q2"] == {"question": "What is the capital of France?", "answer": "Lyon"}
    marks = [mark[:5] for mark in found.ratings]
    assert ("q2", "correct", "user-1", "no", "It is Paris.") in marks
    assert ("q1", "clarity", "user-1", "5", "") in marks
    left = {what.split()[0]: count for what, count in found.left_out.items()}
    assert left == {"predictions": 3, "regions": 1, "skipped": 1}
    tasks = load("label-studio.json")
    tasks[2]["annotations"][0]["ground_truth"] = True
    assert [m[:2] for m in read(save(tasks)).adjudications] == [("q3", "correct")]


@pytest.mark.parametrize("name", ["label-studio.csv", "label-studio-min.json"])
def test_label_studios_flat_forms_match_its_json(name):
    flat = read(name, dimension=["correct", "clarity"]).ratings
    # JSON-MIN writes the task's number over the id in its data.
    marks = {("q" + mark.id.removeprefix("q"), *mark[1:4]) for mark in flat}
    assert marks == {mark[:4] for mark in read("label-studio.json").ratings}
    with pytest.raises(InputError, match=r"--dimension.*'correct'"):
        read(name)


def test_argillas_nested_form_cannot_show_a_discarded_response():
    found = read("argilla.json")
    assert len(found.ratings) == 6
    assert "discarded" in found.cautions[0]
    assert found.items == read("argilla-flat.json").items


def test_langfuse_as_csv_with_scores_of_two_names(tmp_path):
    scores = pd.DataFrame(load("langfuse.json")["data"]).rename(columns={"traceId": "trace_id"})
    scores.loc[scores.source == "EVAL", ["name", "source"]] = ["auto", "API"]
    scores.assign(
        dataType="BOOLEAN", value=scores.stringValue.eq("yes") * 1, stringValue=""
    ).to_csv(path := tmp_path / "scores.csv")
    with pytest.raises(InputError, match="--gold and --judge"):
        read_paired(path)
    found = read_paired(path, options=Options(gold=["correct"], judge=["auto"]))
    assert (found.labels, found.gold.tolist()) == (["false", "true"], [1, 0, 1])
    assert read(path, gold=["auto"]).ratings.raters == {"model:api"}


def test_phoenix_takes_items_from_its_spans():
    found = read_files(EXPORTS / "phoenix.csv", items=EXPORTS / "phoenix-spans.csv")
    assert set(found.items) == {mark.id for mark in found.ratings}
    assert {"input": "What is 2 + 2?", "output": "4"} in found.items.values()


def test_arize_as_a_data_frame(tmp_path):
    (tmp_path / "a.csv").write_text(
        "context.span_id,attributes.input.value,eval.c.label,eval.c.score,"
        "annotation.c.label,annotation.c.updated_by\ns1,hi,yes,1,no,rater-a\ns2,ho,,,,\n"
    )
    found = read(tmp_path / "a.csv")
    assert [m[:4] for m in found.ratings] == [("s1", "c", "rater-a", "no")]
    assert (labels(found.verdicts), found.items["s1"]) == (["yes", ""], {"input": "hi"})


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl"])
def test_promptfoos_failed_grader_is_unanswered(name, tmp_path):
    (tmp_path / "gold.csv").write_text("id,label\nq1,pass\nq2,fail\nq3,fail\n")
    found = read_paired(tmp_path / "gold.csv", EXPORTS / name)
    assert (found.dimension, found.verdict.tolist()) == ("correct", [1, 0, -1])


def test_promptfoos_thumbs_do_not_replace_the_verdict(save):
    results = sorted(load("promptfoo.jsonl"), key=lambda result: result["testIdx"])
    thumb = {"pass": False, "assertion": {"type": "human"}}
    results[0]["gradingResult"]["pass"] = False
    results[0]["gradingResult"]["componentResults"].append(thumb)
    found = read(save([*results, results[1] | {"promptIdx": 1}]))
    assert [m[:4] for m in found.ratings] == [("q1", "correct", "unnamed", "fail")]
    assert [(m.id, m.label) for m in found.verdicts] == [
        *[("q1", "pass"), ("q2", "fail"), ("q3", ""), ("q2#1", "fail")]
    ]


def test_inspects_edited_score_is_a_rating_and_the_original_the_verdict(tmp_path):
    found = read("inspect.json")
    assert labels(found.verdicts) == ["C", "C", ""]
    assert [(m.id, m.rater, m.label) for m in found.ratings] == [("q2", "rater-a", "I")]
    assert found.items["q1"] == {"input": "What is 2 + 2?", "output": "4", "target": "4"}
    with pytest.raises(InputError, match="inspect log convert"):
        read(tmp_path / "log.eval")


@pytest.mark.parametrize("name", ["mlflow.jsonl", "mlflow-frame.json"])
def test_mlflows_overridden_verdict_still_counts(name):
    found = read_paired(EXPORTS / name)
    outputs = [found.imported.items[id_]["output"] for id_ in found.ids]
    rows = sorted(zip(outputs, found.gold, found.verdict, strict=True))
    assert rows == [("4", 1, 1), ("7", 1, -1), ("Lyon", 0, 1)]
    assert found.raters == NAMES
    assert labels(read(name, gold=["expected_response"]).ratings) == ["Paris"]


def test_two_judges_are_never_mixed_unasked(save):
    records = load("argilla-flat.json")
    records[0]["correct.suggestion.agent"] = "judge-2"
    with pytest.raises(InputError, match="Name one with --judge"):
        read(save(records))
    assert [m.id for m in read(save(records), judge=["judge-2"]).verdicts] == ["q1"]


def test_a_field_can_be_the_id():
    assert set(read("argilla.json", id="answer").items) == {"4", "Lyon", "7"}
    with pytest.raises(InputError, match="same id and other content"):
        read("argilla.json", id="topic")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.glob("*.json*")))
def test_fuzz_a_value_of_the_wrong_kind_is_refused_or_accounted_for(name, save):
    def total(found):
        return len(found.ratings) + len(found.verdicts) + found.left_out.total()

    options = {"dimension": ["correct"]} if "min" in name else {}
    document, rng, accepted = load(name), random.Random(5), 0
    clean, spots = total(read(name, **options)), list(places(document))
    for parent, key in rng.sample(spots, min(len(spots), 120)):
        kept, parent[key] = (
            parent[key],
            rng.choice([None, "", "x", 0, True, [], [1], {}, {"a": []}]),
        )
        with contextlib.suppress(InputError):
            found = read(save(document), **options)
            accepted += 1
            # Replacing a list or an object removes the labels in it. Nothing else may.
            if parent[key] and not isinstance(kept, dict | list):
                assert total(found) >= clean, (key, parent[key])
        parent[key] = kept
    assert accepted > 10
