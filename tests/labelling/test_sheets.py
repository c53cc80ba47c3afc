from zipfile import ZipFile

import openpyxl
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook
from workbench import Bench, read_csv, write_csv

from kappaloop import Workspace


def read_sheets(path):
    book = CalamineWorkbook.from_path(path)
    return {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}


def fill(path, leave=0):
    """Answer rightly in another program, sort the rows and save. Returns the ids as first shown."""
    book = openpyxl.load_workbook(path)
    sheet = book["Items"]
    rows = [list(row) for row in sheet.iter_rows(min_row=2, values_only=True)]
    for row in rows[leave:]:
        row[2:4] = "yes" if int(row[1][7:-1]) % 2 else "No", "seen"
    for line, row in enumerate(sorted(rows, key=lambda row: row[1]), 2):
        for column, value in enumerate(row, 1):
            sheet.cell(line, column).value = value
    for cell in sheet[1]:
        cell.value = cell.value.title()
    book.save(path)
    return [row[1].replace("secret-", "i") for row in rows]


def test_sheets_go_out_blind_and_come_back_to_a_frozen_judge(bench, unlabelled, visit):
    unlabelled(140, verdict="hidden-verdict", weight=1)
    run = bench.run("label", "--rater", "ann", "model:b", "--export", "quality", code=0)
    paths = [bench.root / f"sheets/gold-{name}.xlsx" for name in ("ann", "model_b")]
    assert "import" in run.out.splitlines()[-1]
    book = openpyxl.load_workbook(paths[0])
    visible = str([list(tab.values) for tab in book if tab.sheet_state == "visible"])
    assert "Say yes when the answer is right." in visible
    assert not any(word in visible for word in ("verdict", "weight", "i00"))
    (dropdown,) = book["Items"].data_validations.dataValidation
    tab, cells = dropdown.formula1.split("!")
    assert [cell.value for (cell,) in book[tab][cells.replace("$", "")]] == ["no", "yes"]
    assert str(dropdown.sqref) == "C2:C86"

    assert [fill(path) for path in paths] == [rater.work() for rater in visit("ann", "model:b")]
    bench.labels.unlink()
    assert "would be lost" in bench.run("label", "--rater", "ann", "--export", code=2).text
    bench.run("import", *paths, code=0)
    rows = read_csv(bench.labels)
    assert (len(rows), {row["note"] for row in rows}) == (170, {"seen"})
    assert bench.json("run", code=0)["state"] == "frozen"


def test_a_samples_sheet_sends_anchors_home(bench, unlabelled):
    anchors, ids = bench.add(3), unlabelled(30, sample="may")
    folder = bench.root / "gold/samples/may"
    blank = [{"id": id_, "dimension": "quality", "rater": "", "label": ""} for id_ in anchors]
    write_csv(folder / "anchors.csv", blank)
    Workspace(bench.root).label(raters=["ann"], sample="may", export="out")
    path = bench.root / "out/may-ann.xlsx"
    gold = bench.labels.read_bytes()
    bench.run("import", path)
    assert not (folder / "labels.csv").exists() and read_csv(folder / "anchors.csv") == blank
    left, *done = fill(path, leave=1)
    bench.run("import", path, code=0)
    found = [*read_csv(folder / "labels.csv"), *read_csv(folder / "anchors.csv")]
    assert {(r["id"], r["rater"]) for r in found if r["label"]} == {(i, "ann") for i in done}
    assert bench.labels.read_bytes() == gold
    assert {row["id"] for row in read_csv(folder / "labels.csv")} == {*ids} - {left}
    assert {r["id"] for r in read_csv(folder / "anchors.csv") if r["label"]} == {*anchors} - {left}


def test_hostile_text_stays_text(bench):
    texts = ["=1+1", "{=A1}", "@SUM(1)", "<script>x</script>", "http://x.example", "007", "_x0041_"]
    texts += ["<r><t>a</t></r></si><si><r><t>b</t></r>", "😀" * 40_000]
    items = [{"id": f"=_x0041_\x01{n}", "text": t} for n, t in enumerate([*texts, "a\x1b[0m\0"])]
    bench.write_items(items)
    bench.set("labels", ["=A1", "a,b"]), bench.set("positive", None)
    bench.run("label", "--rater", "ann", "--export", code=0)
    path = bench.root / "sheets/gold-ann.xlsx"
    header, *rows = read_sheets(path)["Items"]
    assert header[1:4] == ["text", "text (continued)", "text (continued)"]
    assert sorted("".join(row[1:4]).rstrip() for row in rows) == sorted([*texts, "a␛[0m␀"])
    book = openpyxl.load_workbook(path)
    cells = [cell for tab in book for row in tab.iter_rows() for cell in row if cell.value]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    for line in range(len(items)):
        book["Items"].cell(line + 2, 5).value = "a,b"
    book.save(path)
    bench.verdicts.write_text("id,label\n")
    bench.run("import", path, code=0)
    # In a CSV file, an apostrophe keeps a spreadsheet from running a cell.
    assert {row["id"].lstrip("'") for row in read_csv(bench.labels)} == {i["id"] for i in items}


def test_dimensions_with_other_inputs_get_their_own_tab_and_images(bench, unlabelled):
    Image.new("RGB", (900, 900), "teal").save(bench.root / "a.png")
    unlabelled(2, photo="a.png")
    Bench(bench.root, "same")
    Bench(bench.root, "visual").set("inputs", ["text", "photo"])
    bench.run("label", "--rater", "ann", "--export", code=0)
    tabs = read_sheets(path := bench.root / "sheets/gold-ann.xlsx")
    assert tabs["Items 1"][0][1::2] == ["text", "note: quality", "note: same"]
    assert tabs["Items 2"][0][1:4] == ["text", "photo", "label: visual"]
    with ZipFile(path) as archive:
        assert "xl/media/image1.png" in archive.namelist()


@pytest.mark.parametrize(
    ("tab", "cell", "value", "message"),
    [
        ("Items", "A2", "other", "line 2: the row has a label"),
        ("Items", "C1", "answer", "Restore their headings"),
        ("kappaloop", "A2", '["gold/samples/../..", "ann", []]', "was edited"),
        ("kappaloop", "A1", "kappaloop sheet 2", "Upgrade"),
    ],
)
def test_a_damaged_sheet_is_explained(bench, unlabelled, tab, cell, value, message):
    unlabelled(2)
    bench.run("label", "--rater", "ann", "--export", code=0)
    fill(path := bench.root / "sheets/gold-ann.xlsx")
    book = openpyxl.load_workbook(path)
    book[tab][cell] = value
    book.save(path)
    assert message in bench.run("import", path, code=2).text


def test_another_file_is_neither_read_nor_replaced(bench, unlabelled):
    unlabelled(2)
    (bench.root / "sheets").mkdir()
    openpyxl.Workbook().save(path := bench.root / "sheets/gold-ann.xlsx")
    for other in (path, bench.verdicts):
        bench.run("label", "--rater", "bob", "--export", code=0)
        refused = bench.run("import", bench.root / "sheets/gold-bob.xlsx", other, code=2)
        assert f"{other.name}: `kappaloop label --export` did not write this" in refused.text
    assert "is there already" in bench.run("label", "--rater", "ann", "--export", code=2).text
