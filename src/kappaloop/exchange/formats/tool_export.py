"""Read one tool's export, and choose the gold and the judge among the scores in it."""

from collections.abc import Sequence

from kappaloop.errors import InputError
from kappaloop.exchange.formats.fields import item_fields
from kappaloop.exchange.formats.input_file import InputFile
from kappaloop.exchange.formats.layout import Role
from kappaloop.exchange.formats.model import MODEL, Imported, Mark, Options, Run
from kappaloop.exchange.formats.names import key
from kappaloop.exchange.formats.tools.export_reader import ExportReader, Tool, UnexpectedShape
from kappaloop.files.tables import listed
from kappaloop.loop.wording import count


def read_export(file: InputFile, tool: Tool, role: Role, options: Options) -> Imported:
    out = ExportReader(file.path, options)
    try:
        for out.line, record in tool.prepare(file.records()):
            tool.read(record, out)
    except UnexpectedShape as error:
        raise out.error(f"this is not as {tool.title} writes it: {error}. {tool.how}") from None
    found = out.found
    if out.used_id or key(options.id or "") in tool.ids:
        found.used.add("--id")
    found.read.append(
        f"{file.path}: {count(len(found.items), 'item')}."
        if role == "items"
        else f"{file.path}: from {tool.title}, {count(len(out.ratings), 'label')} by people and "
        f"{len(out.verdicts):,} by models."
    )
    ratings = _gold(out) if role in ("both", "gold") else []
    verdicts = (
        _judged(out, ratings) if role in ("both", "verdicts") and not options.no_judge else []
    )
    if options.gold and options.judge and len(names := {m.dimension for m in ratings}) == 1:
        verdicts = _renamed(verdicts, min(names))
    elif role == "verdicts" and options.judge:
        verdicts = _renamed(verdicts, "")
    if role == "gold" and options.gold and len({m.dimension for m in ratings}) == 1:
        ratings = _renamed(ratings, next(iter(options.dimension), ""))
    unused = len(out.ratings) + len(out.verdicts) - len(ratings) - len(verdicts)
    found.leave(unused, f"labels in {file.path} that are neither the gold nor the judge's")
    rated = {(m.id, m.rater, m.line): m for m in ratings}
    names = {m.dimension for m in ratings}
    settled = [
        m if m.dimension in names else m._replace(dimension=min(names))
        for m in out.adjudications
        if (m.id, m.rater, m.line) in rated and (not options.gold or _chosen(m, options.gold))
    ]
    found.ratings.add(Run.of(file.path, ratings))
    found.adjudications.add(Run.of(file.path, settled))
    found.verdicts.add(Run.of(file.path, verdicts))
    _keep_fields(out)
    return found


def _keep_fields(out: ExportReader) -> None:
    """The items' fields go the way of a table's. The outputs of one test are one group."""
    found, ids = out.found, list(out.found.items)
    records = list(found.items.values())
    named = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in named}
    group = next((name for name in named if key(name) == key(out.options.group or "")), None)
    has_own = any(key(name) == "group" for name in named)
    if not (group or has_own) and any(id_ != test for id_, test in out.tests.items()):
        columns["group"], found.group = [out.tests[id_] for id_ in ids], "group"
        found.caution("The outputs of one test, such as its repeats, count as one group.")
    rows = Run(out.path, [0] * len(ids), ids, [])
    kept = item_fields(found, rows, columns, group, exported=True)
    for row, id_ in enumerate(ids):
        found.items[id_] = {n: own[row] for n, own in kept.items() if own[row] is not None}


def _renamed(marks: list[Mark], name: str) -> list[Mark]:
    """The judge's score need not have the name of the raters'."""
    if len({mark.dimension for mark in marks}) != 1:
        return marks
    return [mark._replace(dimension=name) for mark in marks]


def _chosen(mark: Mark, names: Sequence[str]) -> bool:
    own = {key(mark.dimension), key(mark.rater), key(mark.rater.removeprefix(MODEL))}
    return not own.isdisjoint(map(key, names))


def _choose(out: ExportReader, marks: list[Mark], name: str, option: str) -> list[Mark]:
    if not (chosen := [mark for mark in marks if _chosen(mark, [name])]):
        scores, sources = (sorted({str(mark[i]) for mark in marks}) for i in (1, 2))
        problem = (
            f"{option} names {name!r}, which is not among the scores ({listed(scores)}) or their "
            f"sources ({listed(sources)})."
        )
        raise InputError.at(out.path, None, problem)
    return chosen


def _gold(out: ExportReader) -> list[Mark]:
    """People's labels. A model's are gold only when asked for, and keep their `model:`."""
    chosen: dict[Mark, None] = {}
    for name in out.options.gold:
        by_people = [mark for mark in out.ratings if _chosen(mark, [name])]
        marks = by_people or _choose(out, out.ratings + out.verdicts, name, "--gold")
        chosen |= dict.fromkeys(mark for mark in marks if mark.label)
    return list(chosen) if out.options.gold else out.ratings


def _judged(out: ExportReader, gold: list[Mark]) -> list[Mark]:
    taken = {(mark.dimension, mark.rater) for mark in gold}
    marks = [mark for mark in out.verdicts if (mark.dimension, mark.rater) not in taken]
    for name in out.options.judge:
        _choose(out, marks, name, "--judge")
    if out.options.judge:
        marks = [mark for mark in marks if _chosen(mark, out.options.judge)]
    sources: dict[str, set[str]] = {}
    for mark in marks:
        sources.setdefault(mark.dimension, set()).add(mark.rater)
    wanted = set(map(key, out.options.dimension))
    for name, judges in sources.items():
        if len(judges) > 1 and (not wanted or key(name) in wanted):
            problem = f"{name[:60]!r} has verdicts from {listed(sorted(judges))}."
            if not out.options.judge:
                raise InputError.at(out.path, None, f"{problem} Name one with --judge.")
            out.found.caution(f"{problem} They are taken as one judge's.")
    return marks
