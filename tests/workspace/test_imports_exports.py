"""Other tools' exports. tests/fixtures/exports/README.md says how each file was made."""

import contextlib
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from imported import accounted_for, agree, imported, left_out

from kappaloop import KappaloopError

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
    return imported(EXPORTS / path, **options)


def labels(marks):
    return [mark[3] for mark in marks]


def raters(marks):
    return sorted({mark[2] for mark in marks})


@pytest.mark.parametrize(
    ("name", "source", "people", "judge"),
    [
        ("label-studio-snapshot.json", "label-studio", EMAILS, "judge-1"),
        ("argilla-flat.json", "argilla", UUIDS, "judge-1"),
        ("langfuse.json", "langfuse", NAMES, "eval"),
        ("langfuse-v3.jsonl", "langfuse", NAMES, "eval"),
        ("phoenix.csv", "phoenix", NAMES, "judge-1"),
        ("phoenix.json", "phoenix", NAMES, "judge-1"),
        ("arize.json", "arize", EMAILS, "eval"),
    ],
)
def test_the_same_quiz_from_each_tool(name, source, people, judge):
    for named in (source, None):
        found = read(name, dimension="correct", source=named)
        assert raters(found.ratings) == people
        given = {(mark[0], mark[2]): mark[3] for mark in found.ratings}
        rows = [[*(given.get((m[0], who)) for who in people), m[3]] for m in found.verdicts]
        assert rows == [["yes", "yes", "yes"], ["no", "no", "yes"], ["yes", None, "yes"]]
    measured = agree(EXPORTS / name, dimension="correct", judge=judge)
    assert (measured.labels, measured.confusion) == (["no", "yes"], [[0, 1], [0, 2]])


def test_label_studio(save):
    found = read("label-studio.json")
    assert found.items["q2"] == {"question": "What is the capital of France?", "answer": "Lyon"}
    marks = found.ratings
    assert ("q2", "correct", "user-1", "no", "It is Paris.") in marks
    assert ("q1", "clarity", "user-1", "5", "") in marks
    left = {what.split()[0]: count for what, count in left_out(found.notes).items()}
    assert left == {"predictions": 3, "regions": 1, "skipped": 1}
    tasks = load("label-studio.json")
    tasks[2]["annotations"][0]["ground_truth"] = True
    assert [m[:2] for m in read(save(tasks)).adjudications] == [("q3", "correct")]


@pytest.mark.parametrize("name", ["label-studio.csv", "label-studio-min.json"])
def test_label_studios_flat_forms_match_its_json(name):
    flat = read(name, dimension=["correct", "clarity"]).ratings
    # JSON-MIN writes the task's number over the id in its data.
    marks = {("q" + mark[0].removeprefix("q"), *mark[1:4]) for mark in flat}
    assert marks == {mark[:4] for mark in read("label-studio.json").ratings}
    with pytest.raises(KappaloopError, match=r"--dimension.*'correct'"):
        read(name)


def test_argillas_nested_form_cannot_show_a_discarded_response():
    found = read("argilla.json")
    assert len(found.ratings) == 6
    assert "discarded" in str(found.notes)
    assert found.items == read("argilla-flat.json").items


def test_langfuse_as_csv_with_scores_of_two_names(tmp_path):
    scores = pd.DataFrame(load("langfuse.json")["data"]).rename(columns={"traceId": "trace_id"})
    scores.loc[scores.source == "EVAL", ["name", "source"]] = ["auto", "API"]
    scores.assign(
        dataType="BOOLEAN", value=scores.stringValue.eq("yes") * 1, stringValue=""
    ).to_csv(path := tmp_path / "scores.csv")
    with pytest.raises(KappaloopError, match="--gold and --judge"):
        agree(path)
    found = agree(path, gold="correct", judge="auto")
    assert (found.labels, found.confusion) == (["false", "true"], [[0, 1], [0, 2]])
    assert raters(read(path, gold=["auto"]).ratings) == ["model:api"]


def test_phoenix_takes_items_from_its_spans():
    found = read("phoenix.csv", items=EXPORTS / "phoenix-spans.csv")
    assert set(found.items) == {mark[0] for mark in found.ratings}
    assert {"input": "What is 2 + 2?", "output": "4"} in found.items.values()


def test_arize_as_a_data_frame(tmp_path):
    (tmp_path / "a.csv").write_text(
        "context.span_id,attributes.input.value,eval.c.label,eval.c.score,"
        "annotation.c.label,annotation.c.updated_by\ns1,hi,yes,1,no,rater-a\ns2,ho,,,,\n"
    )
    found = read(tmp_path / "a.csv", labels=["no", "yes"])
    assert [m[:4] for m in found.ratings] == [("s1", "c", "rater-a", "no")]
    assert (labels(found.verdicts), found.items["s1"]) == (["yes", ""], {"input": "hi"})


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl"])
def test_promptfoos_failed_grader_is_unanswered(name, tmp_path):
    (tmp_path / "gold.csv").write_text("id,label\nq1,pass\nq2,fail\nq3,fail\n")
    found = imported(tmp_path / "gold.csv", EXPORTS / name)
    assert [mark[1::2] for mark in found.verdicts] == [("correct", v) for v in ("pass", "fail", "")]


def test_promptfoos_thumbs_do_not_replace_the_verdict(save):
    results = sorted(load("promptfoo.jsonl"), key=lambda result: result["testIdx"])
    thumb = {"pass": False, "assertion": {"type": "human"}}
    results[0]["gradingResult"]["pass"] = False
    results[0]["gradingResult"]["componentResults"].append(thumb)
    found = read(save([*results, results[1] | {"promptIdx": 1}]))
    assert [m[:4] for m in found.ratings] == [("q1", "correct", "unnamed", "fail")]
    assert [m[0:4:3] for m in found.verdicts] == [
        *[("q1", "pass"), ("q2", "fail"), ("q2#1", "fail"), ("q3", "")]
    ]


def test_inspects_edited_score_is_a_rating_and_the_original_the_verdict(tmp_path):
    found = read("inspect.json")
    assert labels(found.verdicts) == ["C", "C", ""]
    assert [(m[0], *m[2:4]) for m in found.ratings] == [("q2", "rater-a", "I")]
    assert found.items["q1"] == {"input": "What is 2 + 2?", "output": "4", "target": "4"}
    with pytest.raises(KappaloopError, match="inspect log convert"):
        read(tmp_path / "log.eval")


@pytest.mark.parametrize("name", ["mlflow.jsonl", "mlflow-frame.json"])
def test_mlflows_overridden_verdict_still_counts(name):
    found = read(name)
    gold = {mark[0]: mark[3] for mark in found.ratings}
    rows = sorted((found.items[m[0]]["output"], gold[m[0]], m[3]) for m in found.verdicts)
    assert rows == [("4", "yes", "yes"), ("7", "yes", ""), ("Lyon", "no", "yes")]
    assert raters(found.ratings) == NAMES
    assert labels(read(name, gold=["expected_response"]).ratings) == ["Paris"]


def test_two_judges_are_never_mixed_unasked(save):
    records = load("argilla-flat.json")
    records[0]["correct.suggestion.agent"] = "judge-2"
    with pytest.raises(KappaloopError, match="Name one with --judge"):
        read(save(records))
    assert [m[0] for m in read(save(records), judge=["judge-2"]).verdicts] == ["q1"]


def test_a_field_can_be_the_id():
    assert set(read("argilla.json", id="answer").items) == {"4", "Lyon", "7"}
    with pytest.raises(KappaloopError, match="same id and other content"):
        read("argilla.json", id="topic")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.glob("*.json*")))
@pytest.mark.parametrize("rounds", [8, pytest.param(120, marks=pytest.mark.slow)])
def test_fuzz_a_value_of_the_wrong_kind_is_refused_or_accounted_for(name, rounds, save):
    options = {"dimension": ["correct"]} if "min" in name else {"needs_gold": "promptfoo" in name}
    document, rng, accepted = load(name), random.Random(5), 0
    clean, spots = accounted_for(save(document), **options), list(places(document))
    for parent, key in rng.sample(spots, min(len(spots), rounds)):
        kept, parent[key] = (
            parent[key],
            rng.choice([None, "", "x", 0, True, [], [1], {}, {"a": []}]),
        )
        with contextlib.suppress(KappaloopError):
            total = accounted_for(save(document), **options)
            accepted += 1
            # Replacing a list or an object removes the labels in it. Nothing else may.
            if parent[key] and not isinstance(kept, dict | list):
                assert total >= clean, (key, parent[key])
        parent[key] = kept
    assert accepted > rounds / 12
