"""A table of labels, long or wide, from no tool in particular."""

from dataclasses import replace
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.input_file import InputFile
from kappaloop.exchange.formats.layout import Header, LabelColumn, Layout, Role, find_layout
from kappaloop.exchange.formats.model import MODEL, Imported, Options, Run, distinct
from kappaloop.files.cells import fold, spell, spell_id
from kappaloop.files.tables import listed
from kappaloop.loop.wording import count


def read_table(file: InputFile, role: Role, options: Options, details: bool) -> Imported:
    """Without `details`, items' fields, notes and explanations are not kept."""
    header = Header(file.path, file.line, file.header)
    layout = find_layout(header, role, options)
    sources = layout.ratings + layout.adjudications + layout.verdicts
    labels = [s.column for s in sources] + [n for n in (layout.rater, layout.dimension) if n]
    notes = [name for name in (layout.note, layout.explanation) if name and details]
    spare = [name for name in header.names if name not in (layout.id, *labels, *notes)]
    fields = [name for name in spare if not names.is_label_column(name) and role != "verdicts"]
    if not details:
        traits = [name for name in fields if names.key(name) in ("weight", "group")]
        fields = traits + [name for name in fields if not names.METADATA.fullmatch(names.key(name))]
    lines, cells = file.columns(layout.id, labels, notes, fields)
    ids = cells[layout.id] if layout.id else list(map(str, range(1, len(lines) + 1)))
    if layout.rater:
        # A data frame turns the rater 1 into 1.0, who would pass for a second person.
        spelled = {name: spell_id(name) for name in set(cells[layout.rater])}
        cells[layout.rater] = list(map(spelled.__getitem__, cells[layout.rater]))
    if not ids:
        raise InputError.at(file.path, None, "there are no rows under the header. Add some.")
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

    found = Imported(read=[f"{file.path}: {_described(layout, len(ids))}"])
    found.used_id = bool(options.id and header.find(options.id))
    for source in layout.ratings:
        rated = run(source, layout.note, "rater")
        rated = replace(rated, raters=cells[layout.rater]) if layout.rater else rated
        if role == "both" and layout.rater and not layout.verdicts:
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
        found.caution(f"{file.path} has no id column, so its rows are numbered from 1.")
    if unused := [name for name in spare if names.is_label_column(name) and details]:
        found.leave(
            len(unused), f"columns that look like labels but were not named: {listed(unused)}"
        )
    rows = Run(file.path, lines, ids, [])
    _add_traits(found, rows, {name: cells[name] for name in fields})
    if details and fields:
        _add_items(found, rows, {name: cells[name] for name in fields}, layout)
    return found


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


def _add_traits(found: Imported, rows: Run, fields: dict[str, list[Any]]) -> None:
    for name, column in fields.items():
        if names.key(name) in ("weight", "group"):
            found.traits[names.key(name)] = replace(rows, labels=list(map(spell, column)))
    # The same fields that `import` takes for inputs, so that both find the same copies.
    if inputs := [map(spell, own) for name, own in fields.items() if names.is_input(name, own)]:
        content = ["\0".join(texts).rstrip("\0") for texts in zip(*inputs, strict=True)]
        found.traits["content"] = replace(rows, labels=content)


def _add_items(found: Imported, rows: Run, fields: dict[str, list[Any]], layout: Layout) -> None:
    """An item's rows are merged. A column that differs among them is about the rating."""
    found.items = {id_: {} for id_ in rows.ids}
    for name, column in fields.items():
        values: dict[str, tuple[int, Any]] = {}
        for id_, line, value in zip(rows.ids, rows.lines, column, strict=True):
            if value in (None, "") or (first := values.setdefault(id_, (line, value)))[1] == value:
                continue
            if names.key(name) in names.INPUTS or not (layout.rater or layout.dimension):
                problem = f"line {first[0]} has the same id and another {name[:60]!r}. Correct one."
                raise InputError.at(rows.path, line, problem)
            found.leave(1, f"column {name[:60]!r}: it differs among the rows of one item")
            break
        else:
            for id_, value in zip(rows.ids, column, strict=True):
                found.items[id_][name] = values[id_][1] if id_ in values else value
