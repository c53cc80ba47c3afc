"""The cells of an XLSX workbook, as text."""

import io
import re
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineWorkbook

from kappaloop.errors import InputError
from kappaloop.files.cells import spell
from kappaloop.files.text import check_size, reading

MAX_SHEET_CELLS = 50_000_000
MAX_GROWTH = 100
"""How many times its own size a workbook may unpack to. Real ones stay under 30."""
_SMALL = 32 << 20
_SHARED = re.compile(rb' t="s"[^<>]*>\s*<(?:\w+:)?v>\s*([0-9]{1,12})')
_SHARED_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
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
        size = sum(member.file_size for member in archive.infolist())
        _check_unpacked(path, size)
        archive.getinfo("xl/workbook.xml")
        # The sizes that an archive states are true only if its checksums hold.
        if archive.testzip():
            raise BadZipFile
        shared = _shared_lengths(archive)
        for name in archive.namelist():
            if not name.startswith(_SHEETS):
                continue
            data, width, height = archive.read(name), 0, 0
            errors |= b' t="e"' in data
            # A text that cells share is stored once, and copied into each when it is read.
            size += sum(shared.get(int(cell[1]), 0) for cell in _SHARED.finditer(data))
            check_size(path, size)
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


def _check_unpacked(path: Path, size: int) -> None:
    check_size(path, size)
    if size > max(_SMALL, MAX_GROWTH * Path(path).stat().st_size):
        problem = (
            f"it unpacks to {size >> 20:,} MB, over the limit of {MAX_GROWTH} times its own size. "
            "Look for a huge cell and delete it, or save the sheet as CSV."
        )
        raise InputError.at(path, None, problem)


def _shared_lengths(archive: ZipFile) -> dict[int, int]:
    name = "xl/sharedStrings.xml"
    data = archive.read(name) if name in archive.namelist() else b""
    ends = (found.end() for found in _SHARED_END.finditer(data))
    return dict(enumerate(end - start for start, end in pairwise(chain([0], ends))))
