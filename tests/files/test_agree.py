"""`agree`: from a user's own file to a κ."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from sklearn.metrics import cohen_kappa_score
from workbench import cli

GOLD, JUDGE = ["no", "yes", "yes", "no", "yes"], ["no", "yes", "no", "no", "yes"]
FRAME = pd.DataFrame({"id": list("abcde"), "human": GOLD, "judge": JUDGE})
MATRIX = [[2, 0], [1, 2]]


def agree(*arguments):
    run = cli("agree", *arguments, "--json")
    assert run.code == 0, run.err
    return run.json


def refusal(*arguments):
    run = cli("agree", *arguments)
    assert (run.code, run.out) == (2, "")
    return run.err


def test_the_answer_comes_first_and_nothing_is_written(results):
    run = cli("agree", results)
    assert run.out.startswith("κ 0.93 (unweighted), 95% interval ")
    assert "labels from 'rater1', 'rater2'; verdicts from 'judge'" in run.text
    assert (run.code, run.err, [path.name for path in Path().iterdir()]) == (0, "", [results])


def test_json_is_the_measurement_alone(results):
    found, table = agree(results), pd.read_csv(results)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(table.rater1, table.judge))
    assert (found["n"], found["confusion"], found["passed"]) == (120, [[58, 2], [2, 58]], True)
    assert found["humans"] == {"coefficient": "kappa", "value": 1, "n": 120, "passed": True}
    assert not {"read", "workspace"} & found.keys()


def test_labels_look_reversed_only_beyond_doubt(save):
    crossed = ["no,yes", "yes,no"] * 10
    assert "look reversed" in cli("agree", save("a.csv", "human,judge", *crossed)).text
    by_chance = save("a.csv", "human,judge", *crossed, *["no,no", "yes,yes"] * 9)
    assert "No better than chance" in cli("agree", by_chance).text


def test_the_next_command_makes_a_workspace_with_the_same_options(save):
    save("my file.csv", "key,mine,its", "a,low,low", "b,high,low")
    options = shlex.split("--id key --gold mine --judge its --labels low,high --weights linear")
    command = cli("agree", "my file.csv", *options).out.splitlines()[-1]
    assert cli(*shlex.split(command.removeprefix("next: kappaloop"))).code == 0
    config = Path("configs/quality.toml").read_text()
    assert 'labels = ["low", "high"]' in config and 'weights = "linear"' in config


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_in_each_shape_that_pandas_writes(orient, save):
    FRAME.to_json("all.json", orient=orient)
    assert agree("all.json")["confusion"] == MATRIX
    if orient != "records":
        FRAME.set_index("id")[["human"]].to_json("gold.json", orient=orient)
        FRAME[["id", "judge"]][::-1].to_csv("judge.csv")
        assert agree("gold.json", "judge.csv")["confusion"] == MATRIX


def test_a_frames_row_numbers_are_no_ids_to_join_by():
    FRAME[["human"]].to_json("gold.json")
    FRAME[["judge"]].to_json("judge.json")
    assert "no column is the id" in refusal("gold.json", "judge.json")


def test_json_with_a_list_for_each_column(save):
    assert agree(save("a.json", json.dumps(FRAME.to_dict("list"))))["confusion"] == MATRIX
    uneven = json.dumps({"human": GOLD, "judge": JUDGE[1:]})
    assert "differ in length" in refusal(save("a.json", uneven))


def test_a_formulas_error_in_a_workbook_is_no_empty_cell():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([list(FRAME), *FRAME.values.tolist()]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B3", "=NA()", value="#N/A")
    assert "line 3: '#N/A' is not one of the labels" in refusal("a.xlsx", "--labels", "no,yes")
    assert "These count as labels: '#N/A'" in cli("agree", "a.xlsx").text


def test_one_file_named_twice_does_not_agree_with_itself(save):
    save("a.csv", "id,label", "a,no", "b,yes")
    assert "no column is the judge's verdict" in refusal("a.csv", "./a.csv")
    FRAME.to_csv("b.csv")
    assert agree("b.csv", "b.csv")["confusion"] == MATRIX


def test_unknown_columns_are_listed_and_never_guessed(save):
    save("a.csv", "key,mine,its", "a,no,no", "b,yes,no")
    assert "Its columns: 'key', 'mine', 'its'" in refusal("a.csv")
    assert agree("a.csv", "--gold", "mine", "--judge", "its")["confusion"] == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.parquet", b"PAR1\x15\x04\x80", "Parquet"),
        ("a.csv.gz", b"\x1f\x8b\x08\x00", "compressed"),
        ("a.csv", b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x9c\xa1", ".xlsx"),
        ("a.txt", b'{"human": "no", "judge": "no"}\n', ".jsonl"),
        ("a.csv", b"```csv\nhuman,judge\nno,no\n```\n", "line 1: this is a Markdown code fence"),
        ("a.json", b'```json\n[{"human": 1}]\n```\n', "code fence"),
        (
            "a.jsonl",
            b'{"human": 1, "judge": 1}\n// more\n',
            "line 2: not valid JSON: this is a com",
        ),
        ("a.jsonl", b"{'human': 1}\n", "double quotes"),
    ],
)
def test_a_file_of_another_kind_is_told_what_it_is(name, data, cause):
    Path(name).write_bytes(data)
    assert cause in refusal(name)


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--weights", "cubic", "none, linear or quadratic"),
        ("--labels", "yes", "two labels"),
        ("--from", "excel", "label-studio, argilla"),
        ("--from", "langfuse", "not an export of Langfuse"),
        ("--encoding", "utf-9", "not a known encoding"),
    ],
)
def test_bad_options(results, option, value, cause):
    assert cause in refusal(results, option, value)


def test_a_tie_is_refused_until_it_is_adjudicated(results):
    table = pd.read_csv(results)
    table.loc[10, "rater2"] = "yes"
    table.to_csv(results)
    assert "tied on 1 item: 'q10'" in refusal(results)
    table.loc[10, "adjudicated"] = "no"
    table.to_csv(results)
    assert agree(results)["confusion"] == [[58, 2], [2, 58]]


def test_a_workspaces_own_gold_is_measured_without_its_holdout(frozen):
    run = cli("agree", frozen.labels)
    assert "Left out: 100 items in this workspace's holdout" in run.text
    assert agree(frozen.labels, frozen.verdicts)["confusion"] == [[29, 1], [1, 29]]
    held = frozen.side("holdout")
    (only := frozen.root / "mine.csv").write_text(
        "id,human,judge\n" + "".join(f"{id_},no,no\n" for id_ in held)
    )
    assert "Only `confirm` and `monitor` may read" in refusal(only)
