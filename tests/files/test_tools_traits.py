"""What other tools' exports hold besides plain labels: failures, repeats and reviews."""

import copy
import json
from pathlib import Path

import pytest
from imported import agree, imported, left_out
from workbench import ROOT, cli

from kappaloop import KappaloopError

EXPORTS = ROOT / "tests/fixtures/exports"
RUBRIC = {"type": "llm-rubric", "value": "Is right"}


def saved(value, name="export.json"):
    Path(name).write_text(json.dumps(value))
    return Path(name).resolve()


def load(name):
    text = (EXPORTS / name).read_text("utf-8")
    return json.loads(text) if name.endswith(".json") else [*map(json.loads, text.splitlines())]


def result(place, question, passed, *, thumb=None, reason="Fine.", output="An answer."):
    parts = [{"pass": passed, "reason": reason, "assertion": RUBRIC}]
    parts += [] if thumb is None else [{"pass": thumb, "assertion": {"type": "human"}}]
    return {
        "testIdx": place,
        "promptIdx": 0,
        "testCase": {"vars": {"question": question}, "assert": [RUBRIC]},
        "response": {"output": output},
        "gradingResult": {"pass": passed, "componentResults": parts},
    }


def promptfoo(results, name="export.json"):
    return saved({"evalId": "e", "results": {"results": results}}, name)


@pytest.mark.parametrize(
    ("reason", "unanswered"),
    [
        ("Could not extract JSON from llm-rubric response", 1),
        ("llm-rubric produced malformed response: SyntaxError", 1),
        ("Model grader produced a malformed response:\nmaybe", 1),
        ("API call error: 429", 1),
        ("No output", 1),
        ("No output format was followed.", 0),
        ("Logical error: the sum is wrong.", 0),
    ],
)
def test_a_promptfoo_graders_failure_is_told_by_its_reason(reason, unanswered):
    results = [result(0, "a", False, thumb=False, reason=reason), result(1, "b", True, thumb=True)]
    assert agree(promptfoo(results)).unanswered == unanswered


def test_a_promptfoo_grader_that_raised_is_unanswered():
    raised = result(0, "a", False, thumb=False) | {"error": "Invariant failed"}
    del raised["gradingResult"]["componentResults"][0]
    found = agree(promptfoo([raised, result(1, "b", True, thumb=True)]))
    assert (found.n, found.unanswered) == (2, 1)


def test_labels_follow_their_tests_into_a_run_with_repeats():
    answers = {"a": False, "b": True, "c": False, "d": True}
    first = [result(n, q, not ok, thumb=ok) for n, (q, ok) in enumerate(answers.items())]
    again = [result(n, q, answers[q]) for n, q in enumerate("aabbccdd")][::-1]
    files = promptfoo(first, "first.json"), promptfoo(again, "again.json")
    assert agree(*files).confusion == [[2, 0], [0, 2]]
    again[-1]["response"]["output"] = "Another answer."
    with pytest.raises(KappaloopError, match="another 'output' than in the first file"):
        agree(files[0], promptfoo(again, "again.json"))
    Path("gold.csv").write_text("id,label\ntest-0,pass\n")
    for command in ("agree", "import"):
        assert "give each test an `id`" in cli(command, "gold.csv", files[0]).err


def test_repeats_are_one_group_in_agree_and_in_a_workspace():
    runs = [result(n, f"q{n // 3}", n > 2, thumb=n > 2, output=f"Take {n}.") for n in range(6)]
    found = agree(promptfoo(runs))
    assert (found.n, found.groups) == (6, 2)
    assert agree("export.json", id="question").groups == 2
    cli("import", "export.json")
    assert 'group = "group"' in Path("configs/llm-rubric.toml").read_text()
    assert len({item["group"] for item in imported(promptfoo(runs)).items.values()}) == 2


def test_two_rubrics_of_one_name_must_both_pass():
    results = [result(0, "a", True, thumb=False), result(1, "b", True, thumb=True)]
    for own, passed in zip(results, (False, True), strict=True):
        own["gradingResult"]["componentResults"].append({"pass": passed, "assertion": RUBRIC})
    found = agree(promptfoo(results))
    assert found.confusion == [[1, 0], [0, 1]] and "`metric`" in str(found.notes)


def test_promptfoos_named_scores():
    results = [result(n, f"q{n}", True) | {"namedScores": {"tone": n}} for n in range(2)]
    Path("gold.csv").write_text("id,label\nq0,0\nq1,1\n")
    found = agree("gold.csv", promptfoo(results), id="question", judge="tone")
    assert found.confusion == [[1, 0], [0, 1]]


def test_inspects_epochs_are_one_group_and_its_failures_unanswered():
    log = load("inspect.json")
    sample = next(own for own in log["samples"] if own["id"] == "q1")
    older = {"value": "I", "explanation": "Grade not found in model output: hm"}
    log["samples"] = [
        sample,
        sample | {"epoch": 2, "scores": {"model_graded_qa": older}, "output": {"completion": "5"}},
        sample
        | {"epoch": 3, "scores": {}, "error": {"message": "x"}, "output": {"completion": "6"}},
    ]
    Path("gold.csv").write_text("id,label\nq1,C\nq1#2,I\nq1#3,I\n")
    found = agree("gold.csv", saved(log))
    assert (found.n, found.groups, found.unanswered) == (3, 1, 2)


def test_label_studios_rejected_and_prefilled_annotations():
    tasks = load("label-studio-snapshot.json")
    before = imported(saved(tasks), dimension="correct")
    tasks[0]["annotations"][0]["last_action"] = "rejected"
    tasks[1]["annotations"][0] |= {"last_action": None, "reviews": [{"accepted": False}]}
    tasks[0]["annotations"][1]["parent_prediction"] = 3
    after = imported(saved(tasks), dimension="correct")
    assert len(after.ratings) == len(before.ratings) - 2
    assert left_out(after.notes)["annotations that a reviewer rejected"] == 2
    assert "saw the verdict" in str(after.notes) and "saw the verdict" not in str(before.notes)


def test_an_mlflow_trace_that_was_scored_twice_counts_by_the_later_score():
    trace = load("mlflow.jsonl")[0]
    later = copy.deepcopy(trace["info"]["assessments"][0])
    later |= {"create_time": "2027-01-01T00:00:00Z", "feedback": {"value": "no"}}
    trace["info"]["assessments"].insert(0, later)
    found = imported(saved(trace), labels=["no", "yes"])
    assert [mark[3] for mark in found.verdicts] == ["no"] and "scored it again" in str(found.notes)


def test_two_scores_on_one_line_are_named_by_their_item():
    scores = load("langfuse.json")
    judged = next(own for own in scores["data"] if own["source"] == "EVAL")
    scores["data"].append(judged | {"stringValue": "no"})
    with pytest.raises(KappaloopError, match=r"gives the item '.+' both 'yes' and 'no'"):
        agree(saved(scores))


def test_the_judges_name_reaches_the_config():
    assert "model 'judge-1'" in cli("import", EXPORTS / "phoenix.json").text


def test_a_graders_failure_is_unanswered_in_a_plain_table_too(save):
    path = save("a.csv", "human,judge,reason", "no,no,API call error: 429", "yes,yes,Right.")
    assert agree(path).unanswered == 1
