"""The edits that an import would make, held in memory."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kappaloop.exchange.formats.coding import IdIndex
from kappaloop.exchange.formats.model import Mark, Run, runs_of
from kappaloop.files.tables import read_rows
from kappaloop.files.writing import with_rows
from kappaloop.workspace.scale import Scale

Key = tuple[str, str]
"""An id and a rater. The rater is empty in a file that has one label for each item."""


@dataclass
class Table:
    """A CSV file of labels or verdicts, and the rows that it would gain and lose."""

    path: Path
    header: Sequence[str]
    encoding: str
    added: list[dict[str, str]] = field(default_factory=list)
    removed: set[int] = field(default_factory=set)

    def held(
        self, name: str, scale: Scale, without: Collection[int] = ()
    ) -> dict[Key, tuple[str, list[int]]]:
        """One dimension's labels in the file as it is, each with its lines."""
        held: dict[Key, tuple[str, list[int]]] = {}
        if not self.path.exists():
            return held
        by_rater = "rater" in self.header
        scored = "label" not in self.header
        columns = ["id", "label", "dimension", "rater", *["score"] * scored]
        required = 1 if scored else 2
        rows = read_rows(self.path, columns[:required], columns[required:], encoding=self.encoding)
        for line, (id_, label, dimension, rater, *score) in rows:
            label = "".join(score) or label
            if dimension.casefold() in ("", name.casefold()) and line not in without:
                key = id_, rater.casefold() if by_rater else ""
                first, lines = held.get(key, ("", []))
                held[key] = first or scale.match(label) or label, [*lines, line]
        return held

    def content(self) -> bytes:
        path, rows = self.path, self.added
        return with_rows(path, rows, self.header, without=self.removed, encoding=self.encoding)


@dataclass
class Edits:
    root: Path
    files: dict[str, bytes] = field(default_factory=dict)
    """Whole files, by their paths in the workspace."""
    tables: dict[str, Table] = field(default_factory=dict)
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """What each dimension gains. Items belong to none, and are under ""."""
    touched: dict[tuple[str, str], set[str]] = field(default_factory=lambda: defaultdict(set))
    """By folder and dimension, the ids whose labels or fields would differ."""
    altered: list[str] = field(default_factory=list)
    """What would be replaced. These name lines and no ids, since an item may be held out."""
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    next: str | None = None

    def table(self, path: str, header: Sequence[str], encoding: str) -> Table:
        return self.tables.setdefault(path, Table(self.root / path, header, encoding))

    def contents(self) -> dict[str, bytes]:
        """Configs come last, so that no dimension is seen before its labels."""
        tables = {path: t.content() for path, t in self.tables.items() if t.added}
        order = sorted((self.files | tables).items(), key=lambda f: f[0].startswith("configs/"))
        return dict(order)


def one_each(marks: Sequence[Mark], scale: Scale, rated: bool) -> dict[Key, Mark]:
    """A mark for each key, its label as the scale spells it. Repeats are known to agree."""
    found: dict[Key, Mark] = {}
    for mark in marks:
        own = mark._replace(label=scale.match(mark.label) or mark.label)
        found.setdefault((mark.id, mark.rater.casefold() if rated else ""), own)
    return found


def indexed(marks: Sequence[Mark]) -> tuple[list[Run], IdIndex]:
    """The marks as `checks` takes them."""
    runs = runs_of(marks)
    return runs, IdIndex([run.ids for run in runs] or [[]])


def places(marks: Sequence[Mark]) -> str:
    lines = sorted({mark.line for mark in marks if mark.path == marks[0].path})
    more = ", …" if len(marks) > len(lines[:8]) and len(lines) > 8 else ""
    shown = ", ".join(map(str, lines[:8]))
    return f"{marks[0].path}, line{'s' * (len(lines) > 1)} {shown}{more}"
