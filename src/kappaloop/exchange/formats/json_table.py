"""A table that was saved as one JSON object, as APIs and data frames save them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.model import Options
from kappaloop.files.cells import listed
from kappaloop.files.ids import IDS

Record = dict[str, Any]
_WRAPPERS = ("data", "rows", "records", "items", "results", "scores", "spans", "traces")


def rows_of(path: Path, document: Record, options: Options) -> list[Record]:
    """The document's rows. One that has none of the known shapes is itself a row."""

    def is_header(keys: Collection[str]) -> bool:
        known = names.is_header(list(map(names.key, keys)), options)
        named = not names.given(options).isdisjoint(map(names.key, keys))
        return known or named or any(map(names.is_label_column, keys))

    lists = {k: v for k, v in document.items() if v and _all(v, dict)}
    tables = [k for k in lists if k in _WRAPPERS] or [
        k for k, rows in lists.items() if is_header(rows[0]) and not is_header(document)
    ]
    if not _has_id(document, options):
        if len(tables) > 1:
            problem = f"{listed(tables)} could each be the table. Save the right one alone."
            raise InputError.at(path, None, problem)
        if tables:
            return list(lists[tables[0]])
    if _all(document.get("columns"), str) and _all(document.get("data"), list):
        header, cells = document["columns"], document["data"]
        if len({len(part) for part in (header, set(header), *cells)}) > 1:
            problem = "its columns differ in length, or two have one name. Save the table again."
            raise InputError.at(path, None, problem)
        index = document.get("index")
        rows = [dict(zip(header, row, strict=True)) for row in cells]
        return _keyed(index, rows, options) if _indexes(index, rows) else rows
    nests = {k: v for k, v in document.items() if isinstance(v, list | dict)}
    if not nests:
        by_id = len(document) > 2 and not is_header(document)
        return [{"id": k, "label": v} for k, v in document.items()] if by_id else [document]
    # A plain value beside the columns, such as a version, is about the whole table.
    plain = [key for key in document if key not in nests]
    if _has_id(dict.fromkeys(plain), options) or names.INPUTS & set(map(names.key, plain)):
        return [document]
    columns = {k: v for k, v in nests.items() if isinstance(v, list)}
    if columns and is_header(columns):
        if len(set(map(len, columns.values()))) > 1:
            sizes = ", ".join(f"{k[:60]!r} has {len(v):,}" for k, v in list(columns.items())[:30])
            problem = f"its columns differ in length: {sizes}. Delete any key that is no column."
            raise InputError.at(path, None, problem)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    objects = {k: v for k, v in nests.items() if isinstance(v, dict)}
    inner = list(dict.fromkeys(key for value in objects.values() for key in value))
    if inner and (is_header(objects) or (not is_header(inner) and len(objects) < len(inner))):
        if stray := _no_column(objects):
            problem = (
                f"{stray[:60]!r} shares no row with the columns. If it is not a column, delete it."
            )
            raise InputError.at(path, None, problem)
        rows = [{name: column.get(key) for name, column in objects.items()} for key in inner]
        return _keyed(inner, rows, options)
    if inner:
        return _keyed(list(objects), list(objects.values()), options)
    return [document]


def _no_column(columns: dict[str, Record]) -> str | None:
    longest = max(columns.values(), key=len)
    return next((k for k, own in columns.items() if own and longest.keys().isdisjoint(own)), None)


def _all(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _indexes(index: object, rows: list[Record]) -> bool:
    return isinstance(index, list) and len(index) == len(rows)


def _has_id(row: Record, options: Options) -> bool:
    return any(names.key(key) in IDS or key == options.id for key in row)


def _keyed(keys: Any, rows: list[Record], options: Options) -> list[Record]:
    """The keys are the ids, unless the rows have their own or the keys only count them."""
    counted = list(map(str, keys)) == list(map(str, range(len(rows))))
    if counted or _has_id(rows[0], options):
        return rows
    return [{"id": key, **row} for key, row in zip(keys, rows, strict=True)]
