"""Most writers of tab-separated files quote nothing, so a cell may start with a quote as text."""

import csv
import re
from collections.abc import Iterator

_QUOTED = re.compile(r' *"((?:[^"]|"")*)"')


class TabReader:
    """As `csv.reader`, but a line whose quotes are no cell's wrapping keeps them as text."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._last = ""
        self._reader = csv.reader(
            map(self._remember, lines), delimiter="\t", strict=True, skipinitialspace=True
        )

    def _remember(self, line: str) -> str:
        self._last = line
        return line

    @property
    def line_num(self) -> int:
        return self._reader.line_num

    def __iter__(self) -> "TabReader":
        return self

    def __next__(self) -> list[str]:
        before = self._reader.line_num
        try:
            row = next(self._reader)
        except csv.Error as error:
            if self._reader.line_num > before + 1 or "expected after" not in str(error):
                raise
            return list(map(_unquoted, self._last.removesuffix("\n").split("\t")))
        if self._reader.line_num > before + 1 and any(_holds_rows(c, len(row)) for c in row):
            raise csv.Error("a quote is closed rows later")
        return row


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def _holds_rows(cell: str, width: int) -> bool:
    """Two stray quotes in one column read as one cell, with every row between them in it."""
    breaks = len(re.findall(r"\n+", cell))
    return bool(breaks) and cell.count("\t") == breaks * (width - 1) > 0
