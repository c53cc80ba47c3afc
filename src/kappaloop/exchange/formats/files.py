"""From the files that a user names to one result."""

from dataclasses import replace
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.exchange.formats.input_file import GridFile, InputFile, open_input
from kappaloop.exchange.formats.layout import Header, Role
from kappaloop.exchange.formats.model import Imported, Mark, Marks, Options, Run, distinct
from kappaloop.exchange.formats.names import SCORES, key
from kappaloop.exchange.formats.plain_table import read_table
from kappaloop.exchange.formats.spellings import mapped, respell
from kappaloop.exchange.formats.tool_export import read_export
from kappaloop.exchange.formats.tools import TOOLS
from kappaloop.files.cells import bare
from kappaloop.files.tables import listed, read_rows
from kappaloop.loop.wording import count
from kappaloop.workspace.grader_failures import is_grader_failure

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
    not kept. `judged` refuses files that hold nothing to measure. Labels are not yet matched to a
    scale, nor checked for duplicates: `checks` does both, once the scale is known.
    """
    options = options or Options()
    if gold and verdicts and _same_file(gold, verdicts):
        verdicts = None  # Read twice, its one column of labels would agree with itself.
    if options.no_judge and (verdicts or options.judge):
        raise InputError(
            "--no-judge says that there are no verdicts. Leave out either --no-judge or the "
            "verdicts."
        )
    roles: dict[Role, Path | None] = {
        "gold" if verdicts else "both": gold,
        "verdicts": verdicts,
        "items": items,
    }
    found, exported = Imported(), set()
    files = {role: open_input(path, options, found) for role, path in roles.items() if path}
    for (role, file), tool in zip(files.items(), _tools(files, options), strict=True):
        if tool:
            part = read_export(file, TOOLS[tool], role, options)
        else:
            part = read_table(file, role, options, details)
        respell(part, options.map)
        part.verdicts.runs = [_without_failures(run, part) for run in part.verdicts.runs]
        _check_holds(part, file, role, bool(tool), judged and not options.no_judge)
        if tool and tool in exported:
            _require_same_items(found, part, file.path)
        exported.add(tool)
        _merge(found, part)
    _require_used(found, options)
    if verdicts and found.made_ids and _ids(found.ratings).isdisjoint(_ids(found.verdicts)):
        raise InputError.at(verdicts, None, f"none of its ids has a label. {found.made_ids}")
    if gold and gold.name == "labels.csv":
        _add_adjudicated(found, gold.with_name("adjudicated.csv"), options)
    found.judged = bool(found.verdicts)
    _settle_dimensions(found, options)
    return found


def _without_failures(run: Run, found: Imported) -> Run:
    """A grader's own failure is unanswered, whatever label was saved with it."""
    if isinstance(run.notes, str):
        return run
    failed = map(is_grader_failure, run.notes)
    labels = ["" if own else label for label, own in zip(run.labels, failed, strict=True)]
    if labels != run.labels:
        found.caution(f"Verdicts in {run.path} that came with a grader's error are unanswered.")
    return replace(run, labels=labels)


def _ids(marks: Marks) -> set[str]:
    return {id_ for run in marks.runs for id_ in run.ids}


def _same_file(one: Path, other: Path) -> bool:
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _require_used(found: Imported, options: Options) -> None:
    for option, name in (("--id", options.id), ("--group", options.group)):
        if name and option not in found.used:
            raise InputError(f"{option} names {name!r}, but no file has such a column or field.")
    if unused := [name for name in options.sheet if f"--sheet {name}" not in found.used]:
        raise InputError(f"--sheet names {unused[0]!r}, but no file has such a sheet.")


def _require_same_items(found: Imported, part: Imported, path: Path) -> None:
    """Two runs of one test have one id, and a label on one output says nothing of the other."""
    for id_, fields in part.items.items():
        earlier = found.items.get(id_, {})
        if differing := [
            name for name in fields if earlier.get(name, fields[name]) != fields[name]
        ]:
            problem = (
                f"the item {id_[:80]!r} has another {differing[0][:60]!r} than in the first file, "
                "so the two are about different things. Export labels and verdicts from one run."
            )
            raise InputError.at(path, None, problem)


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
    lone = len(part.ratings.raters) < 2
    if (role == "verdicts" or (role == "both" and judged and lone)) and not part.verdicts:
        if export:
            problem = f"it holds no verdicts.{left} Name a second file that does."
            raise InputError.at(file.path, None, problem)
        raise Header(file.path, file.line, file.header).error(
            "no column is the judge's verdict. Name it with --judge, or name a file of verdicts."
            + " If it gives scores, add --score LOW,HIGH."
            * (not SCORES.isdisjoint(map(key, file.header)))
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
    found.used |= part.used
    found.apart |= part.apart
    found.confidences |= part.confidences
    found.group = found.group or part.group
    found.related = found.related or part.related
    found.made_ids = found.made_ids or part.made_ids
    found.own_export |= part.own_export
    found.numbered |= part.numbered
    for text in part.cautions:
        found.caution(text)


def _add_adjudicated(found: Imported, path: Path, options: Options) -> None:
    if not path.is_file():
        return
    marks = []
    optional = ("dimension", "rater", "note")
    for line, (id_, label, name, rater, note) in read_rows(
        path, ("id", "label"), optional, encoding=options.encoding
    ):
        if not id_:
            raise InputError.at(path, line, "the row has no id. Add it, or delete the row.")
        if label:
            marks.append(Mark(id_, name, rater, label, note, path, line))
    found.adjudications.add(mapped(Run.of(path, marks), options.map))
    found.read.append(f"{path}: {count(len(marks), 'adjudication')}.")


def _dimension_key(name: str) -> str:
    return key(bare(name))


def _settle_dimensions(found: Imported, options: Options) -> None:
    """Give each dimension one spelling, and keep those that were asked for."""
    groups = (found.ratings, found.adjudications, found.verdicts)
    own = (found.ratings or found.verdicts).dimensions
    if "" in own and len(own) > 1:
        mark = next(m for m in found.ratings or found.verdicts if not m.dimension)
        raise InputError.at(mark.path, mark.line, "the row names no dimension. Add it.")
    spelled = sorted({name for marks in groups for name in marks.dimensions})
    spelling = {
        _dimension_key(name): name
        for name in (
            *spelled,
            *sorted(own, key=lambda name: (name == bare(name), name)),
            *options.dimension,
        )
    }
    for name in options.dimension:
        if own != {""} and own and _dimension_key(name) not in map(_dimension_key, own):
            path = (found.ratings or found.verdicts).runs[0].path
            there = sorted({spelling[_dimension_key(each)] for each in own})
            problem = f"there is no dimension {name!r}. There are {listed(there)}."
            raise InputError.at(path, None, problem)
    if own == {""} and len(options.dimension) > 1:
        raise InputError("the labels name no dimension, so give --dimension just once.")
    if len(options.dimension) == 1:
        spelling[""] = options.dimension[0]
    wanted = {"", *map(_dimension_key, options.dimension or spelled)}
    for marks in groups:
        before, kept = len(marks), Marks()
        for run in marks.runs:
            names = {
                n: spelling[_dimension_key(n)]
                for n in distinct(run.dimensions)
                if _dimension_key(n) in wanted
            }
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
