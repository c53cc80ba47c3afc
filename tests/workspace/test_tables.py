"""Tables in and out, through `export verdicts --verdicts FILE` and `import`."""

import contextlib
import csv
import io
import json
import os
import random
import subprocess
import sys

import pytest
import xlsxwriter
from imported import imported
from workbench import Bench

from kappaloop import KappaloopError, Workspace

COLUMNS = ("id", "label")
ROWS = [("007", "yes"), ("7", "N/A"), ("é", "")]
CLEAN = "id,label\n007,yes\n7,N/A\né,\n"


@pytest.fixture
def save(tmp_path):
    def save(data, name="file.csv"):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return save


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path / "workspace")
    bench.set("labels", ["no", "yes", "N/A"])
    bench.add(2)
    return bench


@pytest.fixture
def exported(bench):
    return lambda path: Workspace(bench.root).export("verdicts", verdicts=path).text


@pytest.fixture
def cells(exported):
    """The ids and labels that kappaloop finds in a file, or the columns that are named."""

    def cells(path, columns=COLUMNS):
        rows = csv.DictReader(io.StringIO(exported(path)))
        return [tuple(row[name] for name in columns) for row in rows]

    return cells


def table(header, rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def in_rounds(short, long):
    return pytest.mark.parametrize("rounds", [short, pytest.param(long, marks=pytest.mark.slow)])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,\n\n  \n"),
        CLEAN.replace("id,label", "ID,Label"),
        CLEAN.replace("\n7,", "\n7.0,"),
        CLEAN + "id,label\n",
        "\ufeff" + CLEAN,
        'Labels, "March\n\n' + CLEAN,
        "sep=|\n" + CLEAN.replace(",", "|"),
        ',label,id\n0,yes,"007"\n1,N/A,7\n2,,é\n',
    ],
)
def test_csv_as_people_save_it(cells, save, text):
    assert cells(save(text)) == ROWS


@pytest.mark.parametrize("name", ["file.json", "file.jsonl"])
@pytest.mark.parametrize("as_array", [True, False])
def test_json(cells, save, name, as_array):
    records = [{"id": "007", "label": "yes"}, {"ID": 7.0, "label": "N/A"}, {"id": "é"}]
    text = json.dumps(records, indent=1) if as_array else "\r\n\n".join(map(json.dumps, records))
    assert cells(save(text, name)) == ROWS


def test_xlsx(cells, tmp_path):
    rows = [["Title"], [], ["ID", "Label"], ["007", "yes"], [7.0, "N/A"], [], ["é"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], labels=rows)
    assert cells(path) == ROWS
    with pytest.raises(KappaloopError, match="line 8: line 5 gives"):
        cells(workbook(path, labels=[*rows, [7, "no"]]))
    with pytest.raises(KappaloopError, match="sheets"):
        cells(workbook(path, a=rows, b=rows))


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(cells, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("XFD1000000", "stray")
    with pytest.raises(KappaloopError, match="stray cells"):
        cells(tmp_path / "a.xlsx")


def test_large_cells_are_whole_and_lines_stay_right(cells, save):
    note = 'a "quote",\n' * 300_000 + "end"
    text = table([*COLUMNS, "explanation"], [["a", "no", note], ["b", "no", ""]])
    assert cells(save(text), ["id", "explanation"]) == [("a", note), ("b", "")]
    with pytest.raises(KappaloopError, match="line 300004: line 300003 gives"):
        cells(save(text + "b,yes,"))


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.xlsx"])
def test_an_empty_file_has_no_rows(cells, save, name):
    assert cells(save("", name)) == []


DEEP = '{"id": ' + "[" * 100 + "]" * 100 + "}"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", 'id,label\n1,no\n2,"secret\n3,no\n', "line 3: a quote"),
        ("a.csv", "id,label\n" + "1,no\n" * 999 + "2,secret,no\n", "line 1001: the header has 2"),
        ("a.csv", "id,label\n1,no\nsecret\n", "line 3: the header has 2"),
        ("a.csv", "secret,no\nid,label\n2,no\n", "line 1: this looks like a row"),
        ("a.csv", "id,label,Label\n1,no,no\n", "two columns"),
        ("a.csv", "id,answer\n1,no\n", "no column 'label'. It has 'id', 'answer'"),
        ("a.csv", "secret,no\n2,no\n", "no column 'id'"),
        ("a.csv", CLEAN.encode("cp1252"), "--encoding.*`encoding`"),
        ("a.csv", CLEAN.encode("utf-16"), "--encoding"),
        ("a.csv", "id,label\n".encode("utf-16-le"), "no column 'id'"),
        ("a.jsonl", '{"id": 1, "label": 1}\n{"id": "secret', "line 2: not valid JSON"),
        ("a.jsonl", '{"id": 1} {"id": 2}', "text follows"),
        ("a.jsonl", '{"id": 1}, {"id": 2\n"label": 3}', "line 1: text follows"),
        ("a.jsonl", '{"secret": 1, "secret": 2}', "same key twice"),
        ("a.jsonl", '"secret"', "must be an object"),
        ("a.jsonl", '{"id": ' + "1" * 5000 + "}", "too long"),
        ("a.jsonl", DEEP, "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '[{"id": 1},\n{"id": 2}', "line 2: .*cut short"),
        ("a.json", '[{"id": 1}\n{"id": 2}]', "line 2: .*',' delimiter"),
        ("a.xlsx", CLEAN, "not an XLSX"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_refusals_give_the_cause_and_no_text(cells, save, name, data, message):
    path = save(data, name)
    with pytest.raises(KappaloopError, match=message) as refusal:
        cells(path)
    assert "secret" not in str(refusal.value).removeprefix(str(path))


def test_files_that_cannot_be_opened(bench, cells, save, tmp_path):
    with pytest.raises(KappaloopError, match="no such file"):
        cells(tmp_path / "absent.csv")
    with pytest.raises(KappaloopError, match="folder"):
        cells(tmp_path)
    for encoding in ("utf-9", "hex", "locale"):
        with pytest.raises(KappaloopError, match="not a known encoding"):
            imported(save(CLEAN), encoding=encoding)


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("cp1252", ""), ("utf-16", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff")],
)
def test_a_named_encoding(save, encoding, mark):
    path = save((mark + 'id,label,text\r\né,yes,"a\r\nb"\r\n').encode(encoding))
    assert imported(path, encoding=encoding).items == {"é": {"text": "a\nb"}}


def test_items_are_safe_to_write_again(save):
    path = save('{"id": "7.0", "human": 1, "a": NaN, "b": ["\\ud83d"]}', "a.jsonl")
    assert imported(path).items == {"7": {"a": None, "b": ["\ufffd"]}}
    assert imported(save("Id;human;text\n7.0;1;a, b\n")).items == {"7": {"text": "a, b"}}


def test_an_export_runs_no_formula_and_reads_back(exported, save):
    values = ["=1+1", "+1", "-1", "-1+1", "@a", "'=1", "''-1", "'a", "a;=1", "a\t=1", "-0.5", '"']
    text = exported(save(json.dumps([{"id": value, "label": "no"} for value in values]), "a.json"))
    items = save(json.dumps([{"id": value, "text": "x"} for value in values]), "items.json")
    found = imported(save(text), items=items)  # It refuses a label whose id is no item's.
    assert len(found.ratings) == len(found.items) == len(values)
    starts = [row[0] for row in csv.reader(io.StringIO(text)) if row[0][0] in "=+-@"]
    assert starts == ["-1", "-0.5"]
    assert '"a;=1"' in text and '"a\t=1"' in text


def test_added_rows_keep_the_users_form(bench, save):
    old = "\ufeffTitle\r\nLabel;mine;ID;rater;dimension\r\nyes;x;i0000x;a;quality"
    bench.labels.write_bytes(old.encode())
    bench.run("import", save("id,rater,label,note\ni0001x,a,no,"), code=0)
    assert bench.labels.read_bytes().decode() == f"{old}\r\nno;;i0001x;a;quality\r\n"
    bench.run("import", save("id,rater,label,note\ni0001x,é,no,=1"), code=0)
    assert bench.labels.read_text("utf-8-sig") == (
        "Title\nLabel;mine;ID;rater;dimension;note\nyes;x;i0000x;a;quality;\n"
        "no;;i0001x;a;quality;\nno;;i0001x;é;quality;'=1\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        'id,dimension,rater,label\n1,quality,a,"no\n',
        "1,quality,a,no\n",
        "id,dimension,rater,label\n",
    ],
)
def test_a_refused_addition_changes_nothing(bench, save, text):
    bench.set("encoding", "cp1252")
    bench.labels.write_text(text)
    bench.run("import", save("id,rater,label\ni0001x,漢,no"), code=2)
    assert bench.labels.read_text() == text


def test_a_failed_write_leaves_the_old_file_alone(bench, save, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (output := tmp_path / "out" / "a.csv").parent.mkdir()
    output.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    run = bench.run("export", "verdicts", "--verdicts", save(CLEAN), "--output", output, code=3)
    assert "No space" in run.text
    assert [file.read_text() for file in output.parent.iterdir()] == ["old"]


def test_reading_csv_loads_no_heavy_library(bench):
    program = (
        "import sys, kappaloop; kappaloop.Workspace(sys.argv[1]).check()\n"
        "print([name for name in ('numpy', 'python_calamine') if name in sys.modules])"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, bench.root], text=True)
    assert loaded.strip() == "[]"


def test_fuzz_any_table_reads_back(exported, save):
    rng = random.Random(1)
    texts = ("".join(rng.choices("a=-'\",;\t\n é\u2028", k=5)).strip() for _ in range(2400))
    rows = [{"id": f"k{n}", "label": "no", "explanation": text} for n, text in enumerate(texts)]
    written = exported(save(json.dumps(rows), "a.json"))
    assert exported(save(written)) == written
    for row, cells in zip(rows, csv.DictReader(io.StringIO(written)), strict=True):
        assert cells["explanation"] in (row["explanation"], "'" + row["explanation"])


@in_rounds(20, 500)
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_fuzz_damage_is_refused_or_loses_no_row(cells, save, name, rounds):
    records = [{"id": letter * 3, "label": "no"} for letter in "abcdef"]
    text = {
        "a.csv": table(COLUMNS, [record.values() for record in records]),
        "a.json": json.dumps(records, indent=1),
        "a.jsonl": "\n".join(map(json.dumps, records)),
    }[name]
    rng, read = random.Random(2), 0
    for _ in range(rounds):
        at = rng.randrange(len(text))
        damaged = (
            text[:at] + rng.choice(["", *'",;\n\r\t\0[]{}\\ ']) + text[at + rng.randrange(2) :]
        )
        with contextlib.suppress(KappaloopError):
            rows = cells(save(damaged, name))
            assert len(rows) == len(records), damaged
            read += 1
    assert read > rounds / 25


@in_rounds(1, 30)
def test_fuzz_rows_and_their_lines_agree_with_the_csv_module(cells, save, rounds):
    rng = random.Random(6)
    pieces = ["#,no\n"] * 12 + ['"a\n#",no\n', "\n", ",\n", " #, no\n", "a\x0c#,no\n", "#,no,\n"]
    for _ in range(rounds):
        parts = enumerate(rng.choices(pieces, k=1500))
        text = "id,label\n" + "".join(piece.replace("#", str(n)) for n, piece in parts)
        reader, line, lines = csv.reader(io.StringIO(text)), 1, {}
        for row in reader:
            if any(row):
                lines[row[0].strip(), row[1].strip()] = line
            line = reader.line_num + 1
        rows = list(lines)[1:]
        assert cells(save(text.removesuffix(rng.choice("\n.")))) == rows
        again = rng.choice(rows)
        with pytest.raises(KappaloopError, match=f"line {line}: line {lines[again]} gives"):
            cells(save(f'{text}"{again[0]}",yes'))
    with pytest.raises(KappaloopError, match="line 2"):
        cells(save("id,label\na,b,c\nd\n"))


@in_rounds(10, 150)
def test_fuzz_a_damaged_workbook(cells, save, tmp_path, rounds):
    data = workbook(tmp_path / "a.xlsx", labels=[COLUMNS, *ROWS]).read_bytes()
    rng = random.Random(3)
    for _ in range(rounds):
        at = rng.randrange(len(data))
        with contextlib.suppress(KappaloopError):
            assert cells(save(data[:at] + rng.randbytes(1) + data[at + 1 :], "b.xlsx")) == ROWS
