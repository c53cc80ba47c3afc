"""The rows of a pandas or Polars data frame, or of an Arrow table, as JSON would give them."""

import json
from typing import Any

from kappaloop.errors import InputError
from kappaloop.files.cells import mend
from kappaloop.files.grid import column_key
from kappaloop.files.ids import IDS

Record = dict[str, Any]


def frame_records(frame: Any) -> list[Record]:
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _from_pandas(frame)
    if hasattr(frame, "to_dicts"):
        return plain(frame.to_dicts())
    if hasattr(frame, "to_pylist") and hasattr(frame, "column_names"):
        return plain(frame.to_pylist())
    raise InputError(f"a {type(frame).__name__} cannot be read. Give a path or a data frame.")


def plain(rows: list[Record]) -> list[Record]:
    """Dates and decimals become text. NaN and bytes become empty."""
    text = json.dumps(rows, ensure_ascii=False, default=_plain_value)
    return list(json.loads(mend(text), parse_constant=lambda name: None if name == "NaN" else name))


def _plain_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return None if isinstance(value, bytes) else str(value)


def _from_pandas(frame: Any) -> list[Record]:
    """An index with a name is a column. One of text holds the ids, if no column does."""
    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise InputError("two columns of the data frame have the same name. Rename one.")
    frame = frame.set_axis(names, axis="columns")
    if levels := [name for name in frame.index.names if name and str(name) not in names]:
        frame = frame.reset_index(levels)
    elif frame.index.inferred_type == "string" and IDS.isdisjoint(map(column_key, names)):
        frame = frame.reset_index(names="id")
    return plain(frame.astype(object).where(frame.notna(), None).to_dict("records"))
