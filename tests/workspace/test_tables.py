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

from kappaloop.errors import InputError, Unfinished
from kappaloop.files import grid
from kappaloop.files import text as sources
from kappaloop.files.tables import read_records, read_rows, read_text
from kappaloop.files.json_values import MAX_NESTING
from kappaloop.files.writing import append_rows, csv_text, write_atomic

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


def cells(path, **options):
    return [row for _, row in read_rows(path, COLUMNS, **options)]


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
def test_csv_as_people_save_it(save, text):
    assert cells(save(text)) == ROWS


@pytest.mark.parametrize("name", ["file.json", "file.jsonl"])
@pytest.mark.parametrize("as_array", [True, False])
def test_json(save, name, as_array):
    records = [{"id": "007", "label": "yes"}, {"ID": 7.0, "label": "N/A"}, {"id": "é"}]
    text = json.dumps(records, indent=1) if as_array else "\r\n\n".join(map(json.dumps, records))
    assert cells(save(text, name)) == ROWS


def test_xlsx(tmp_path):
    table = [["Title"], [], ["ID", "Label"], ["007", "yes"], [7.0, "N/A"], [], ["é"]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], labels=table)
    assert list(read_rows(path, COLUMNS)) == list(zip([4, 5, 7], ROWS, strict=True))
    with pytest.raises(InputError, match="sheets"):
        cells(workbook(path, a=table, b=table))


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("XFD1000000", "stray")
    with pytest.raises(InputError, match="stray cells"):
        cells(tmp_path / "a.xlsx")


def test_large_cells_are_whole_and_lines_stay_right(save):
    note = 'a "quote",\n' * 300_000 + "end"
    path = save(csv_text(["id", "label", "note"], [["a", "no", note], ["b", "no", ""]]))
    assert list(read_rows(path, ["id"], ["note", "absent"])) == [
        (2, ("a", note, "")),
        (300_003, ("b", "", "")),
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "a.xlsx"])
def test_an_empty_file_has_no_rows(save, name):
    assert cells(save("", name)) == list(read_records(save("", name))) == []


DEEP = '{"id": ' + "[" * MAX_NESTING + "]" * MAX_NESTING + "}"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", 'id,label\n1,no\n2,"secret\n3,no\n', "line 3: a quote"),
        ("a.csv", "id,label\n" + "1,no\n" * 999 + "2,secret,no\n", "line 1001: the header has 2"),
        ("a.csv", "id,label\n1,no\nsecret\n", "line 3: the header has 2"),
        ("a.csv", "secret,no\nid,label\n2,no\n", "line 1: this looks like a row"),
        ("a.csv", "id,label,Label\n1,no,no\n", "two columns"),
        ("a.csv", "id,verdict\n1,no\n", "no column 'label'. It has 'id', 'verdict'"),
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
def test_refusals_give_the_cause_and_no_text(save, name, data, message):
    path = save(data, name)
    with pytest.raises(InputError, match=message) as refusal:
        cells(path)
    assert "secret" not in str(refusal.value).removeprefix(str(path))


def test_files_that_cannot_be_opened(save, tmp_path):
    for read in (cells, read_text):
        with pytest.raises(InputError, match="no such file"):
            read(tmp_path / "absent.csv")
        with pytest.raises(InputError, match="folder"):
            read(tmp_path)
        for encoding in ("utf-9", "hex"):
            with pytest.raises(InputError, match="not a known encoding"):
                read(save(CLEAN), encoding=encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(save, encoding):
    path = save(CLEAN.replace("\n", "\r\n").encode(encoding))
    assert cells(path, encoding=encoding) == ROWS
    assert read_text(path, encoding) == CLEAN


def test_limits(save, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 10)
    monkeypatch.setattr(sources, "MAX_LINE_CHARS", 1000)
    with pytest.raises(InputError, match="read whole"):
        read_text(save(CLEAN))
    assert cells(save(CLEAN)) == ROWS
    with pytest.raises(InputError, match="line 5: the line reaches the limit"):
        cells(save(CLEAN + "x" * 500_000))


def test_records_are_streamed_and_safe_to_write_again(save):
    records = read_records(save('{"id": "7.0", "a": NaN, "b": ["\\ud83d"]}\nbroken', "a.jsonl"))
    assert next(records) == (1, {"id": "7", "a": None, "b": ["\ufffd"]})
    with pytest.raises(InputError, match="line 2"):
        next(records)
    assert list(read_records(save("Id;text\n7.0;a, b\n"))) == [(2, {"Id": "7", "text": "a, b"})]


def test_csv_text_runs_no_formula_and_reads_back(save):
    values = ["=1+1", "+1", "-1", "-1+1", "@a", "'=1", "''-1", "'a", "a;=1", "a\t=1", "-0.5", '"']
    text = csv_text(COLUMNS, [(value, value) for value in values])
    assert cells(save(text)) == [(value, value) for value in values]
    starts = [row[0] for row in csv.reader(io.StringIO(text)) if row[0][0] in "=+-@"]
    assert starts == ["-1", "-0.5"]


def test_append_rows_keeps_the_users_form(save, tmp_path):
    path = save("\ufeffTitle\r\nLabel;mine;ID\r\nyes;x;1")
    append_rows(path, [{"id": "2", "label": "no", "note": ""}], COLUMNS)
    assert path.read_bytes().decode() == "\ufeffTitle\r\nLabel;mine;ID\r\nyes;x;1\r\nno;;2\r\n"
    append_rows(path, [{"id": "3", "label": "no", "note": "=1"}], COLUMNS)
    assert read_text(path) == "Title\nLabel;mine;ID;note\nyes;x;1;\nno;;2;\nno;;3;'=1\n"
    append_rows(tmp_path / "new" / "b.csv", [{"label": "no", "id": "é"}], COLUMNS)
    assert (tmp_path / "new" / "b.csv").read_bytes() == "id,label\né,no\n".encode()


@pytest.mark.parametrize("text", ['id,label\n1,"no\n', "1,no\n", "id,label\n"])
def test_a_refused_append_changes_nothing(save, text):
    path = save(text)
    with pytest.raises(InputError):
        append_rows(path, [{"id": "漢", "label": "no"}], COLUMNS, encoding="cp1252")
    assert read_text(path) == text


def test_a_failed_write_leaves_the_old_file_alone(save, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = save("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Unfinished, match="No space"):
        write_atomic(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_reading_loads_no_heavy_library():
    program = (
        "import sys, kappaloop.files.writing\n"
        "print([name for name in ('numpy', 'python_calamine') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_fuzz_any_table_reads_back(save):
    rng = random.Random(1)
    for _ in range(300):
        texts = ("".join(rng.choices("a=-'\",;\t\n é\u2028", k=5)).strip() for _ in range(8))
        rows = [(f"k{number}", text) for number, text in enumerate(texts)]
        assert cells(save(csv_text(COLUMNS, rows))) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_fuzz_damage_is_refused_or_loses_no_row(save, name):
    records = [{"id": f"k{number}", "label": "no"} for number in range(6)]
    text = {
        "a.csv": csv_text(COLUMNS, [list(record.values()) for record in records]),
        "a.json": json.dumps(records, indent=1),
        "a.jsonl": "\n".join(map(json.dumps, records)),
    }[name]
    rng, read = random.Random(2), 0
    for _ in range(500):
        at = rng.randrange(len(text))
        damaged = (
            text[:at] + rng.choice(["", *'",;\n\r\t\0[]{}\\ ']) + text[at + rng.randrange(2) :]
        )
        with contextlib.suppress(InputError):
            rows = cells(save(damaged, name))
            assert len(rows) == len(records), damaged
            read += 1
    assert read > 20


def test_fuzz_plain_and_quoted_batches_agree_with_the_csv_module(save, monkeypatch):
    monkeypatch.setattr(grid, "BATCH_ROWS", 3)
    rng = random.Random(6)
    pieces = ["a,b\n"] * 12 + ['"a\nb",c\n', "\n", ",\n", " a, b\n", "a\x0cb,c\n", "a,b,\n", ",b\n"]
    for _ in range(300):
        text = "id,label\n" + "".join(rng.choices(pieces, k=14)).removesuffix(rng.choice("\n."))
        reader, line, expected = csv.reader(io.StringIO(text)), 1, []
        for row in reader:
            if any(row):
                expected.append((line, (row[0].strip(), row[1].strip())))
            line = reader.line_num + 1
        assert list(read_rows(save(text), COLUMNS)) == expected[1:]
    with pytest.raises(InputError, match="line 2"):
        cells(save("id,label\na,b,c\nd\n"))


def test_fuzz_a_damaged_workbook(save, tmp_path):
    data = workbook(tmp_path / "a.xlsx", labels=[COLUMNS, *ROWS]).read_bytes()
    rng = random.Random(3)
    for _ in range(150):
        at = rng.randrange(len(data))
        with contextlib.suppress(InputError):
            assert cells(save(data[:at] + rng.randbytes(1) + data[at + 1 :], "b.xlsx")) == ROWS
