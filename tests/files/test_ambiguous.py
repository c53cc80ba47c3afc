"""Files that could mean two things. The message has the flags, and those flags then work."""

import json
import re
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from imported import imported
from workbench import SHARED, cli, needs_shared, read_csv

from kappaloop import KappaloopError, Workspace, cohens_kappa

PERFECT = [[2, 0], [0, 2]]


def agree(*arguments):
    run = cli("agree", *arguments, "--json")
    assert run.code == 0, run.err
    return run.json


def offered(*arguments, choice=0):
    """The flags that a refusal offers. `import` must refuse alike, and write nothing."""
    runs = [cli(command, *arguments) for command in ("agree", "import")]
    assert [run.code for run in runs] == [2, 2] and runs[0].err == runs[1].err
    assert not Path("gold").exists()
    value = r"(?:'[^']+'|[\w=-]+(?:\.[\w-]+)*)"
    lists = re.findall(rf"(?:add|with|or) ((?: ?--(?:no-judge|\w+ {value}))+)", runs[0].err)
    return shlex.split(lists[choice])


def workbook(**sheets):
    with xlsxwriter.Workbook("a.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows.split()):
                sheet.write_row(number, 0, row.split(","))
    return "a.xlsx"


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("id,answer,human,judge 1,a,no,no 1,b,no,no 2,c,yes,yes 2,d,yes,yes", "--group id"),
        ("trace_id,human,judge 1,no,no 1,yes,yes 2,no,no 2,yes,yes", "--group trace_id"),
        ("ground_truth,label,judge yes,no,no no,no,no yes,yes,yes no,yes,yes", "--gold label"),
        ("human,judge false,no false,no true,yes true,yes", "--map yes=true --map no=false"),
        ("human,judge 0,Fail 0,Fail 1,Pass 1,Pass", "--map Pass=1 --map Fail=0"),
        (
            "ann,bo,expert_2,judge no,no,yes,no no,no,no,no yes,yes,yes,yes yes,yes,yes,yes",
            "--rater ann --rater bo --rater expert_2",
        ),
        (
            "id,rater,label,ground_truth,judge a,x,0,1,0 b,x,0,1,0 c,x,1,1,1 d,x,1,0,1",
            "--gold label",
        ),
    ],
)
def test_the_flags_that_are_offered_work(save, table, flags):
    path = save("a.csv", *table.split())
    assert offered(path) == flags.split()
    assert agree(path, *flags.split())["confusion"] == PERFECT
    command = cli("agree", path, *flags.split()).out.splitlines()[-1]
    assert cli(*shlex.split(command.removeprefix("next: kappaloop"))).code == 0
    verdicts = [row["label"] for row in read_csv(Path("gold/verdicts/quality-v1.csv"))]
    assert len(verdicts) == 4 and len(set(verdicts)) == 2
    assert ("\ngroup = " in Path("configs/quality.toml").read_text()) == ("--group" in flags)


def test_a_reference_answer_never_overrules_the_raters_unasked(save):
    path = save("a.csv", "rater1,rater2,ground_truth,judge", *["0,0,1,0", "1,1,0,1"] * 2)
    assert agree(path, *offered(path))["confusion"] == [[0, 2], [2, 0]]
    assert agree(path, *offered(path, choice=1))["confusion"] == PERFECT


def test_one_raters_two_rows_are_two_items_only_if_their_text_differs(save):
    header = "id,rater,round,summary,label,judge"
    path = save("a.csv", header, "a,x,1,It is a long text.,0,0", "a,x,2,It is a long text.,0,0")
    assert agree(path)["n"] == 1
    save("a.csv", header, "a,x,1,It is a long text.,0,0", "a,x,1,It is another long text.,0,0")
    assert "another 'summary'" in cli("agree", path).err


def test_the_generators_column_is_no_judge(save):
    path = save("a.csv", "summary,LLM,human", "one,model-0,bad", "two,model-1,good")
    assert offered(path) == ["--no-judge"]
    assert agree(path, "--no-judge")["kappa"] is None
    found = imported(Path(path).resolve(), no_judge=True)
    assert (len(found.ratings), found.verdicts) == (2, [])
    assert "--gold" in cli("import", save("b.csv", "summary,LLM,worst", "one,model-0,bad")).err


def test_raters_are_measured_without_verdicts(save):
    found = agree(save("a.csv", "id,rater1,rater2", "a,0,0", "b,0,1", "c,1,1", "d,1,1"))
    assert (found["humans"]["value"], found["kappa"], found["passed"]) == (0.5, None, False)


def test_answers_to_one_question_are_pointed_out_with_their_flag(save):
    path = save("a.csv", "question,answer,human,judge", *(f"q{n // 2},{n},1,1" for n in range(8)))
    assert "add --group question" in str(agree(path)["notes"])
    assert agree(path, "--group", "question")["groups"] == 4
    assert "--group names 'topic'" in cli("agree", path, "--group", "topic").err


def test_groups_are_not_lost_on_a_config_that_has_none(save):
    cli("import", save("a.csv", "id,topic,human", "a,x,no", "b,y,yes"))
    more = save("b.csv", "id,topic,human", "c,x,no")
    assert 'group = "topic"' in cli("import", more, "--group", "topic").err
    config = Path("configs/quality.toml")
    config.write_text('group = "topic"\n' + config.read_text())
    assert cli("import", more, "--group", "topic").code == 0


def test_a_sheet_for_each_rater():
    path = workbook(Text="source,summary a,b c,d", ann="tone,pace 1,1 2,2", bo="pace,tone 1,1 1,2")
    flags = offered(path, choice=1)
    assert flags == ["--sheet", "ann", "--sheet", "bo"]
    assert agree(path, *flags, "--dimension", "tone")["humans"]["value"] == 1
    found = imported(Path(path).resolve(), sheet=["Text", "ann", "bo"], dimension="pace")
    assert [mark[2:4] for mark in found.ratings if mark[0] == "2"] == [("ann", "2"), ("bo", "1")]
    assert found.items["2"]["summary"] == "d"


def test_sheets_are_joined_by_id_and_never_by_a_number_that_is_in_doubt():
    path = workbook(ann="id,label a,0 b,0 c,1 d,1", judge="id,label d,1 c,1 b,0 a,0")
    assert agree(path, *offered(path, choice=1))["confusion"] == PERFECT
    both = ("--sheet", "ann", "--sheet", "bo")
    assert "differ in number" in cli("agree", workbook(ann="label 0 1", bo="label 1"), *both).err
    path = workbook(ann="text,label x,0 y,1", bo="text,label y,1 x,0")
    assert "another 'text'" in cli("agree", path, *both).err


def test_one_sheet_is_picked_and_the_others_are_named():
    path = workbook(old="human,judge 0,1 1,0", new="human,judge 0,0 0,0 1,1 1,1")
    assert agree(path, "--sheet", "New")["confusion"] == PERFECT
    path = workbook(table="human,judge 0,0 1,1", late="mine 0 1")
    assert "'late'" in str(agree(path)["notes"])
    assert "no file has such a sheet" in cli("agree", path, "--sheet", "tabel").err


LABELS = dict(zip("abcd", "0011", strict=True))
LISTS = {"id": list(LABELS), "human": list("0011"), "judge": list("0011")}


@pytest.mark.parametrize(
    ("document", "flags"),
    [
        ({"model-a": LABELS, "model-b": dict.fromkeys(LABELS, "0")}, ["--judge", "model-a"]),
        ({"version": 2, "judge": LABELS}, []),
        (LABELS, []),
        (LISTS | {"version": 2, "run": {"by": "script"}}, []),
        ({"about": [{"x": 1}], "runs": [{"id": k, "verdict": v} for k, v in LABELS.items()]}, []),
    ],
)
def test_json_of_other_shapes(save, document, flags):
    gold = save("gold.csv", "id,label", *map(",".join, LABELS.items()))
    assert agree(gold, save("v.json", json.dumps(document)), *flags)["confusion"] == PERFECT


def test_a_key_that_is_no_column_is_named(save):
    assert (
        "'scale' has 2" in cli("agree", save("a.json", json.dumps(LISTS | {"scale": [0, 1]}))).err
    )
    document = {"human": LABELS, "judge": LABELS, "run": {"by": "script"}}
    assert "'run' shares no row" in cli("agree", save("a.json", json.dumps(document))).err


def test_ratings_that_are_nested_in_each_record(save):
    rows = [{"id": n, "marks": {"tone": {"human_scores": [n % 2] * 3}}} for n in range(4)]
    path = save("a.json", json.dumps({"name": "x", "instances": rows}))
    humans = agree(path, *offered(path))["humans"]
    assert (humans["coefficient"], humans["value"], humans["n"]) == ("alpha", 1, 4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Expert comment", "Bad because it gives no reason"),
        ("reviewer_2 feedback", "Bad because it gives no reason"),
        ("critique", "Bad because it gives no reason"),
        ("judge_response", "I would say bad"),
        ("results", [{"completion": "The first is better", "winner": 1}]),
    ],
)
def test_what_a_rater_or_an_earlier_judge_said_is_never_a_field(save, name, value):
    item = {"answer": "Four.", "context": [{"text": "Two and two.", "score": 0.5}]}
    path = save("a.jsonl", json.dumps({"id": "a", "human": "bad", name: value, **item}))
    assert imported(Path(path).resolve()).items == {"a": item}


def test_quotes_in_a_tab_separated_file(save):
    def tabbed(*rows):
        return save("a.tsv", *(row.replace("|", "\t") for row in ("id|answer|human|judge", *rows)))

    path = tabbed('1|"Blue" is a song|Yes|"Yes"', '2|"two\nlines, ""quoted"""|No|No')
    items = imported(Path(path).resolve()).items
    assert [items[id_]["answer"] for id_ in "12"] == ['"Blue" is a song', 'two\nlines, "quoted"']
    run = cli("agree", tabbed('1|"Blue|Yes|Yes', "2|x|No|No", '3|12"|No|No'))
    assert run.code == 2 and "line 2: a quote" in run.err


def test_a_full_stop_or_an_invisible_character_makes_no_other_label(save):
    rows = ["fail,fail.", "fail\u200b,**Fail**", "pass,pass.", "\ufeffpass,pass\u2060"]
    found = agree(save("a.csv", "human,judge", *rows))
    assert (found["labels"], found["confusion"], found["unanswered"]) == (
        ["fail", "pass"],
        PERFECT,
        0,
    )
    apart = save("b.csv", "human,judge", "ok,ok", "ok.,ok.", "A*,A")
    assert agree(apart, "--labels", "ok,ok.,A*,A")["confusion"][1:3] == [[0, 1, 0, 0], [0, 0, 0, 1]]


def test_raters_who_spell_the_labels_differently_are_told_the_flags(save):
    path = save("a.csv", "id,rater1,rater2", "a,no,false", "b,yes,true")
    assert "--map true=yes --map false=no" in str(agree(path)["notes"])
    assert agree(path, "--map", "true=yes", "--map", "false=no")["humans"]["value"] == 1
    assert "a label on each side" in cli("agree", path, "--map", "true").err


def test_a_full_stop_makes_no_second_rater(save):
    path = save("a.csv", "id,rater,label,judge", "a,ann,0,0", "a,ann.,0,0", "b,Ann\u200b,1,1")
    assert agree(path)["humans"] is None
    cli("import", path)
    cli("import", save("b.csv", "id,rater,label", "a,Ann.,0", "c,Ann.,1"))
    rated = [(row["id"], row["rater"]) for row in read_csv(Path("gold/labels.csv"))]
    assert rated == [("a", "ann"), ("b", "ann"), ("c", "ann")]


@pytest.mark.parametrize(
    ("gold", "judge", "cause"),
    [
        ([1, 0, 1, 0], [True, False, True, False], "share no label"),
        ([1, 0, 1, 0], [0.9, 0.1, 0.8, 0.2], "share no label"),
        ([1, 0, 1, 0], [1.0, 0.1, 0.8, 0.2], "judge holds scores"),
        ([1.0, 0.1, 0.8, 0.2], [1, 0, 1, 0], "gold holds scores"),
    ],
)
def test_kappa_needs_both_sides_on_one_scale(gold, judge, cause):
    with pytest.raises(KappaloopError, match=cause):
        cohens_kappa(gold, judge)


FRAME = pd.DataFrame(
    {
        "id": [7, 8, 9, 10],
        "text": ["a", "b", None, "d"],
        "context": [["x", "y"], [], ["z"], ["w"]],
        "day": pd.to_datetime(["2027-03-01"] * 4),
        "human": [0, 0, 1, 1],
        "judge": pd.array([0, None, 1, 1], "Int64"),
    }
)


@pytest.mark.parametrize("form", ["frame", "indexed", "parquet", "arrow"])
def test_a_data_frame_or_parquet_is_read_as_its_file_would_be(form, tmp_path):
    table = FRAME.set_index("id") if form == "indexed" else FRAME
    if form == "parquet":
        FRAME[::-1].set_axis([5, 1, 8, 2]).to_parquet(table := tmp_path / "a.parquet")
    elif form == "arrow":
        table = pytest.importorskip("pyarrow").Table.from_pandas(FRAME)
    found = Workspace().agree(table)
    assert (found.confusion, found.unanswered) == ([[1, 1], [0, 2]], 1)
    item = {"text": "a", "context": ["x", "y"], "day": "2027-03-01 00:00:00"}
    assert imported(table).items["7"] == item


def test_frames_are_joined_by_id_and_one_given_twice_is_read_once():
    named = FRAME.drop(columns="id").set_axis(list("abcd"))
    assert Workspace().agree(named[["human"]], named[["judge"]][::-1]).confusion == [[1, 1], [0, 2]]
    labels = named[["human"]].set_axis(["label"], axis=1)
    for arguments, cause in [
        ((labels, labels), "no column is the judge's"),
        ((FRAME[["human"]], FRAME[["judge"]]), "no column is the id"),
        (([1, 2],), "a path or a data frame"),
        ((FRAME[["human", "human"]],), "same name"),
    ]:
        with pytest.raises(KappaloopError, match=cause):
            Workspace().agree(*arguments)


@pytest.mark.slow
def test_a_workbook_that_unpacks_to_a_huge_size_is_refused():
    def with_text(text, cells):
        with zipfile.ZipFile(workbook(t="human,judge" + " x,x" * cells)) as book:
            parts = {name: book.read(name) for name in book.namelist()}
        with zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            for name, data in parts.items():
                book.writestr(name, data.replace(b"<t>x</t>", b"<t>%b</t>" % text))
        return cli("agree", "b.xlsx")

    assert "100 times its own size" in with_text(b"x" * (33 << 20), 1).err
    # One text, which every cell shares.
    assert "over 1,024 MB" in with_text(b"x" * (4 << 20), 130).err


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("grader-errors-gold.csv grader-errors.json", {"unanswered": 60, "kappa": 0}),
        ("one-id-two-texts.csv --group id", {"n": 60, "kappa": 0.83}),
        ("repeats.json", {"groups": 60, "interval": [0.59, 0.92]}),
        ("ground-truth-is-reference.csv --gold label", {"kappa": 0.8}),
        ("two-spellings.csv --map yes=true --map no=false", {"kappa": 1}),
        ("id-of-question.csv --group id", {"n": 4, "kappa": 1}),
        ("two-rubrics.json", {"n": 4, "kappa": 1}),
        ("repeats-with-id.json", {"n": 4, "groups": 2}),
        ("judges-by-id-gold.csv judges-by-id.json --judge model-a", {"kappa": 1}),
        ("bare-quote.tsv", {"n": 2, "kappa": 1}),
    ],
)
def test_the_shared_cases(command, expected, monkeypatch):
    monkeypatch.chdir(SHARED / "cases/files")
    found = agree(*command.split())
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, abs=0.005)
