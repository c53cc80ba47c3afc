"""What any file or export comes to, whichever tool wrote it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby, repeat
from pathlib import Path
from typing import Any, NamedTuple

MODEL = "model:"
Column = list[str] | str
"""A value for each row, or one value for them all."""
Range = tuple[float, float]


@dataclass(frozen=True)
class Options:
    """What the user said about the files. Whatever is left empty is recognised or refused."""

    id: str | None = None
    gold: Sequence[str] = ()
    """Columns of labels. In an export: a score's name, or who gave it."""
    rater: Sequence[str] = ()
    """The column of raters' names or, given several times, a column for each rater."""
    judge: Sequence[str] = ()
    """Columns of verdicts, or the rater or score that is the judge."""
    dimension: Sequence[str] = ()
    """The dimensions to read. Each may be the name of a column."""
    labels: Sequence[str] = ()
    encoding: str = "utf-8-sig"
    source: str | None = None
    """The tool that wrote the export."""
    group: str | None = None
    """The column whose equal values mark related items. It is then not the id."""
    no_judge: bool = False
    sheet: Sequence[str] = ()
    """A workbook's sheet or, given several times, a sheet for each rater."""
    map: Mapping[str, str] = field(default_factory=dict)
    """Labels as the files spell them, and the label that each stands for."""
    frames: Mapping[Path, list[dict[str, Any]]] = field(default_factory=dict)
    """The rows of data frames, by the paths that stand for them."""
    score: Range | None = None
    """The verdicts are scores in this range."""
    fields: Sequence[str] = ()
    """The fields of a workspace's items. None is taken for the id without being named."""


class Mark(NamedTuple):
    """A rating, an adjudication or a verdict, its label as the file spells it."""

    id: str
    dimension: str
    """Empty where the file names none."""
    rater: str
    label: str
    note: str
    """A rater's note, or the judge's explanation."""
    path: Path
    line: int
    round: int | None = None
    """The round of labels that a rater's sheet was written in."""


@dataclass(frozen=True)
class Run:
    """Marks from one file, held as columns so that a million of them are cheap."""

    path: Path
    lines: Sequence[int]
    ids: list[str]
    labels: list[str]
    dimensions: Column = ""
    raters: Column = ""
    notes: Column = ""

    @classmethod
    def of(cls, path: Path, marks: Sequence[Mark]) -> "Run":
        ids, dimensions, raters, labels, notes = ([str(m[i]) for m in marks] for i in range(5))
        return cls(path, [mark.line for mark in marks], ids, labels, dimensions, raters, notes)

    def __iter__(self) -> Iterator[Mark]:
        columns = (self.ids, self.dimensions, self.raters, self.labels, self.notes)
        cells = (repeat(column) if isinstance(column, str) else column for column in columns)
        return map(Mark._make, zip(*cells, repeat(self.path), self.lines, repeat(None)))

    def where(self, keep: Iterable[object]) -> "Run":
        if all(flags := list(keep)):
            return self
        columns: dict[str, Any] = {
            name: list(compress(column, flags))
            for name in ("lines", "ids", "labels", "dimensions", "raters", "notes")
            if not isinstance(column := getattr(self, name), str)
        }
        return replace(self, **columns)

    def among(self, column: Column, values: set[str]) -> "Run":
        """The rows where `column`, which is one of this run's, holds one of `values`."""
        if isinstance(column, str):
            return self if column in values else Run(self.path, [], [], [])
        return self.where(map(values.__contains__, column))


def runs_of(marks: Iterable[Mark]) -> list[Run]:
    return [Run.of(path, list(own)) for path, own in groupby(marks, lambda mark: mark.path)]


def distinct(column: Column) -> set[str]:
    return {column} if isinstance(column, str) else set(column)


@dataclass
class Marks:
    runs: list[Run] = field(default_factory=list)

    def __iter__(self) -> Iterator[Mark]:
        return (mark for run in self.runs for mark in run)

    def __len__(self) -> int:
        return sum(len(run.ids) for run in self.runs)

    def add(self, run: Run) -> None:
        if run.ids:
            self.runs.append(run)

    @property
    def dimensions(self) -> set[str]:
        return {name for run in self.runs for name in distinct(run.dimensions)}

    @property
    def raters(self) -> set[str]:
        return {name for run in self.runs for name in distinct(run.raters)}


class Related(NamedTuple):
    """A field, such as the question, that several items share. They are not independent."""

    field: str
    items: int
    values: int

    def __str__(self) -> str:
        return (
            f"{self.items:,} items have {self.values:,} values of {self.field!r}. Items that "
            "share one are not independent"
        )


@dataclass
class Imported:
    """Ratings and adjudications always have a label. A verdict without one is unanswered."""

    items: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Fields by id, `split` and `weight` among them. An item with no fields may be absent."""
    ratings: Marks = field(default_factory=Marks)
    adjudications: Marks = field(default_factory=Marks)
    verdicts: Marks = field(default_factory=Marks)
    traits: dict[str, Run] = field(default_factory=dict)
    """Each item's `weight`, `group` and `content` (equal for copies), where the file has them."""
    confidences: dict[tuple[Path, int], str] = field(default_factory=dict)
    """By the place of a verdict, the confidence that stands beside it."""
    read: list[str] = field(default_factory=list)
    """A sentence for each file: what it was taken for."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were not taken. The key is `what they are: why`."""
    cautions: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """The options that some file had a use for, such as `--id` and `--sheet NAME`."""
    group: str | None = None
    """The field that marks related items, where --group names one or a test was repeated."""
    related: Related | None = None
    apart: dict[Path, str] = field(default_factory=dict)
    """For each file, how to tell apart two items that share an id."""
    made_ids: str = ""
    """Where ids were made up for an export: how, and how to give it the user's own."""
    judged: bool = True
    """False where the files hold no verdicts, so that only the raters can be measured."""
    own_export: bool = False
    """Whether this is what `export disagreements` wrote."""
    sheets: bool = False
    """Whether these are raters' sheets, whose items a workspace has already."""
    numbered: bool = False
    """Whether the ids are only the numbers of rows."""

    def caution(self, text: str) -> None:
        if text not in self.cautions:
            self.cautions.append(text)

    def leave(self, count: int, what: str) -> None:
        if count:
            self.left_out[what] += count

    @property
    def omissions(self) -> list[str]:
        parts = ((*what.partition(": "), count) for what, count in self.left_out.items())
        return [f"Left out: {what} ({count:,}){colon}{why}." for what, colon, why, count in parts]
