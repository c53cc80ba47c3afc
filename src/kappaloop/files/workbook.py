"""The cells of an XLSX workbook, as text."""

import io
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from kappaloop.errors import InputError
from kappaloop.files.cells import spell
from kappaloop.files.text import check_size, reading

MAX_SHEET_CELLS = 50_000_000
_FILLED = re.compile(rb' r="([A-Z]{1,8})([0-9]{1,12})"[^<>/]*>')
_ERROR = re.compile(rb'(<(?:\w+:)?c [^<>]*\bt=)"e"')
_SHEETS = "xl/worksheets/"


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    with reading(path), Path(path).open("rb") as file:
        if not file.read(1):
            return {}
        try:
            file.seek(0)
            book = CalamineWorkbook.from_filelike(_errors_as_text(path) if _scan(path) else file)
            cells: dict[str, list[list[Any]]] = {
                name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
        except (InputError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException:  # A panic in the Rust reader is not an Exception.
            problem = "this is not an XLSX workbook, or it is damaged or locked. Save it as XLSX."
            raise InputError.at(path, None, problem) from None
    return {name: [list(map(spell, row)) for row in rows] for name, rows in cells.items()}


def _errors_as_text(path: Path) -> io.BytesIO:
    """The reader takes `#N/A` for an empty cell, which would mean not rated. CSV has its text."""
    copy = io.BytesIO()
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            target.writestr(
                name, _ERROR.sub(rb'\1"str"', data) if name.startswith(_SHEETS) else data
            )
    copy.seek(0)
    return copy


def _scan(path: Path) -> bool:
    """Whether a cell holds a formula's error.

    A sheet is loaded as a full rectangle, so one far-off cell could take all the memory.
    """
    errors = False
    with ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        archive.getinfo("xl/workbook.xml")
        for name in archive.namelist():
            if not name.startswith(_SHEETS):
                continue
            data, width, height = archive.read(name), 0, 0
            errors |= b' t="e"' in data
            for letters, digits in (m.groups() for m in _FILLED.finditer(data)):
                column = sum((c - 64) * 26**power for power, c in enumerate(reversed(letters)))
                width, height = max(width, column), max(height, int(digits))
            if width * height > MAX_SHEET_CELLS:
                problem = (
                    f"a sheet spans {height:,} rows and {width:,} columns, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )
                raise InputError.at(path, None, problem)
    return errors
