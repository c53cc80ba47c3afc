"""A table that was saved as one JSON object, as APIs and data frames save them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.model import Options

Record = dict[str, Any]
_WRAPPERS = ("data", "rows", "records", "items", "results", "scores", "spans", "traces")


def rows_of(path: Path, document: Record, options: Options) -> list[Record]:
    """The document's rows. One that has none of the known shapes is itself a row."""

    def is_header(keys: Collection[str]) -> bool:
        known = names.is_header(list(map(names.key, keys)), options)
        return known or any(map(names.is_label_column, keys))

    values = list(document.values())
    kinds = set(map(type, values))
    lists = [v for k, v in document.items() if k in _WRAPPERS and _all(v, dict)]
    if len(lists) == 1 and not _has_id(document, options):
        return list(lists[0])
    if _all(document.get("columns"), str) and _all(document.get("data"), list):
        header, cells = document["columns"], document["data"]
        _require_even(path, [header, set(header), *cells])
        index = document.get("index")
        rows = [dict(zip(header, row, strict=True)) for row in cells]
        return _keyed(index, rows, options) if _indexes(index, rows) else rows
    if kinds == {list} and is_header(document):
        _require_even(path, values)
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if kinds == {dict}:
        inner = list(dict.fromkeys(key for value in values for key in value))
        if is_header(document):
            rows = [{name: column.get(key) for name, column in document.items()} for key in inner]
            return _keyed(inner, rows, options)
        if is_header(inner):
            return _keyed(list(document), values, options)
    return [document]


def _all(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _indexes(index: object, rows: list[Record]) -> bool:
    return isinstance(index, list) and len(index) == len(rows)


def _has_id(row: Record, options: Options) -> bool:
    return any(names.key(key) in names.IDS or key == options.id for key in row)


def _require_even(path: Path, parts: list[Any]) -> None:
    if len(set(map(len, parts))) > 1:
        problem = "its columns differ in length, or two have one name. Save the table again."
        raise InputError.at(path, None, problem)


def _keyed(keys: Any, rows: list[Record], options: Options) -> list[Record]:
    """The keys are the ids, unless the rows have their own or the keys only count them."""
    counted = list(map(str, keys)) == list(map(str, range(len(rows))))
    if counted or _has_id(rows[0], options):
        return rows
    return [{"id": key, **row} for key, row in zip(keys, rows, strict=True)]
