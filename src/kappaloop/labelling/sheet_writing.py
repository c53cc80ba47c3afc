"""Blind XLSX sheets for raters, in the form that `sheet_reading` reads back. Every cell is text."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image as Pillow
from PIL import ImageOps
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from kappaloop.errors import InputError
from kappaloop.files.cells import mend
from kappaloop.files.chats import readable
from kappaloop.labelling.sheet_reading import INDEX_TAB, KEY, LABEL, MARK, NOTE
from kappaloop.workspace.dimension import Dimension, Image

MAX_ROWS = 1_000_000
# A cell holds 32,767 UTF-16 units, and a character can take two.
_CELL_CHARS = 16_000
_MOST_CELLS = 16
_CUT = "\n[Cut short here. The labelling page shows all of it.]"
_WIDTH = 60
_THUMBNAIL = (400, 300)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")


@dataclass(frozen=True)
class SheetRow:
    key: str
    id: str
    anchor: bool
    shown: dict[str, str | Image]
    asked: list[str]
    """The dimensions that want a label on this row."""


@dataclass(frozen=True)
class Tab:
    """Dimensions that have the same inputs, and the items to label for them."""

    dimensions: list[Dimension]
    rows: list[SheetRow]


def sheet_bytes(
    folder: str, rater: str, tabs: Sequence[Tab], rubrics: dict[str, str], rounds: dict[str, int]
) -> bytes:
    """`rounds` has the latest round of each dimension that has had more than one."""
    output = io.BytesIO()
    book = Workbook(output, {"in_memory": True})
    dimensions = [dimension for tab in tabs for dimension in tab.dimensions]
    styles = _styles(book)
    for number, tab in enumerate(tabs, 1):
        sheet = book.add_worksheet("Items" if len(tabs) == 1 else f"Items {number}")
        first = _write_inputs(sheet, tab, styles)
        for place, dimension in enumerate(tab.dimensions):
            letter, size = _letter(dimensions.index(dimension) + 1), len(dimension.scale.labels)
            scale = f"={INDEX_TAB}!${letter}$1:${letter}${size}"
            _write_answers(sheet, tab, dimension.name, first + 2 * place, scale, styles)
        sheet.freeze_panes(1, 1)
    _write_rubrics(book.add_worksheet("Rubric"), dimensions, rubrics, styles)

    index = book.add_worksheet(INDEX_TAB)
    keys = {row.key: [row.key, row.id, row.anchor] for tab in tabs for row in tab.rows}
    head = [folder, rater, [dimension.name for dimension in dimensions], *filter(None, [rounds])]
    entries = [head, *keys.values()]
    for line, text in enumerate([MARK, *map(json.dumps, entries)]):
        # A workbook reads _x0041_ as the letter A.
        index.write_string(line, 0, text.replace("_", "\\u005f"))
    for column, dimension in enumerate(dimensions, 1):
        for line, label in enumerate(dimension.scale.labels):
            index.write_string(line, column, _text(label))
    index.very_hidden()
    book.close()
    return output.getvalue()


def _styles(book: Any) -> dict[str, Any]:
    cell = {"valign": "top", "text_wrap": True, "bottom": 1, "bottom_color": "#D9DDE3"}
    # With the prefix, text stays text even after a rater has clicked into the cell.
    text = {**cell, "quote_prefix": True}
    styles = {
        "text": text,
        "head": {**text, "bold": True, "bg_color": "#1F3A5F", "font_color": "#FFFFFF"},
        "key": {**text, "font_color": "#6B7280"},
        "answer": {**cell, "num_format": "@", "bg_color": "#FFF8E1"},
        "unasked": {**cell, "num_format": "@", "bg_color": "#E5E7EB"},
    }
    return {name: book.add_format(style) for name, style in styles.items()}


def _letter(column: int) -> str:
    return str(xl_col_to_name(column))


def _text(text: str) -> str:
    text = _CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])), text.replace("\r\n", "\n"))
    # XlsxWriter takes text between <r> and </r> for markup, and would write it unescaped.
    return mend(text) + (" " if text.endswith("</r>") else "")


def _cells(text: str) -> list[str]:
    """Long text, over as many cells as it takes."""
    most = _CELL_CHARS * _MOST_CELLS
    starts = range(0, min(len(text), most), _CELL_CHARS)
    parts = [text[start : start + _CELL_CHARS] for start in starts] or [""]
    parts[-1] += _CUT if len(text) > most else ""
    return list(map(_text, parts))


def _write_inputs(sheet: Any, tab: Tab, styles: dict[str, Any]) -> int:
    """Returns the first column that is still free."""
    sheet.write_string(0, 0, KEY, styles["head"])
    sheet.set_column(0, 0, 14)
    heights = [30] * len(tab.rows)
    for line, row in enumerate(tab.rows, 1):
        sheet.write_string(line, 0, row.key, styles["key"])
    column = 1
    for name in tab.dimensions[0].inputs:
        span = 1
        for line, row in enumerate(tab.rows, 1):
            value = row.shown[name]
            cells = [""] if isinstance(value, Image) else _cells(readable(value))
            span = max(span, len(cells))
            for offset, cell in enumerate(cells):
                sheet.write_string(line, column + offset, cell, styles["text"])
            lines = sum(len(part) // _WIDTH + 1 for part in cells[0].split("\n"))
            if isinstance(value, Image):
                options = {"image_data": _thumbnail(value), "object_position": 1, "y_offset": 2}
                sheet.insert_image(line, column, "image.png", options)
                lines = 15
            heights[line - 1] = max(heights[line - 1], 15 * lines + 8)
        ours = name == KEY or name.startswith((LABEL.format(""), NOTE.format("")))
        for offset in range(span):
            heading = name + (" (continued)" if offset else "")
            sheet.write_string(
                0, column, _text(f"[{heading}]" if ours else heading), styles["head"]
            )
            sheet.set_column(column, column, _WIDTH)
            column += 1
    for line, height in enumerate(heights, 1):
        sheet.set_row(line, min(height, 409))
    return column


def _write_answers(
    sheet: Any, tab: Tab, name: str, column: int, scale: str, styles: dict[str, Any]
) -> None:
    for offset, heading in enumerate((LABEL, NOTE)):
        sheet.write_string(0, column + offset, heading.format(name), styles["head"])
        sheet.set_column(column + offset, column + offset, 30 if offset else max(14, len(name) + 9))
        for line, row in enumerate(tab.rows, 1):
            style = styles["answer" if name in row.asked else "unasked"]
            sheet.write_blank(line, column + offset, None, style)
    rule = {"validate": "list", "source": scale, "error_message": "Pick a label from the list."}
    sheet.data_validation(1, column, len(tab.rows), column, rule)


def _write_rubrics(
    sheet: Any, dimensions: Sequence[Dimension], rubrics: dict[str, str], styles: dict[str, Any]
) -> None:
    sheet.set_column(0, 0, 110)
    advice = "Pick a label in each yellow cell. Notes are optional. You may sort the rows."
    lines = [(advice, "key")]
    for dimension in dimensions:
        lines += [(dimension.name, "head"), (f"Labels: {', '.join(dimension.scale.labels)}", "key")]
        lines += [(line, "text") for line in rubrics[dimension.name].splitlines() if line.strip()]
    cells = [(cell, style) for text, style in lines for cell in _cells(text)]
    for line, (cell, style) in enumerate(cells):
        sheet.write_string(line, 0, cell, styles[style])


def _thumbnail(image: Image) -> io.BytesIO:
    output = io.BytesIO()
    try:
        with Pillow.open(image.path, formats=("JPEG", "PNG", "GIF", "WEBP")) as opened:
            small = (ImageOps.exif_transpose(opened) or opened).convert("RGBA")
    except (OSError, ValueError, Pillow.DecompressionBombError):
        problem = "this cannot be read as JPEG, PNG, GIF or WebP. Save it as one."
        raise InputError.at(image.path, None, problem) from None
    small.thumbnail(_THUMBNAIL)
    small.save(output, "PNG")
    return output
