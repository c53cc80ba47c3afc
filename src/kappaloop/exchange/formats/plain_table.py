"""A table of labels, long or wide, from no tool in particular."""

from dataclasses import replace
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.fields import item_fields, one_item_an_id
from kappaloop.exchange.formats.input_file import InputFile
from kappaloop.exchange.formats.layout import (
    Header,
    LabelColumn,
    Layout,
    NoRatings,
    Role,
    find_layout,
    id_advice,
    may_number,
)
from kappaloop.exchange.formats.likely_raters import rater_advice
from kappaloop.exchange.formats.model import MODEL, Imported, Options, Run, distinct
from kappaloop.exchange.formats.names import flags
from kappaloop.files.cells import fold, spell, spell_id
from kappaloop.files.ids import likely_id, telling_apart
from kappaloop.files.tables import listed, tidy
from kappaloop.loop.wording import count


def read_table(file: InputFile, role: Role, options: Options, details: bool) -> Imported:
    """Without `details`, items' fields, notes and explanations are checked but not kept."""
    if len(options.rater) == 1 and (spread := file.spread(options.rater[0])):
        options = replace(options, rater=spread)
    header = Header(file.path, file.line, file.header, file.nested)
    own_export = list(map(names.key, header.names[:6])) == names.OWN_EXPORT
    try:
        layout = find_layout(header, role, options)
    except NoRatings as unrated:
        raise header.no_ratings(unrated.verdicts, rater_advice(file, unrated.verdicts)) from None
    if own_export:
        # Its gold is what the raters came to, and no further rater's label.
        layout.ratings, layout.adjudications = [], [LabelColumn(s.column) for s in layout.ratings]
    sources = layout.ratings + layout.adjudications + layout.verdicts
    labels = [s.column for s in sources] + [n for n in (layout.rater, layout.dimension) if n]
    notes = [name for name in (layout.note, layout.explanation) if name]
    sure = _confidence(header, layout, role) if details else None
    notes += filter(None, [sure])
    spare = [name for name in header.names if name not in (layout.id, *labels, *notes)]
    if own_export or role == "verdicts":
        spare = [name for name in spare if name == layout.group]
    notes = [name for name in notes if details or name == layout.explanation]
    lines, cells = file.columns(layout.id, labels, notes, [*dict.fromkeys(spare + layout.id_like)])
    if layout.rater:
        # A data frame turns the rater 1 into 1.0, who would pass for a second person.
        spelled = {name: spell_id(name) for name in set(cells[layout.rater])}
        cells[layout.rater] = list(map(spelled.__getitem__, cells[layout.rater]))
    if not lines:
        raise InputError.at(file.path, None, "there are no rows under the header. Add some.")
    likely = _find_id(layout, cells, options)
    if not (layout.id or may_number(layout, role)):
        raise header.no_ids(likely)
    spare = [name for name in spare if name != layout.id]
    ids = cells[layout.id] if layout.id else list(map(str, range(1, len(lines) + 1)))
    if not all(ids):
        line = lines[ids.index("")]
        raise InputError.at(file.path, line, "the row has no id. Add it, or delete the row.")
    if ids[-1].casefold() in ("total", "sum", "mean", "average") and ids[-1] not in ids[:-1]:
        problem = "the last row looks like a total. Delete it or, if it is an item, move it up."
        raise InputError.at(file.path, lines[-1], problem)

    def run(source: LabelColumn, note: str | None, rater: str) -> Run:
        dimensions = source.dimension or cells.get(layout.dimension or "", "")
        raters = source.rater or rater
        return Run(
            file.path,
            lines,
            ids,
            cells[source.column],
            dimensions,
            raters,
            cells.get(note or "", ""),
        )

    found = Imported(read=[f"{file.path}: {_described(layout, len(ids))}"], own_export=own_export)
    found.apart[file.path] = _apart(layout, role, options)
    if options.id and header.find(options.id):
        found.used.add("--id")
    if sure:
        found.confidences = {(file.path, n): own for n, own in zip(lines, cells[sure], strict=True)}
    unread = [n for n in spare if names.key(n) in names.SCORES]
    if unread and role == "both" and not (layout.verdicts or options.no_judge):
        found.caution(f"If {unread[0]!r} holds the judge's scores, add --score LOW,HIGH.")
    for source in layout.ratings:
        rated = run(source, layout.note, "rater")
        rated = replace(rated, raters=cells[layout.rater]) if layout.rater else rated
        if role == "both" and layout.rater and not (layout.verdicts or options.no_judge):
            rated = _without_judge(rated, found, header, options)
        found.ratings.add(_rated(rated, found))
    for source in layout.adjudications:
        settled = run(source, None, source.column)
        found.adjudications.add(settled.where(settled.labels))
    for source in layout.verdicts:
        judged = run(source, layout.explanation, MODEL + source.column)
        found.verdicts.add(_filled_once(judged) if layout.rater else judged)
    if not layout.id:
        found.numbered = True
        why = "has no column that tells its items apart" if layout.group else "has no id column"
        advice = id_advice(likely)
        found.caution(f"{file.path} {why}, so its rows are numbered from 1. {advice}".strip())
    rows, fields = Run(file.path, lines, ids, []), {name: cells[name] for name in spare}
    if not (options.gold or options.rater or layout.rater):
        _other_raters(header, layout, fields, found)
    if layout.id:
        raters = [cells[name] for name in (layout.rater, layout.dimension) if name]
        fields = one_item_an_id(found, rows, fields, raters)
    fields = item_fields(found, rows, fields, layout.group)
    if details and fields:
        for id_, *values in zip(ids, *fields.values(), strict=True):
            item = found.items.setdefault(id_, {})
            item |= {n: v for n, v in zip(fields, values, strict=True) if item.get(n) in (None, "")}
    return found


def _find_id(layout: Layout, cells: dict[str, list[Any]], options: Options) -> list[str]:
    """Take a column such as `Listing ID`, if only one can be the id. Returns all that could."""
    if not layout.id_like:
        return []
    columns = {name: tidy(map(spell, cells[name]), ids=True) for name in layout.id_like}
    parts = [cells[name] for name in (layout.rater, layout.dimension) if name]
    likely = telling_apart(columns, parts)
    if found := likely_id(likely, options.fields):
        layout.id, cells[found] = found, columns[found]
    return likely


def _confidence(header: Header, layout: Layout, role: Role) -> str | None:
    """With a row for each rater, a plain `confidence` is the rater's."""
    theirs = {"confidence"} if layout.rater and role != "verdicts" else set()
    found = header.all(names.CONFIDENCES - theirs)
    return found[0] if len(found) == len(layout.verdicts) == 1 else None


def _apart(layout: Layout, role: Role, options: Options) -> str:
    if layout.id and may_number(layout, role) and not (options.id or options.group):
        return (
            f"If the rows are different items, as answers to one question are, add "
            f"{flags('--group', [layout.id])}: the rows are then numbered, and those that share "
            "a value count as one group."
        )
    return "If the rows are different items, give each item its own id."


def _other_raters(
    header: Header, layout: Layout, fields: dict[str, list[Any]], found: Imported
) -> None:
    """A column of an unknown name that holds only the raters' labels may be another rater's."""
    if not (unknown := list(filter(names.may_be_rater, fields))):
        return
    labels = {fold(label) for run in found.ratings.runs for label in set(run.labels[:1000])}
    alike = [
        name
        for name in unknown
        if len(own := {fold(spell(cell)) for cell in fields[name][:1000]} - {""}) > 1
        and own <= labels
    ]
    taken = [source.column for source in layout.ratings if not source.dimension]
    if not (alike and taken):
        return
    every = flags("--rater", [name for name in header.names if name in (*alike, *taken)])
    doubt = f"{listed(alike)} may be raters too: the values are labels. If so, add {every}."
    # One numbered rater implies others.
    if len(taken) == 1 and names.ONE_RATER.fullmatch(names.key(taken[0])):
        raise header.error(f"{doubt} If not, add {flags('--gold', taken)}.")
    found.caution(doubt)


def _described(layout: Layout, rows: int) -> str:
    parts = {
        "id": [layout.id or ""],
        "dimension": [layout.dimension or ""],
        "rater": [layout.rater or ""],
        "labels": [source.column for source in layout.ratings],
        "adjudication": [source.column for source in layout.adjudications],
        "verdicts": [source.column for source in layout.verdicts],
    }
    named = "; ".join(f"{role} from {listed(c)}" for role, c in parts.items() if any(c))
    return f"{count(rows, 'row')}; {named}."


def _rated(run: Run, found: Imported) -> Run:
    rated = run if all(run.labels) else run.where(run.labels)
    found.leave(len(run.ids) - len(rated.ids), "empty label cells: not rated")
    if not isinstance(rated.raters, str) and not all(rated.raters):
        line = rated.lines[rated.raters.index("")]
        raise InputError.at(run.path, line, "the label has no rater. Add the rater's name.")
    return rated


def _without_judge(run: Run, found: Imported, header: Header, options: Options) -> Run:
    """Move the rows of the rater that is the judge to the verdicts."""
    raters = distinct(run.raters)
    wanted = {fold(name).removeprefix(MODEL) for name in options.judge} or names.JUDGE
    judges = {name for name in raters if fold(name).removeprefix(MODEL) in wanted}
    if options.judge and not judges:
        raise header.error(
            f"--judge names {options.judge[0]!r}, which is no column and none of the raters "
            f"({listed(sorted(raters))})."
        )
    if len(set(map(fold, judges))) > 1:
        raise header.error(f"{listed(sorted(judges))} could each be the judge. Use --judge once.")
    if not judges:
        return run
    name = MODEL + fold(min(judges)).removeprefix(MODEL)
    found.verdicts.add(replace(run.among(run.raters, judges), raters=name))
    return run.among(run.raters, raters - judges)


def _filled_once(run: Run) -> Run:
    """With a row for each rater, the verdict may stand on just one of an item's rows."""
    if all(run.labels):
        return run
    keys = run.ids if isinstance(run.dimensions, str) else zip(run.ids, run.dimensions, strict=True)
    rows = list(zip(keys, run.labels, strict=True))
    filled = {key for key, label in rows if label}
    return run.where(label or key not in filled for key, label in rows)
