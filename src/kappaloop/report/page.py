"""Lines for a terminal. Whatever they hold is shown as text, and never obeyed."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from rich.cells import cell_len

from kappaloop.files.cells import mend

Style = Literal["plain", "title", "good", "bad", "warn", "dim", "command"]

# Control characters, and marks that reorder text.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], mend(text).replace("\t", " "))


def one_line(text: str, most: int | None = None) -> str:
    """Users' text, so that it cannot pose as lines of ours."""
    text = " ".join(text.split())
    return text if most is None or len(text) <= most else f"{text[: most - 1]}…"


def _padded(cell: str, width: int, align: str) -> str:
    spaces = " " * (width - cell_len(cell))
    return cell + spaces if align == "<" else spaces + cell


@dataclass
class Page:
    width: int = 80
    lines: list[tuple[str, Style]] = field(default_factory=list)
    _indent: int = 0

    def say(self, text: str, style: Style = "plain", hang: int = 0) -> None:
        """A paragraph, wrapped to the width. Lines after its first are indented by `hang`."""
        wrapped = textwrap.wrap(
            printable(one_line(text)),
            max(self.width - self._indent, 20),
            subsequent_indent=" " * hang,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for line in wrapped:
            self.line(line, style)

    def line(self, text: str = "", style: Style = "plain") -> None:
        """One line, never wrapped: a command to paste, or a row of a table."""
        text = printable(text).replace("\n", "\\n")
        self.lines.append(((" " * self._indent + text).rstrip(), style))

    def gap(self) -> None:
        if self.lines and self.lines[-1][0]:
            self.line()

    def table(
        self, rows: Sequence[Sequence[object]], align: str, styles: Sequence[Style] = ()
    ) -> None:
        """`align` has < or > for each column; its last one serves any further columns."""
        cells = [[printable(one_line(str(cell))) for cell in row] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            padded = (
                _padded(cell, widths[i], align[min(i, len(align) - 1)])
                for i, cell in enumerate(row)
            )
            self.line("  ".join(padded), styles[number] if number < len(styles) else "plain")

    def fits(self, rows: Sequence[Sequence[object]]) -> bool:
        """Whether `table` would keep within the width."""
        widths = [max(cell_len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
        return self._indent + sum(widths) + 2 * (len(widths) - 1) <= self.width

    def next(self, command: str) -> None:
        self.line(f"next: {command}", "command")

    @contextmanager
    def indented(self, by: int = 2) -> Iterator[None]:
        self._indent += by
        try:
            yield
        finally:
            self._indent -= by

    def __str__(self) -> str:
        return "\n".join(text for text, _ in self.lines)
