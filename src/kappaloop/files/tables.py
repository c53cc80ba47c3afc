"""Tables as people save them: CSV, TSV, JSON, JSONL, XLSX or Parquet, told apart by the ending.

Every row is read or the file is refused. Messages give the line and quote no cell, since the
row may be held out.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from kappaloop import files
from kappaloop.errors import InputError
from kappaloop.files.cells import listed, spell, spell_id
from kappaloop.files.grid import BATCH_ROWS, WORKBOOKS, column_key, open_grid
from kappaloop.files.ids import IDS, id_column
from kappaloop.files.json_values import read_values
from kappaloop.files.text import MAX_IMAGE_BYTES, read_text

__all__ = ["MAX_IMAGE_BYTES", "listed", "read_records", "read_rows", "read_text"]

FORMULA = re.compile(r"'*\s*[=+\-@]")
"""A cell that is written after an apostrophe, so that a spreadsheet will not run it."""


class MissingColumns(InputError):
    header: Sequence[str] = ()


def is_json(path: Path) -> bool:
    """Whether the file is read as records and not as a grid. Parquet is, too."""
    return Path(path).suffix.lower() in (".json", ".jsonl", ".ndjson", ".parquet")


def read_rows(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    encoding: str = "utf-8-sig",
    id_name: str | None = None,
    aliases: Mapping[str, str] = {},
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line and stripped cells, in the order asked for. An absent cell is empty.

    Where there is no column `id`, that of `id_name` or one with a usual name for ids stands in.
    So does the column that `aliases` names for any other.
    """
    read = _json_rows if is_json(path) else _grid_rows
    names = [*required, *optional]
    return chain.from_iterable(read(path, required, names, encoding, id_name, aliases))


_Rows = Iterator[tuple[int, tuple[str, ...]]]


def _own_names(
    path: Path, line: int, header: list[str], id_name: str | None, aliases: Mapping[str, str]
) -> dict[str, str]:
    """What the file calls the columns that it has under another name."""
    keys = set(map(column_key, header))
    own = {name: alias for name, alias in aliases.items() if name not in keys and alias in keys}
    if id_name and column_key(id_name) in keys:
        return own | {"id": id_name}
    return own if "id" in keys else own | {"id": id_column(path, line, header, None) or "id"}


def _grid_rows(
    path: Path,
    required: Sequence[str],
    names: list[str],
    encoding: str,
    id_name: str | None,
    aliases: Mapping[str, str],
) -> Iterator[_Rows]:
    wanted = {column_key(name) for name in required}
    meant = dict.fromkeys(IDS | {column_key(id_name or "id")}, "id")
    meant |= {alias: name for name, alias in aliases.items()}

    def is_header(keys: list[str]) -> bool:
        return wanted.issubset(meant.get(key, key) for key in keys)

    if (grid := open_grid(path, is_header, encoding)) is None:
        return
    own = _own_names(path, grid.line, grid.header, id_name, aliases)
    places = [find_column(path, grid.line, grid.header, own.get(name, name)) for name in names]
    _require(path, grid.line, grid.header, [own.get(name, name) for name in required])
    need = max((place + 1 for place in places[: len(required)] if place is not None), default=0)
    for lines, found in grid.columns([place for place in places if place is not None], need):
        present = iter(found)
        columns = [
            [""] * len(lines) if place is None else tidy(next(present), name == "id")
            for name, place in zip(names, places, strict=True)
        ]
        yield zip(lines, zip(*columns, strict=True), strict=True)


def tidy(cells: Iterable[str], ids: bool = False) -> list[str]:
    """A column's cells, stripped, and without the apostrophes that guard formulas."""
    column = list(map(str.strip, cells))
    joined = "\n".join(column)
    if joined.startswith("'") or "\n'" in joined:
        column = [c[1:].strip() if c[:1] == "'" and FORMULA.match(c) else c for c in column]
    return list(map(spell_id, column)) if ids and ".0" in joined else column


def _json_rows(
    path: Path,
    required: Sequence[str],
    names: list[str],
    encoding: str,
    id_name: str | None,
    aliases: Mapping[str, str],
) -> Iterator[_Rows]:
    records, own = read_objects(path, encoding), None
    while batch := list(islice(records, BATCH_ROWS)):
        keys = list(dict.fromkeys(chain.from_iterable(record for _, record in batch)))
        # Writers leave out a key whose value is null, so only the first batch must show each.
        if own is None:
            own = _own_names(path, batch[0][0], keys, id_name, aliases)
            _require(path, batch[0][0], keys, [own.get(name, name) for name in required])
        columns = [json_column(path, batch, keys, own.get(n, n), n == "id") for n in names]
        yield zip(map(itemgetter(0), batch), zip(*columns, strict=True), strict=True)


def json_column(
    path: Path, batch: list[tuple[int, dict[str, Any]]], keys: list[str], name: str, ids: bool
) -> list[str]:
    """One key's value in each record. `keys` are all that the batch uses."""
    wanted, speller = column_key(name), spell_id if ids else spell
    spellings = [key for key in keys if column_key(key) == wanted]
    if len(spellings) < 2:
        key = spellings[0] if spellings else name
        return [speller(record.get(key)) for _, record in batch]
    column = []
    for line, record in batch:
        place = find_column(path, line, list(record), name)
        column.append("" if place is None else speller(list(record.values())[place]))
    return column


def find_column(path: Path, line: int, header: list[str], name: str) -> int | None:
    key = column_key(name)
    places = [i for i, cell in enumerate(header) if column_key(cell) == key]
    if len(places) > 1:
        raise InputError.at(path, line, f"two columns are named {name!r}. Rename or delete one.")
    return places[0] if places else None


def _require(path: Path, line: int, header: list[str], required: Sequence[str]) -> None:
    keys = {column_key(name) for name in header}
    if missing := [name for name in required if column_key(name) not in keys]:
        # A row with none of the names may be data, and that may be held out.
        found = f" It has {listed(header)}." if len(missing) < len(required) else ""
        names = " or ".join(map(repr, missing))
        problem = f"there is no column {names}.{found} It needs {', '.join(required)}."
        error = MissingColumns(str(InputError.at(path, line, problem)))
        error.header = header
        raise error


def read_objects(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line. In Parquet, that is its row's number."""
    if Path(path).suffix.lower() == ".parquet":
        yield from enumerate(_parquet_rows(path), 1)
        return
    for line, value in read_values(path, encoding):
        if not isinstance(value, dict):
            raise InputError.at(path, line, 'each record must be an object, such as {"id": "a"}.')
        yield line, value


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    try:
        return files.parquet.read_parquet(path)
    except ImportError:
        problem = (
            "reading Parquet needs an extra: pip install 'kappaloop[parquet]'. Or save the file "
            "as CSV or JSONL."
        )
        raise InputError.at(path, None, problem) from None


def read_records(
    path: Path, encoding: str = "utf-8-sig", id_name: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record's line and fields, streamed. A file of unknown ending is taken for JSONL.

    The ids are under `id`, whichever column holds them. `id_name` names that column.
    """
    is_grid = Path(path).suffix.lower() in (".csv", ".tsv", ".txt", *WORKBOOKS)
    records = _grid_records(path, encoding, id_name) if is_grid else read_objects(path, encoding)
    key = None
    for line, record in records:
        key = key or id_column(path, line, list(record), id_name) or "id"
        if key.lower() != "id":
            for name in [name for name in record if name.lower() == "id"]:
                record["source_id"] = record.pop(name)
            record["id"] = record.pop(key, None)
        for name in ("id", "ID", "Id"):
            if isinstance(id_ := record.get(name), str):
                record[name] = spell_id(id_)
        yield line, record


def _grid_records(
    path: Path, encoding: str, id_name: str | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    ids = {column_key(id_name)} if id_name else IDS

    def is_header(keys: list[str]) -> bool:
        return "id" in keys or (sum(map(bool, keys)) > 1 and not ids.isdisjoint(keys))

    if (grid := open_grid(path, is_header, encoding)) is None:
        return
    named = {name: place for place, name in enumerate(grid.header) if name}
    if len(named) < sum(map(bool, grid.header)):
        raise InputError.at(path, grid.line, "two columns have the same name. Rename one.")
    id_place = named.get(id_column(path, grid.line, list(named), id_name) or "")
    for lines, rows in grid.batches():
        if id_place is not None:
            for row, id_ in zip(rows, tidy(map(itemgetter(id_place), rows), ids=True), strict=True):
                row[id_place] = id_
        for line, row in zip(lines, rows, strict=True):
            yield line, {name: row[place] for name, place in named.items()}
