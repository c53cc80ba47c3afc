"""Writing files whole or not at all, and CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from kappaloop.errors import InputError, Unfinished
from kappaloop.files.cells import mend, spell
from kappaloop.files.grid import Grid, column_key, open_grid
from kappaloop.files.tables import FORMULA, find_column, is_json
from kappaloop.files.text import read_text, reading

_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?")


def write_atomic(path: Path, data: str | bytes) -> None:
    """Replace the file in one step, making its folder if need be. Text is written as UTF-8."""
    if isinstance(data, str):
        data = mend(data).encode()
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    if target.exists() and not target.is_file():
        raise InputError.at(path, None, "this is a folder or a device. Name a file.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            temporary.chmod(target.stat().st_mode & 0o777)
        temporary.replace(target)
    except OSError as error:
        raise Unfinished(
            f"{path}: cannot be written: {error.strerror or error}. It is as it was."
        ) from None
    finally:
        with suppress(OSError):
            temporary.unlink()
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A cell that a spreadsheet would run gets an apostrophe, which `read_rows` takes off."""
    return csv_rows(chain([header], rows))


def csv_rows(rows: Iterable[Iterable[object]], separator: str = ",", ending: str = "\n") -> str:
    """As `csv_text`, for rows to add to a file that has its own separator and line ending."""
    return _written((list(map(_guarded, row)) for row in rows), separator, ending)


def _guarded(value: object) -> str:
    text = spell(value)
    return f"'{text}" if FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def _written(rows: Iterable[list[str]], separator: str, ending: str = "\n") -> str:
    output = io.StringIO()
    plain = csv.writer(output, delimiter=separator, lineterminator=ending)
    quoted = csv.writer(output, delimiter=separator, lineterminator=ending, quoting=csv.QUOTE_ALL)
    # A spreadsheet splits on its own locale's separator, and could take what follows for a formula.
    others = re.compile("[" + ",;|\t\r".replace(separator, "") + "]")
    for row in rows:
        (quoted if others.search("".join(row)) else plain).writerow(row)
    return output.getvalue()


def append_rows(
    path: Path,
    rows: Sequence[Mapping[str, str]],
    header: Sequence[str],
    *,
    encoding: str = "utf-8-sig",
) -> None:
    """Add rows to a user's CSV, keeping its separator, column order and line endings.

    `header` gives the columns of a new file. A column is added when a row has a value for it.
    The caller holds any lock: two calls at once could lose one's rows.
    """
    write_atomic(path, with_rows(path, rows, header, encoding=encoding))


def with_rows(
    path: Path,
    rows: Sequence[Mapping[str, str]],
    header: Sequence[str],
    *,
    without: Collection[int] = (),
    encoding: str = "utf-8-sig",
) -> bytes:
    """What `append_rows` would write. `without` has the lines of old rows to remove."""
    if is_json(path) or path.suffix.lower() in (".xlsx", ".xlsm"):
        raise InputError.at(path, None, "rows can be added only to CSV. Save it as CSV.")
    wanted = {column_key(name) for name in header}
    enough = min(2, len(wanted))
    grid, old = None, b""
    if path.exists():
        grid = open_grid(path, lambda keys: len(wanted & set(keys)) >= enough, encoding)
        with reading(path):
            old = path.read_bytes()
    used = dict.fromkeys(name for row in rows for name, value in row.items() if value)
    if grid is None:
        names = list(dict.fromkeys([*header, *used]))
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        text = _written([names], separator)
    elif len(wanted & set(map(column_key, grid.header))) < enough:
        raise InputError.at(path, grid.line, f"there is no header. Add one: {','.join(header)}")
    else:
        added = [name for name in used if find_column(path, grid.line, grid.header, name) is None]
        names, separator = [*grid.header, *added], grid.separator
        text = _widened(grid, added, without, encoding)
    keys = [column_key(name) for name in names]
    key_of = {name: column_key(name) for name in used}
    keyed = ({key_of[name]: value for name, value in row.items() if value} for row in rows)
    text += csv_rows((map(values.get, keys) for values in keyed), separator)
    return encoded_like(old, text, path, encoding)


def _widened(grid: Grid, added: list[str], without: Collection[int], encoding: str) -> str:
    """The file's text with further columns. Reading every row refuses a file that is broken."""
    numbered = (pair for batch in grid.batches() for pair in zip(*batch, strict=True))
    rows = [row for line, row in numbered if line not in without]
    text = read_text(grid.path, encoding)
    if not (added or without):
        return text.removesuffix("\n") + "\n"
    title = "".join(f"{line}\n" for line in text.split("\n", grid.line)[: grid.line - 1])
    table = [[*grid.header, *added], *([*row, *[""] * len(added)] for row in rows)]
    return title + _written(table, grid.separator)


def encoded_like(old: bytes, text: str, path: Path, encoding: str = "utf-8-sig") -> bytes:
    """A file's new content, with the line endings and any byte-order mark of its `old` content."""
    if b"\r" in old.partition(b"\n")[0]:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return mark + encoded(text, path, encoding).removeprefix(mark)


def encoded(text: str, path: Path, encoding: str) -> bytes:
    try:
        return text.encode(codec_without_mark(encoding))
    except (UnicodeError, LookupError):
        problem = (
            f"the new rows cannot be written as {encoding}. Save the file as UTF-8, and remove "
            "the config key `encoding`."
        )
        raise InputError.at(path, None, problem) from None


def codec_without_mark(encoding: str) -> str:
    """For UTF-8, the codec that neither adds nor removes a byte-order mark."""
    return codecs.lookup(encoding).name.removesuffix("-sig")
