"""CSV files and spreadsheets: find the header, then give every row under it.

Rows travel in batches, so that the work for each row happens in C.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, repeat
from operator import itemgetter
from pathlib import Path

from kappaloop import files
from kappaloop.errors import InputError
from kappaloop.files.cells import fold, listed
from kappaloop.files.tab_separated import TabReader
from kappaloop.files.text import MAX_LINE_CHARS, read_lines

BATCH_ROWS = 512
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_HEAD_ROWS = 50
_SEPARATORS = ",;\t"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)

Batch = tuple[Sequence[int], list[list[str]]]
"""Line numbers, and the rows that start on them."""
IsHeader = Callable[[list[str]], bool]
"""Whether a row, its names passed through `column_key`, is the header that is looked for."""


def column_key(name: str) -> str:
    return fold(name[:200]).replace(" ", "_").replace("-", "_")


@dataclass(frozen=True)
class Grid:
    path: Path
    header: list[str]
    line: int
    separator: str
    """Empty for a spreadsheet."""
    _raw: Iterator[Batch]

    def batches(self, need: int = 0) -> Iterator[Batch]:
        """Rows as wide as the header, without the empty ones. Can be read once.

        A row may leave out cells at its end, but not any of the first `need`.
        """
        return (batch for raw in self._raw if (batch := self._rows(raw, need))[0])

    def columns(self, places: list[int], need: int = 0) -> Iterator[Batch]:
        """As `batches`, but the lists are the columns at `places`."""
        for lines, rows in self.batches(need):
            yield lines, [list(map(itemgetter(place), rows)) for place in places]

    def _all_data(self, firsts: Iterable[str]) -> bool:
        """Whether these first cells rule out an empty row and a repeated header."""
        cells = list(map(str.strip, firsts))
        return all(cells) and self.header[0] not in cells

    def _rows(self, raw: Batch, need: int) -> Batch:
        lines, rows = raw
        if set(map(len, rows)) == {len(self.header)} and self._all_data(map(itemgetter(0), rows)):
            return lines, rows
        kept = [i for i, row in enumerate(rows) if self._fit(row, lines[i], need)]
        return [lines[i] for i in kept], [rows[i] for i in kept]

    def _fit(self, row: list[str], line: int, need: int) -> bool:
        cells, width = [cell.strip() for cell in row], len(self.header)
        # Files that were joined end to end repeat their header.
        if not any(cells) or cells == self.header:
            return False
        if len(cells) < need or any(cells[width:]):
            advice = (
                "Add the missing cells, even if they are empty."
                if len(cells) < need
                else f"Put quotes around any cell that holds {self.separator!r}."
            )
            problem = f"the header has {width} cells, and this row has {len(cells)}. {advice}"
            raise InputError.at(self.path, line, problem)
        row[width:] = [""] * (width - len(row))
        return True


def open_grid(path: Path, is_header: IsHeader, encoding: str) -> Grid | None:
    """None for a file with nothing in it. Where no row is the header, the widest stands in."""
    if Path(path).suffix.lower() in WORKBOOKS:
        return _open_workbook(path, is_header)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    lines = read_lines(path, encoding)
    head = list(islice(lines, _HEAD_ROWS))
    if head and head[0].startswith(('{"', '[{"', "```")):
        cause = (
            "this is a Markdown code fence. Delete the line, and the one that closes it."
            if head[0].startswith("`")
            else "this is JSON. End the file's name in .json or .jsonl."
        )
        raise InputError.at(path, 1, cause)
    declared = _SEP_LINE.fullmatch(head[0]) if head else None
    separators = declared[1] if declared and declared[1] not in '" ' else _SEPARATORS
    if declared:
        head[0] = "\n"

    def row(index: int, separator: str) -> list[str]:
        return next(csv.reader(head[index:], delimiter=separator, skipinitialspace=True))

    places = [(i, s) for i, text in enumerate(head) if text.strip(' ,;"\t\n') for s in separators]
    if not places and not any(text.strip(' ,;"\t\n') for text in lines):
        return None
    if not places:
        raise InputError.at(path, 1, f"no header in the first {_HEAD_ROWS} lines. Move it up.")
    try:
        place = next((p for p in places if is_header(_keys(row(*p)))), None)
        if place is None:
            first, separator = _widest({place: row(*place) for place in places})
        else:
            first, separator = place
            if first:
                _check_title(path, [row(i, separator) for i in range(len(head))], first)
    except csv.Error as error:
        raise InputError.at(path, None, _explain(error)) from None
    raw = _csv_batches(path, chain(head[first:], lines), separator, first + 1)
    _, (header,) = next(raw)
    return Grid(path, [name.strip() for name in header], first + 1, separator, raw)


def _keys(row: list[str]) -> list[str]:
    return [column_key(cell) for cell in row]


def _widest(rows: dict[tuple[int, str], list[str]]) -> tuple[int, str]:
    """The first line with two cells or more, split by the separator that gives the most."""
    filled = {place: sum(map(bool, row)) for place, row in rows.items()}
    return min(filled, key=lambda place: (filled[place] < 2, place[0], -filled[place]))


def _check_title(path: Path, head: list[list[str]], header: int) -> None:
    """A sort can move the header down among the rows. Those above it are then no title."""
    below = {(i, cell) for row in head[header + 1 :] for i, cell in enumerate(row) if cell}
    full = sum(map(bool, head[header]))
    for index, row in enumerate(head[:header]):
        filled = sum(map(bool, row))
        if filled > 1 and (below & set(enumerate(row)) or (filled >= full and len(below) < 2)):
            problem = (
                f"this looks like a row of data, but the header is on line {header + 1}. "
                "Move the header to the top."
            )
            raise InputError.at(path, index + 1, problem)


def _csv_batches(path: Path, lines: Iterator[str], separator: str, first: int) -> Iterator[Batch]:
    """The header alone, and then the rows under it."""
    reader = (
        TabReader(lines)
        if separator == "\t"
        else csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    )
    for size in chain([1], repeat(BATCH_ROWS)):
        line = first + reader.line_num
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, size))
        except csv.Error as error:
            raise InputError.at(path, _starts(rows, line)[-1], _explain(error)) from None
        if not rows:
            return
        starts = range(line, first + reader.line_num)
        yield (starts if len(starts) == len(rows) else _starts(rows, line)[:-1]), rows


def _starts(rows: list[list[str]], start: int) -> list[int]:
    return list(accumulate(("".join(row).count("\n") + 1 for row in rows), initial=start))


def _explain(error: csv.Error) -> str:
    if "limit" in str(error):
        return f"a cell is over the limit of {MAX_LINE_CHARS:,} characters, or a quote is unclosed."
    return (
        "a quote in this row is not closed, or text follows it. "
        'Close it, and write each quote inside a quoted cell as "".'
    )


class SeveralSheets(InputError):
    """More than one of a workbook's sheets could be the table."""


def _open_workbook(path: Path, is_header: IsHeader) -> Grid | None:
    sheets = open_sheets(path, is_header)
    return only_sheet(path, sheets, is_header) if sheets else None


def only_sheet(path: Path, sheets: dict[str, Grid], is_header: IsHeader) -> Grid:
    fitting = {name: grid for name, grid in sheets.items() if is_header(_keys(grid.header))}
    if len(found := fitting or sheets) == 1:
        return next(iter(found.values()))
    problem = f"the sheets {listed(list(found))} could each be the table. Save the right one alone."
    raise SeveralSheets.at(path, None, problem)


def open_sheets(path: Path, is_header: IsHeader) -> dict[str, Grid]:
    """Each sheet of a workbook that has anything in it."""
    tabs = files.workbook.read_sheets(path)
    return {
        name: _sheet(path, rows, is_header) for name, rows in tabs.items() if any(map(any, rows))
    }


def _sheet(path: Path, rows: list[list[str]], is_header: IsHeader) -> Grid:
    head = rows[:_HEAD_ROWS]
    found = next((i for i, row in enumerate(head) if is_header(_keys(row))), None)
    first = _widest({(i, ""): row for i, row in enumerate(head)})[0] if found is None else found

    def batches() -> Iterator[Batch]:
        _check_title(path, head, found or 0)
        for i in range(first + 1, len(rows), BATCH_ROWS):
            yield range(i + 1, min(i + BATCH_ROWS, len(rows)) + 1), rows[i : i + BATCH_ROWS]

    return Grid(path, rows[first], first + 1, "", batches())
