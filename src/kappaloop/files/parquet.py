"""The rows of a Parquet file. Importing this module needs the extra `parquet`."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from kappaloop.errors import InputError
from kappaloop.files.frames import Record, plain
from kappaloop.files.grid import BATCH_ROWS, column_key
from kappaloop.files.ids import IDS
from kappaloop.files.text import reading

_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> Iterator[Record]:
    # pyarrow would take some paths for addresses to fetch, so it is given the open file.
    with reading(path), Path(path).open("rb") as file:
        try:
            table = pyarrow.parquet.ParquetFile(file)
            names = _names(path, table.schema_arrow)
            for batch in table.iter_batches(BATCH_ROWS, columns=list(names)):
                yield from plain(batch.rename_columns(list(names.values())).to_pylist())
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            problem = "this is not a Parquet file, or it is damaged. Save it again."
            raise InputError.at(path, None, problem) from None


def _names(path: Path, schema: pyarrow.Schema) -> dict[str, str]:
    """Each column to read, and its name. pandas' unnamed index is read as a data frame's is."""
    names = {name: name for name in schema.names}
    if len(names) < len(schema.names):
        raise InputError.at(path, None, "two columns have the same name. Rename one.")
    if names.pop(_INDEX, None) and "string" in str(schema.field(_INDEX).type):
        names |= {_INDEX: "id"} if IDS.isdisjoint(map(column_key, names)) else {}
    return names
