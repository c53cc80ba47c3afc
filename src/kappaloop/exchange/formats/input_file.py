"""A file of any format, seen as named columns or as records. It can be read once."""

import re
import sys
from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.json_table import rows_of
from kappaloop.exchange.formats.model import Imported, Options
from kappaloop.exchange.formats.sheets import open_workbook
from kappaloop.exchange.formats.tools import TOOLS
from kappaloop.files.cells import spell, spell_id
from kappaloop.files.grid import WORKBOOKS, Grid, column_key, open_grid
from kappaloop.files.tables import is_json, read_objects, tidy

Record = dict[str, Any]
Columns = tuple[Sequence[int], dict[str, list[Any]]]
_SIGNATURE_RECORDS = 100
_LABEL_LIKE = re.compile("human|label|score|rating|annotat|rater|gold", re.IGNORECASE)


class LineNumbers(Sequence[int]):
    """Batches of line numbers, most of them ranges, joined only when one is asked for."""

    def __init__(self) -> None:
        self._batches: list[Sequence[int]] = []
        self._joined = array("q")

    def add(self, batch: Sequence[int]) -> None:
        self._batches.append(batch)

    def __len__(self) -> int:
        return len(self._joined) + sum(map(len, self._batches))

    def __iter__(self) -> Iterator[int]:
        return chain(self._joined, *self._batches)

    def __getitem__(self, index: Any) -> Any:
        if self._batches:
            self._joined, self._batches = array("q", self), []
        return self._joined[index]


class GridFile:
    nested: Sequence[str] = ()

    def __init__(self, grid: Grid) -> None:
        self.path, self.line, self._grid = grid.path, grid.line, grid
        self.header = [name for name in grid.header if name]
        self.signature = set(self.header)
        self._keys = grid.header

    def fold_names(self) -> None:
        """For an export whose headings were retyped: `Span ID` is `span_id` in its records."""
        self._keys = list(map(column_key, self._grid.header))
        self.signature = set(self._keys) - {""}

    def spread(self, name: str) -> list[str]:
        return []

    def _place(self, name: str) -> int:
        if self._grid.header.count(name) > 1:
            raise self._named_twice(name)
        return self._grid.header.index(name)

    def _named_twice(self, name: str) -> InputError:
        problem = f"two columns are named {name[:60]!r}. Rename or delete one."
        return InputError.at(self.path, self.line, problem)

    def records(self) -> Iterator[tuple[int, Record]]:
        header = self._keys
        places = {name: place for place, name in enumerate(header) if name}
        # A data frame may write its index twice. That is harmless while the cells are equal.
        twins = [(at, name) for at, name in enumerate(header) if places.get(name, at) != at]
        for lines, rows in self._grid.batches():
            for line, row in zip(lines, rows, strict=True):
                for at, name in twins:
                    if row[at] != row[places[name]]:
                        raise self._named_twice(name)
                yield line, {name: row[place] for name, place in places.items()}

    def columns(
        self, id_: str | None, labels: Collection[str], notes: Collection[str], raw: Collection[str]
    ) -> Columns:
        """`labels` have few distinct values, and every row must have a cell for each."""
        needed = [*([id_] if id_ else []), *labels]
        places = {name: self._place(name) for name in (*needed, *notes, *raw)}
        lines = LineNumbers()
        found: dict[str, list[Any]] = {name: [] for name in places}
        need = max((places[name] + 1 for name in needed), default=0)
        for numbers, columns in self._grid.columns(list(places.values()), need):
            lines.add(numbers)
            for name, column in zip(places, columns, strict=True):
                if name in labels:
                    # One string for each distinct label, not one for each row.
                    values = list(set(column))
                    tidied = dict(zip(values, map(sys.intern, tidy(values)), strict=True))
                    found[name] += map(tidied.__getitem__, column)
                else:
                    found[name] += column if name in raw else tidy(column, name == id_)
        return lines, found


class JsonFile:
    def __init__(
        self, path: Path, head: list[tuple[int, Record]], rest: Iterator[Any], options: Options
    ) -> None:
        self.path, self.line = path, head[0][0]
        self._first, self._given = dict(head[0][1]), names.given(options)
        self.signature = {key for _, record in head for key in record}
        self._records: Iterator[tuple[int, Record]] = chain(head, rest)
        self._lines = array("q")
        self._columns: dict[str, list[Any]] = {}

    def records(self) -> Iterator[tuple[int, Record]]:
        return self._records

    @property
    def header(self) -> list[str]:
        """Any record may bring a new key, so this reads them all."""
        while batch := list(islice(self._records, 1024)):
            records = list(map(itemgetter(1), batch))
            keys = dict.fromkeys(chain.from_iterable(records))
            if nests := [key for key in keys if self._nests_labels(records, key)]:
                records = [_flattened(record, nests) for record in records]
                keys = dict.fromkeys(chain.from_iterable(records))
            for key in keys:
                if key not in self._columns:
                    self._columns[key] = [None] * len(self._lines)
            if len(self._columns) > names.MAX_COLUMNS:
                problem = f"there are over {names.MAX_COLUMNS:,} keys. Give each item a record."
                raise InputError.at(self.path, batch[0][0], problem)
            for key, column in self._columns.items():
                column += map(dict.get, records, repeat(key))
            self._lines.extend(map(itemgetter(0), batch))
        return list(self._columns)

    def _nests_labels(self, records: list[Record], key: str) -> bool:
        paths = (name for name, _ in _leaves(key, records[0].get(key)) if name != key)
        wanted = names.holds_labels(key) or not self._given.isdisjoint(map(names.key, paths))
        return wanted and dict in map(type, map(dict.get, records, repeat(key)))

    @property
    def nested(self) -> list[str]:
        """The options that would read what looks like labels inside the first record."""
        return [
            names.flags("--rater" if isinstance(value, list) else "--gold", [name])
            for key, whole in self._first.items()
            for name, value in _leaves(key, whole)
            if _LABEL_LIKE.search(name)
            and (_is_labels(value) or (name != key and _is_label(value)))
        ]

    def spread(self, name: str) -> list[str]:
        """If the column holds a list of raters' labels, the columns that it is spread into."""
        own = next((key for key in self.header if names.key(key) == names.key(name)), "")
        lists: list[Any] = [[] if value is None else value for value in self._columns.get(own, ())]
        if not (any(lists) and all(value == [] or _is_labels(value) for value in lists)):
            return []
        del self._columns[own]
        # The lists do not say who gave which label, so a rater is a place in them.
        raters = [f"rater{place + 1}" for place in range(max(2, *map(len, lists)))]
        if len(raters) > names.MAX_COLUMNS or not self._columns.keys().isdisjoint(raters):
            raise InputError.at(self.path, None, f"give each label in {own!r} a row of its own.")
        for place, rater in enumerate(raters):
            self._columns[rater] = [value[place] if place < len(value) else None for value in lists]
        return raters

    def columns(
        self, id_: str | None, labels: Collection[str], notes: Collection[str], raw: Collection[str]
    ) -> Columns:
        found = {name: self._columns[name] for name in raw}
        found |= {name: _spelled(self._columns[name]) for name in (*labels, *notes)}
        if id_:
            ids = _spelled(self._columns[id_])
            found[id_] = list(map(spell_id, ids)) if ".0" in "\n".join(ids) else ids
        return self._lines, found


def _is_label(value: object) -> bool:
    return not isinstance(value, list | dict)


def _is_labels(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_label, value))


def _spelled(values: list[Any]) -> list[str]:
    kinds = set(map(type, values))
    return list(map(str.strip if kinds == {str} else str if kinds == {int} else spell, values))


def _leaves(name: str, value: object) -> Iterator[tuple[str, object]]:
    """`{"judge": {"label": …}}` is the column `judge.label`."""
    if isinstance(value, dict):
        for inner, own in value.items():
            yield from _leaves(f"{name}.{inner}", own)
    else:
        yield name, value


def _flattened(record: Record, nests: list[str]) -> Record:
    for key in nests:
        if isinstance(record.get(key), dict):
            record |= dict(_leaves(key, record.pop(key)))
    return record


InputFile = GridFile | JsonFile


def open_input(path: Path, options: Options, found: Imported) -> InputFile:
    """What is done with a workbook's sheets is noted in `found`."""
    if path.suffix.lower() == ".eval":
        problem = "convert it first: inspect log convert FILE --to json --output-dir logs"
        raise InputError.at(path, None, f"this is Inspect's binary log. To read it, {problem}")
    if path in options.frames:
        if rows := list(enumerate(options.frames[path], 1)):
            return JsonFile(path, rows, iter(()), options)
    elif path.suffix.lower() in WORKBOOKS:
        if grid := open_workbook(path, options, found):
            return GridFile(grid)
    elif not is_json(path):
        if grid := open_grid(path, lambda keys: names.is_header(keys, options), options.encoding):
            return GridFile(grid)
    else:
        records = read_objects(path, options.encoding)
        head = list(islice(records, _SIGNATURE_RECORDS))
        if len(head) == 1 and not _is_record(path, head[0][1]):
            head = [(head[0][0], record) for record in rows_of(path, head[0][1], options)]
        if head:
            return JsonFile(path, head, records, options)
    raise InputError.at(path, None, "the file holds no rows. Check that it was saved whole.")


def _is_record(path: Path, document: Record) -> bool:
    exported = any(tool.recognises(set(document)) for tool in TOOLS.values())
    return exported or path.suffix.lower() == ".parquet"
