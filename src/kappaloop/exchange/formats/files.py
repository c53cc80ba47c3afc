"""From the files that a user names to one result."""

from dataclasses import replace
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.exchange.formats.input_file import GridFile, InputFile, open_input
from kappaloop.exchange.formats.layout import Header, Role
from kappaloop.exchange.formats.model import Imported, Mark, Marks, Options, Run, distinct
from kappaloop.exchange.formats.names import key
from kappaloop.exchange.formats.plain_table import read_table
from kappaloop.exchange.formats.tool_export import read_export
from kappaloop.exchange.formats.tools import TOOLS
from kappaloop.files.tables import listed, read_rows
from kappaloop.loop.wording import count

SOURCES = tuple(TOOLS)


def read_files(
    gold: Path | None,
    verdicts: Path | None = None,
    options: Options | None = None,
    *,
    items: Path | None = None,
    details: bool = True,
    judged: bool = False,
) -> Imported:
    """Read tables or exports. With no `verdicts`, those in `gold` are taken, if it has any.

    `items` adds fields by id. Without `details`, a table's fields, notes and explanations are
    skipped. `judged` refuses files that hold no verdicts. Labels are not yet matched to a scale,
    nor checked for duplicates: `pair` does both.
    """
    options = options or Options()
    if gold and verdicts and gold.exists() and verdicts.exists() and gold.samefile(verdicts):
        verdicts = None  # Read twice, its one column of labels would agree with itself.
    roles: dict[Role, Path | None] = {
        "gold" if verdicts else "both": gold,
        "verdicts": verdicts,
        "items": items,
    }
    files = {role: open_input(path, options) for role, path in roles.items() if path}
    found = Imported()
    for (role, file), tool in zip(files.items(), _tools(files, options), strict=True):
        if tool:
            part = read_export(file, TOOLS[tool], role, options)
        else:
            part = read_table(file, role, options, details)
        _check_holds(part, file, role, bool(tool), judged)
        _merge(found, part)
    if options.id and not found.used_id:
        raise InputError(f"--id names {options.id!r}, but no file has such a column or field.")
    if gold and gold.name == "labels.csv":
        _add_adjudicated(found, gold.with_name("adjudicated.csv"), options.encoding)
    _settle_dimensions(found, options)
    return found


def _tools(files: dict[Role, InputFile], options: Options) -> list[str | None]:
    """Which tool wrote each file. One of two files may well be a plain table."""
    if options.source not in (None, *TOOLS):
        raise InputError(f"--from {options.source!r} is not known. Use {', '.join(TOOLS)}.")
    order = sorted(TOOLS, key=lambda name: name != options.source)

    def recognised(file: InputFile) -> str | None:
        return next((name for name in order if TOOLS[name].recognises(file.signature)), None)

    for file in files.values():
        if isinstance(file, GridFile) and not recognised(file):
            file.fold_names()
    tools = list(map(recognised, files.values()))
    if options.source and files and options.source not in tools:
        file, tool = next(iter(files.values())), TOOLS[options.source]
        problem = (
            f"this is not an export of {tool.title}: it has {listed(sorted(file.signature))}. "
            f"{tool.how}"
        )
        raise InputError.at(file.path, None, problem)
    return tools


def _check_holds(part: Imported, file: InputFile, role: Role, export: bool, judged: bool) -> None:
    left = "".join(f" {sentence}" for sentence in part.omissions)
    needs_gold = role == "gold" or (role == "both" and (judged or not part.verdicts))
    if needs_gold and not (part.ratings or part.adjudications):
        advice = "Name a file of labels before it." if export else "Add some."
        raise InputError.at(file.path, None, f"it holds no rater's label.{left} {advice}")
    if (role == "verdicts" or (role == "both" and judged)) and not part.verdicts:
        if export:
            problem = f"it holds no verdicts.{left} Name a second file that does."
            raise InputError.at(file.path, None, problem)
        raise Header(file.path, file.line, file.header).error(
            "no column is the judge's verdict. Name it with --judge, or name a file of verdicts."
        )


def _merge(found: Imported, part: Imported) -> None:
    for id_, fields in part.items.items():
        found.items[id_] = found.items.get(id_, {}) | fields
    found.ratings.runs += part.ratings.runs
    found.adjudications.runs += part.adjudications.runs
    found.verdicts.runs += part.verdicts.runs
    found.traits = part.traits | found.traits
    found.read += part.read
    found.left_out += part.left_out
    found.used_id |= part.used_id
    found.numbered |= part.numbered
    for text in part.cautions:
        found.caution(text)


def _add_adjudicated(found: Imported, path: Path, encoding: str) -> None:
    if not path.is_file():
        return
    marks = []
    optional = ("dimension", "rater", "note")
    for line, (id_, label, name, rater, note) in read_rows(
        path, ("id", "label"), optional, encoding=encoding
    ):
        if not id_:
            raise InputError.at(path, line, "the row has no id. Add it, or delete the row.")
        if label:
            marks.append(Mark(id_, name, rater, label, note, path, line))
    found.adjudications.add(Run.of(path, marks))
    found.read.append(f"{path}: {count(len(marks), 'adjudication')}.")


def _settle_dimensions(found: Imported, options: Options) -> None:
    """Give each dimension one spelling, and keep those that were asked for."""
    groups = (found.ratings, found.adjudications, found.verdicts)
    own = (found.ratings or found.verdicts).dimensions
    if "" in own and len(own) > 1:
        mark = next(m for m in found.ratings or found.verdicts if not m.dimension)
        raise InputError.at(mark.path, mark.line, "the row names no dimension. Add it.")
    spelled = sorted({name for marks in groups for name in marks.dimensions})
    spelling = {key(name): name for name in (*spelled, *sorted(own), *options.dimension)}
    for name in options.dimension:
        if own != {""} and own and key(name) not in map(key, own):
            path = (found.ratings or found.verdicts).runs[0].path
            problem = f"there is no dimension {name!r}. There are {listed(sorted(own))}."
            raise InputError.at(path, None, problem)
    if own == {""} and len(options.dimension) > 1:
        raise InputError("the labels name no dimension, so give --dimension just once.")
    if len(options.dimension) == 1:
        spelling[""] = options.dimension[0]
    wanted = {"", *map(key, options.dimension or spelled)}
    for marks in groups:
        before, kept = len(marks), Marks()
        for run in marks.runs:
            names = {n: spelling[key(n)] for n in distinct(run.dimensions) if key(n) in wanted}
            run = run.among(run.dimensions, set(names))
            if isinstance(run.dimensions, str):
                run = replace(run, dimensions=names.get(run.dimensions, ""))
            elif len(set(names.values())) == 1:
                run = replace(run, dimensions=min(names.values()))
            else:
                run = replace(run, dimensions=list(map(names.__getitem__, run.dimensions)))
            kept.add(run)
        marks.runs = kept.runs
        found.leave(before - len(marks), "labels and verdicts of other dimensions")
