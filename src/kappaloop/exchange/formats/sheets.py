"""Which of a workbook's sheets are read: one as the table, or several as a rater each."""

from collections.abc import Iterator
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.model import Imported, Options
from kappaloop.exchange.formats.names import flags, key
from kappaloop.files.cells import listed
from kappaloop.files.grid import Batch, Grid, SeveralSheets, only_sheet, open_sheets
from kappaloop.files.ids import IDS, id_like, likely_id, telling_apart


def open_workbook(path: Path, options: Options, found: Imported) -> Grid | None:
    def is_header(keys: list[str]) -> bool:
        return names.is_header(keys, options)

    if not (sheets := open_sheets(path, is_header)):
        return None
    spelled = {key(name): name for name in sheets}
    asked = {name: own for name in options.sheet if (own := spelled.get(key(name)))}
    found.used |= {f"--sheet {name}" for name in asked}
    chosen = {name: sheets[name] for name in asked.values()}
    if len(chosen) > 1:
        return _stacked(path, chosen, options, found)
    if chosen:
        return next(iter(chosen.values()))
    try:
        grid = only_sheet(path, sheets, is_header)
    except SeveralSheets:
        raise InputError.at(path, None, _which(sheets)) from None
    if others := [name for name, own in sheets.items() if own is not grid]:
        found.leave(len(others), f"other sheets of {path}: {listed(others)}. See --sheet")
    return grid


def _which(sheets: dict[str, Grid]) -> str:
    by_header: dict[frozenset[str], list[str]] = {}
    for name, grid in sheets.items():
        by_header.setdefault(frozenset(map(key, grid.header)), []).append(name)
    alike = max(by_header.values(), key=len)
    advice = f"Choose one, as with {flags('--sheet', alike[:1])}."
    if len(alike) > 1:
        advice += f" If there is a sheet for each rater, add {flags('--sheet', alike)}."
    return f"the sheets {listed(list(sheets))} could each be the table. {advice}"


def _stacked(path: Path, sheets: dict[str, Grid], options: Options, found: Imported) -> Grid:
    """One table with a row for each rating. A sheet's name is its rater's, unless it names one."""
    columns = {key(name): name for grid in sheets.values() for name in grid.header if name}
    rater = [] if options.rater or not names.RATERS.isdisjoint(columns) else ["rater"]
    tables = {name: [*_rows(path, name, grid)] for name, grid in sheets.items()}
    stacked = [(name, cells) for name, rows in tables.items() for _, cells in rows]
    ids = {n: [cells.get(key(n), "") for _, cells in stacked] for n in id_like(columns.values())}
    likely = telling_apart(ids, [[name for name, _ in stacked]])
    known = [*options.fields, *names.given(options)]
    numbered = not (options.id or IDS & columns.keys() or likely_id(likely, known))
    if numbered:
        _require_level(
            path, {name: rows[-1][0] - sheets[name].line for name, rows in tables.items() if rows}
        )
        found.numbered = True
        found.caution(
            f"The sheets of {path} have no id column, so their rows are matched by number. If "
            "one was sorted, add a column `id` to each."
        )

    def batches() -> Iterator[Batch]:
        for name, rows in tables.items():
            top = sheets[name].line
            yield (
                [line for line, _ in rows],
                [
                    [str(line - top)] * numbered
                    + [name] * len(rater)
                    + [cells.get(column, "") for column in columns]
                    for line, cells in rows
                ],
            )

    header = [*["id"] * numbered, *rater, *columns.values()]
    return Grid(path, header, next(iter(sheets.values())).line, "", batches())


def _rows(path: Path, name: str, grid: Grid) -> Iterator[tuple[int, dict[str, str]]]:
    keys = list(map(key, grid.header))
    if len(set(keys) - {""}) < sum(map(bool, keys)):
        problem = f"two columns of the sheet {name!r} have the same name. Rename one."
        raise InputError.at(path, grid.line, problem)
    for lines, rows in grid.batches():
        for line, row in zip(lines, rows, strict=True):
            yield line, dict(zip(keys, row, strict=True))


def _require_level(path: Path, sizes: dict[str, int]) -> None:
    if len(set(sizes.values())) > 1:
        each = ", ".join(f"{name!r} has {size:,}" for name, size in sizes.items())
        problem = f"the sheets have no id column, and their rows differ in number: {each}."
        raise InputError.at(path, None, f"{problem} Add a column `id` to each.")
