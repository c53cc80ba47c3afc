"""`agree` and `import` offer --score, and take scores from a CSV to a frozen judge."""

import json
import shlex

import pytest
from unsure import gold, labelled, number
from workbench import cli, read_csv, write_csv


def table(path, columns=("human", "judge_score"), size=240, words=("fail", "pass")):
    rows = []
    for n in range(size):
        passes = n % 2 == 1
        score = (0.75 if passes != (n % 37 == 0) else 0.45) + n % 20 / 100
        rows.append(
            {"id": f"i{n:04}x", "text": f"item {n}"}
            | dict(zip(columns, (words[passes], round(score, 2)), strict=True))
        )
    write_csv(path, rows)
    return path


def test_scores_go_from_a_csv_to_a_frozen_judge_by_the_commands_that_are_offered(tmp_path):
    file, root = table(tmp_path / "results.csv"), tmp_path / "workspace"
    root.mkdir()
    refused = cli("agree", file)
    assert (refused.code, "add --score 0,1." in refused.text) == (2, True)
    shown = cli("agree", file, "--score", "0,1")
    assert "κ is cross-validated" in shown.text
    command = shlex.split(shown.out.rpartition("next: kappaloop")[2])
    assert cli("-C", root, *command, "--single-rater", "one expert").code == 0
    found = cli("-C", root, "run", "--json").json["dimensions"]["quality"]
    assert found["state"] == "frozen"
    assert 0.63 < found["certificate"]["fitted"]["cuts"][0] <= 0.76
    assert cli("-C", root, "agree", root / "gold/labels.csv", "--json").json["n"] == 120


@pytest.mark.parametrize("columns", [("label", "score"), ("human", "probability")])
def test_the_order_of_words_and_of_rows_changes_nothing(tmp_path, columns):
    plain = cli("agree", table(tmp_path / "a.csv"), "--score", "0,1", "--json").json
    file = table(tmp_path / "b.csv", columns, words=("incorrect", "correct"))
    write_csv(file, read_csv(file)[::-1])
    assert "--score" in cli("agree", file).text
    found = cli("agree", file, "--score", "0,1", "--json").json
    assert found["labels"] == ["incorrect", "correct"]
    assert (found["confusion"], found["interval"]) == (plain["confusion"], plain["interval"])


def test_numbers_that_are_labels_stay_labels_without_the_flag(tmp_path):
    rows = [{"id": n, "human": n % 3 + 1, "judge_score": n % 3 + 2} for n in range(60)]
    write_csv(
        file := tmp_path / "a.csv",
        [row | {"judge_score": min(row["judge_score"], 3)} for row in rows],
    )
    assert cli("agree", file, "--json").json["kappa"] == 0
    write_csv(file, rows)
    assert cli("agree", file, "--score", "1,5", "--json").json["kappa"] == 1
    assert cli("agree", file, "--score", "1,3", "--json").json["unanswered"] == 20
    assert "lowest score and then" in cli("agree", file, "--score", "5").text


def test_an_export_gives_its_score_in_place_of_its_label(tmp_path):
    def rows(n):
        common = {"span_id": f"{n:016x}", "annotation_name": "tone"}
        yield common | {"annotator_kind": "HUMAN", "result": {"label": "ab"[n % 2]}}
        yield common | {"annotator_kind": "LLM", "result": {"label": "b", "score": 6 + n % 2 * 3}}

    (file := tmp_path / "phoenix.json").write_text(
        json.dumps([r for n in range(40) for r in rows(n)])
    )
    assert cli("agree", file, "--json").json["kappa"] == 0
    assert cli("agree", file, "--score", "0,10", "--json").json["kappa"] == 1


def test_import_keeps_the_judges_confidence(tmp_path):
    ids = [f"i{n:04}x" for n in range(30)]
    rows = [
        {
            "id": i,
            "text": number(i),
            "human": gold(i),
            "judge": labelled(i)["label"],
            "confidence": labelled(i)["confidence"],
        }
        for i in ids
    ]
    write_csv(tmp_path / "a.csv", rows)
    assert cli("-C", tmp_path, "import", tmp_path / "a.csv").code == 0
    saved = read_csv(tmp_path / "gold/verdicts/quality-v1.csv")
    assert [float(row["confidence"]) for row in saved] == [row["confidence"] for row in rows]
