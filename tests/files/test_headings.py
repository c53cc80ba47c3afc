"""Headings as people write them: each command finds the same columns, and says which it took."""

from pathlib import Path

import pandas as pd
import pytest
from drawn_bench import DrawnBench
from workbench import cli, read_csv, write_csv

RATERS = ("--rater", "North", "--rater", "South")


def listing(n):
    label = ("allow", "remove")[n % 2]
    return {
        "Listing ID": f"L-{n}",
        "Shop ID": f"S-{n % 2}",
        "Title": f"Lamp {n}",
        "Description": f"A lamp that is {n} years old.",
        **dict.fromkeys(("North", "South", "LLM verdict"), label),
    }


def table(name, rows, *columns):
    write_csv(Path(name), [{key: row[key] for key in columns or row} for row in rows])
    return name


def run(*arguments, code=0):
    found = cli(*arguments)
    assert found.code == code, found.text
    return found.text


def gold_ids():
    return sorted({row["id"] for row in read_csv(Path("gold/labels.csv"))})


LISTINGS = [listing(n) for n in range(4)]
IDS = ["L-0", "L-1", "L-2", "L-3"]


def test_import_takes_the_one_column_that_can_be_the_id():
    text = run("import", table("a.csv", LISTINGS), *RATERS)
    assert "id from 'Listing ID'" in text and gold_ids() == IDS
    assert "will not see 'Shop ID', 'Title'" in text
    assert "Nothing to import" in run("import", "a.csv", *RATERS, "--id", "Listing ID")
    rerun = [row | {"LLM verdict": "allow"} for row in LISTINGS]
    assert "quality-v2.csv" in run("import", table("b.csv", rerun, "Listing ID", "LLM verdict"))


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"Shop ID": "aab"}, ""),
        ({"user_id": "abc"}, "add --id user_id."),
        ({"Ad ID": "abc", "offerId": "def"}, "add --id 'Ad ID' or --id offerId."),
    ],
)
def test_a_doubtful_id_is_not_taken(columns, advice):
    labels = {"human": ["no", "yes", "no"], "judge": ["no", "yes", "no"]}
    pd.DataFrame({k: list(v) for k, v in columns.items()} | labels).to_csv("a.csv", index=False)
    text = run("import", "a.csv")
    assert gold_ids() == ["1", "2", "3"]
    assert advice in text and ("--id" in text) == bool(advice)


def test_with_a_row_for_each_rating_the_id_is_the_column_that_raters_share(save):
    rows = [f"{r}{n},L-{n},{r},{n % 2}" for r in ("north", "south") for n in range(4)]
    run("import", save("a.csv", "Entry ID,Listing ID,rater,label", *rows))
    assert gold_ids() == IDS


def test_raters_sheets_are_joined_by_such_an_id():
    frame = pd.DataFrame({"Listing ID": IDS, "label": ["no", "yes"] * 2})
    with pd.ExcelWriter("a.xlsx") as book:
        frame.to_excel(book, sheet_name="north", index=False)
        frame[::-1].to_excel(book, sheet_name="south", index=False)
    assert "tied" not in run("import", "a.xlsx", "--sheet", "north", "--sheet", "south")
    assert gold_ids() == IDS


def test_gold_that_was_numbered_stays_so_and_is_not_doubled():
    run("import", table("a.csv", [{"id": n + 1} | row for n, row in enumerate(LISTINGS)]), *RATERS)
    assert "Nothing to import" in run("import", table("a.csv", LISTINGS), *RATERS)
    again = ("import", "a.csv", *RATERS, "--id", "Listing ID")
    assert "all 4 new items are copies" in run(*again, code=2)
    assert len(gold_ids()) == 4
    assert "delete their rows" in run(*again, "--force")


def test_verdicts_without_ids_are_refused_for_that(save):
    run("import", table("a.csv", LISTINGS), *RATERS)
    text = run("import", save("b.csv", "Key,LLM verdict", "L-0,allow"), code=2)
    assert "no column is the id. Name it with --id" in text


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        (("Listing ID", "North", "South"), RATERS),
        (("Title", "North", "South", "LLM verdict"), RATERS),
        (("Listing ID", "Title", "North", "South", "LLM verdict"), RATERS),
        (("Listing ID", "Title", "North", "LLM verdict"), ("--gold", "North")),
    ],
)
def test_columns_named_for_people_get_their_exact_options(columns, flags):
    assert f"add {' '.join(flags)}." in run("import", table("a.csv", LISTINGS, *columns), code=2)
    run("import", "a.csv", *flags)


def test_labels_without_verdicts_name_both_ways_on():
    text = run("import", table("a.csv", LISTINGS, "Listing ID", "North", "South"), *RATERS)
    assert "id,verdict, or connect a model or a program under [judge]" in text


def traffic(size, id_="Listing ID", verdict="LLM verdict"):
    rows = [
        {id_: f"L-{n}", "Shop ID": n % 2, "text": f"Lamp {n}", verdict: ("no", "yes")[n % 2]}
        for n in range(size)
    ]
    return table("pool.csv", rows, id_, "Shop ID", "text"), table("v.csv", rows, id_, verdict)


POOL_READ = "Read pool.csv with ids from 'Listing ID'."
VERDICTS_READ = "Read v.csv with ids from 'Listing ID' and verdicts from 'LLM verdict'."


def test_confirm_takes_them_and_names_only_its_own_options(tmp_path):
    bench = DrawnBench(tmp_path).calibrated()
    command = ("confirm", "--pool", "pool.csv", "--verdicts", "v.csv")
    traffic(4, id_="Key")
    text = bench.run(*command, code=2).text
    assert "'Key', 'Shop ID', 'text'. Name the column of ids `id`." in text and "--id" not in text
    table("pool.csv", [{"item_id": 1, "trace_id": 2, "text": "Lamp"}])
    text = bench.run(*command, code=2).text
    assert "Rename the right one `id`" in text and "--id" not in text
    traffic(600)
    text = bench.run(*command, code=1).text
    assert POOL_READ in text and VERDICTS_READ in text


@pytest.mark.parametrize("verdict", ["LLM verdict", "verdict"])
def test_sample_takes_them(bench, verdict):
    bench.add(4)
    pool, verdicts = map(Path, traffic(4, verdict=verdict))
    text = bench.run("sample", pool.resolve(), "--size", 4, "--verdicts", verdicts.resolve()).text
    assert POOL_READ in text and (VERDICTS_READ in text) == (verdict != "verdict")
    assert {row["id"]: row["label"] for row in read_csv(bench.verdicts)}["L-1"] == "yes"


def test_sample_takes_no_group_for_the_id_and_no_name_for_the_verdict(bench, save):
    pool, _ = traffic(4)
    command = ("sample", Path(pool).resolve(), "--size", 2)
    verdicts = Path(save("v.csv", "id,judge", "L-0,model-1", "L-1,model-1")).resolve()
    bench.set("group", "Shop ID")
    assert "not on the scale" in bench.run(*command, "--verdicts", verdicts, code=2).text
    table(pool, [{"Shop ID": n, "text": f"Lamp {n}"} for n in range(2)])
    assert "Or give its name with --id" in bench.run(*command, code=2).text


@pytest.mark.parametrize(
    "command", [("gate", "--min-pass-rate", 0.5), ("export", "verdicts", "--verdicts")]
)
def test_one_refusal_names_all_that_a_verdict_file_lacks(bench, command):
    bench.add(4)
    path = Path(table("v.csv", [{"Key": n, "Shop ID": 1, "Outcome": "no"} for n in "ab"])).resolve()
    text = bench.run(*command, path, code=2).text
    assert "'Key', 'Shop ID', 'Outcome'." in text and "--id" not in text
    assert "the column of ids `id`, and the column of verdicts `label` or `verdict`" in text
    traffic(4)
    assert VERDICTS_READ in bench.run(*command, path, code=0).text


def test_judge_takes_them(bench):
    bench.add(4)
    bench.set("judge.score", [0, 1])
    bench.set("judge.cuts", [0.5])
    pool = Path(traffic(4)[0]).resolve()
    scores = [{"Listing ID": f"L-{n}", "LLM score": n % 2} for n in range(4)]
    verdicts = Path(table("v.csv", scores)).resolve()
    result = bench.run("judge", pool, "--verdicts", verdicts, "--json", code=0).json
    assert [(row["id"], row["label"]) for row in result["verdicts"][:2]] == [
        *[("L-0", "no"), ("L-1", "yes")]
    ]
    assert POOL_READ in result["dimensions"]["quality"]["notes"]
