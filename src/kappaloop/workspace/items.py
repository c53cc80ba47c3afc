"""Items: the things that are judged."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kappaloop.errors import InputError
from kappaloop.files.cells import spell
from kappaloop.files.tables import read_records
from kappaloop.workspace.tombstones import TOMBSTONE, Tombstone

_OWN_FIELDS = ("id", "split", "weight")


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    fields: dict[str, Any]
    """Everything but the id, split and weight."""
    split: str | None = None
    weight: float = 1.0
    path: Path | None = None
    line: int | None = None

    @property
    def erased(self) -> Tombstone | None:
        if TOMBSTONE not in self.fields:
            return None
        try:
            return Tombstone.model_validate(self.fields[TOMBSTONE])
        except ValidationError:
            raise self.error(f"only `erase` may write {TOMBSTONE!r}. Remove it.") from None

    def error(self, problem: str) -> InputError:
        """Point at the line and not the id, since the item may be held out."""
        return InputError.at(self.path or "an item", self.line, problem)


def stream_items(
    path: Path, encoding: str = "utf-8-sig", id_name: str | None = None
) -> Iterator[Item]:
    """`id_name` is the field of ids, where it has none of the usual names."""
    for line, record in read_records(path, encoding, id_name):
        own = {key.lower(): record.pop(key) for key in list(record) if key.lower() in _OWN_FIELDS}
        if not isinstance(own.get("id"), str | int | float) or not spell(own["id"]):
            raise InputError.at(path, line, 'the item has no id. Add one, such as "id": "case-1".')
        split = spell(own.get("split")).lower() or None
        if split not in (None, "calibration", "holdout"):
            problem = f'split is {split!r}. Write "calibration" or "holdout", or leave it out.'
            raise InputError.at(path, line, problem)
        weight = _weight(own.get("weight"), path, line)
        yield Item(spell(own["id"]), record, split, weight, path, line)


def read_items(
    path: Path, encoding: str = "utf-8-sig", id_name: str | None = None
) -> dict[str, Item]:
    items: dict[str, Item] = {}
    for item in stream_items(path, encoding, id_name):
        first = items.setdefault(item.id, item)
        if (first.fields, first.split, first.weight) != (item.fields, item.split, item.weight):
            raise item.error(f"line {first.line} has the same id and other content. Rename one.")
    return items


def _weight(value: object, path: Path, line: int) -> float:
    try:
        weight = float(spell(value) or 1)
    except ValueError:
        weight = math.nan
    if not 1e-9 <= weight <= 1e9:
        problem = f"weight is {value!r}. Write a number above 0, such as 2.5, or leave it out."
        raise InputError.at(path, line, problem)
    return weight
