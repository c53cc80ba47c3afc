"""Blind XLSX sheets for raters, read back. `sheet_writing` makes them.

A visible row has a random key and no id, since an id can give away a side or an anchor. A hidden
tab says what each key stands for, so rows may be sorted, filtered or deleted.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from kappaloop import files
from kappaloop.errors import InputError
from kappaloop.files.cells import fold
from kappaloop.files.text import reading
from kappaloop.loop.rows import FIRST_ROUND

INDEX_TAB = "kappaloop"
MARK = "kappaloop sheet 1"
KEY = "row key"
LABEL = "label: {}"
NOTE = "note: {}"
_FOLDER = re.compile(r"gold(?:/(?:samples|queues|looks)/[^./\\\0][^/\\\0]*)?")


@dataclass(frozen=True)
class SheetLabel:
    folder: str
    """`gold`, `gold/samples/NAME` or `gold/queues/NAME`."""
    id: str
    dimension: str
    rater: str
    label: str
    """As the cell has it. It has not been checked against the scale."""
    note: str
    anchor: bool
    """Whether it belongs in the folder's anchors.csv and not in labels.csv."""
    line: int
    round: int
    """The latest round when the sheet was written."""


@dataclass(frozen=True)
class _Index:
    folder: str
    rater: str
    dimensions: list[str]
    rows: dict[str, tuple[str, bool]]
    """Each key's id, and whether that is an anchor."""
    rounds: dict[str, int]


def read_sheet(path: Path) -> list[SheetLabel] | None:
    """The labels that are filled in, or None if `label --export` did not write this file."""
    if not _has_tabs_of_ours(path):
        return None
    tabs = files.workbook.read_sheets(path)
    hidden = tabs.pop(INDEX_TAB, [])
    tables = [rows for rows in tabs.values() if any(map(_is_header, rows))]
    if not (hidden and hidden[0][0].startswith(MARK[:-1])):
        return None
    index = _read_index(path, hidden)
    found, columns = [], set()
    for rows in tables:
        header = [fold(cell) for cell in next(row for row in rows if _is_header(row))]
        for name in index.dimensions:
            if fold(LABEL.format(name)) in header:
                columns.add(name)
                found += _labels(path, index, name, header, rows)
    if missing := [name for name in index.dimensions if name not in columns]:
        problem = (
            f"no tab has both the columns {KEY!r} and {LABEL.format(missing[0])!r}. "
            "Restore their headings."
        )
        raise InputError.at(path, None, problem)
    return found


def _is_header(row: list[str]) -> bool:
    return any(fold(cell[:40]) == KEY for cell in row)


def _has_tabs_of_ours(path: Path) -> bool:
    """A quick look, so that another workbook is not read twice."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return False
    try:
        with reading(path), ZipFile(path) as archive, archive.open("xl/workbook.xml") as file:
            return f'name="{INDEX_TAB}"'.encode() in file.read(1 << 20)
    except (BadZipFile, KeyError):
        return False


def _read_index(path: Path, rows: list[list[str]]) -> _Index:
    if rows[0][0] != MARK:
        raise InputError.at(path, None, "a later release wrote this sheet. Upgrade kappaloop.")
    try:
        (folder, rater, dimensions, *later), *keys = (
            json.loads(row[0]) for row in rows[1:] if row[0]
        )
        if not _FOLDER.fullmatch(folder):
            raise ValueError
        known = {key: (str(id_), bool(anchor)) for key, id_, anchor in keys}
        rounds = {name: int(number) for own in later for name, number in dict(own).items()}
        return _Index(folder, str(rater), list(map(str, dimensions)), known, rounds)
    except (ValueError, TypeError, RecursionError):
        problem = (
            f"the hidden tab {INDEX_TAB!r} was edited. Export the sheet again with "
            "`kappaloop label --export`, and copy the labels into it."
        )
        raise InputError.at(path, None, problem) from None


def _labels(
    path: Path, index: _Index, name: str, header: list[str], rows: list[list[str]]
) -> list[SheetLabel]:
    labelled, noted = fold(LABEL.format(name)), fold(NOTE.format(name))
    if header.count(KEY) > 1 or header.count(labelled) > 1:
        raise InputError.at(path, None, "two columns have the same heading. Rename the copy.")
    found = []
    for line, row in enumerate(rows, 1):
        cells = dict(zip(header, row, strict=True))
        label, note = cells[labelled], cells.get(noted, "")
        if not label or fold(cells[KEY]) == KEY:
            continue
        if cells[KEY] not in index.rows:
            problem = f"the row has a label, but its {KEY!r} is missing or changed. Restore it."
            raise InputError.at(path, line, problem)
        id_, anchor = index.rows[cells[KEY]]
        place = anchor, line, index.rounds.get(name, FIRST_ROUND)
        found.append(SheetLabel(index.folder, id_, name, index.rater, label, note, *place))
    return found
