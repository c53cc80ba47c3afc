"""Lists, arrays, Series and dicts of labels, as columns with ids."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from kappaloop.errors import InputError
from kappaloop.files.cells import spell

_MISSING = ("NAType", "NaTType", "MaskedConstant")


@dataclass(frozen=True)
class Column:
    name: str
    labels: list[str]
    """Empty where a value is missing."""
    index: list[Hashable] | None


def column(name: str, values: Any) -> Column:
    index = None
    if isinstance(values, Mapping):
        index, values = list(values), values.values()
    elif isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise InputError(f"{name} is a {type(values).__name__}. Give a list, array or Series.")
    elif getattr(values, "ndim", 1) != 1:
        raise InputError(f"{name} must have one dimension. Give one label for each item.")
    elif hasattr(values, "iloc"):
        index = list(values.index)  # type: ignore[attr-defined]
    cells = values.tolist() if hasattr(values, "tolist") else list(values)
    if any(issubclass(kind, list | tuple | dict | set) for kind in set(map(type, cells))):
        raise InputError(
            f"{name} holds lists. Give one label for each item. `calibration_report` takes "
            'several raters as {"name": labels, …} or as a DataFrame.'
        )
    return Column(name, list(map(_label, cells)), index)


def _label(value: object) -> str:
    if isinstance(value, bytes):
        return spell(value.decode(errors="replace"))
    return "" if type(value).__name__ in _MISSING else spell(value)


def raters(gold: Any) -> list[Column]:
    """A DataFrame, or a dict of columns, has a column for each rater."""
    several = hasattr(gold, "columns") or (
        isinstance(gold, Mapping)
        and all(isinstance(v, Iterable) and not isinstance(v, str | bytes) for v in gold.values())
    )
    if not several:
        return [column("gold", gold)]
    found = [column(str(name), values) for name, values in gold.items()]
    if len({each.name.casefold() for each in found}) < len(found):
        raise InputError("two raters have the same name. Rename one.")
    return found


def joined(columns: list[Column]) -> tuple[list[Any], list[list[str | None]]]:
    """The ids, and each column's value for each: None where its index lacks the id."""
    indexes = [each.index for each in columns if each.index is not None]
    sizes = {len(each.labels) for each in columns}
    if any(index != indexes[0] for index in indexes):
        if len(indexes) < len(columns) or any(len(set(i)) < len(i) for i in indexes):
            raise InputError(
                "the indexes differ, and cannot be joined: one repeats an id, or a plain list "
                "is among them. Give each the same index, or a unique one."
            )
        ids = list(dict.fromkeys(id_ for index in indexes for id_ in index))
        lookups = [
            dict(zip(i, c.labels, strict=True)) for i, c in zip(indexes, columns, strict=True)
        ]
        return ids, [list(map(lookup.get, ids)) for lookup in lookups]
    if len(sizes) > 1:
        lengths = ", ".join(f"{each.name} has {len(each.labels):,}" for each in columns)
        raise InputError(f"the lengths differ: {lengths}. Give each a value for every item.")
    return indexes[0] if indexes else list(range(sizes.pop())), [list(c.labels) for c in columns]
