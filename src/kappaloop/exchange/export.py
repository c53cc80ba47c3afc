"""`export`: verdicts and disagreements, for a spreadsheet or for Phoenix. Never a held-out item."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kappaloop.diagnosis.disagreements import evidence
from kappaloop.errors import InputError, Refused
from kappaloop.files.cells import number, spell
from kappaloop.files.writing import csv_text, write_atomic
from kappaloop.loop.answers import DEFERRED, kept
from kappaloop.loop.model import Model
from kappaloop.loop.rows import Row
from kappaloop.loop.visibility import is_held_out, visible
from kappaloop.loop.wording import count, listing
from kappaloop.production.answers import final_verdicts, headings_for
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.unseen import waiting_rows
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import GOLD
from kappaloop.workspace.headings import Headings
from kappaloop.workspace.scale import Scale

WHAT = ("verdicts", "disagreements")
_ENDINGS = {"csv": ".csv", "phoenix": ".json"}
_SPAN_ID = re.compile(r"[0-9a-f]{16}")


class Export(Model):
    rows: int
    held_out: int
    """How many items were left out because they may not be shown."""
    written: str | None
    text: str | None
    """The content, where no file was named."""
    notes: list[str]
    exit_code: int = 0


class Line(NamedTuple):
    id: str
    dimension: str
    label: str
    explanation: str
    row: Row | None
    inputs: dict[str, str]
    version: str
    score: float | None


def export(
    workspace: WorkspaceFiles,
    what: str,
    names: Sequence[str],
    form: str,
    output: Path | None,
    verdicts: Path | None,
) -> Export:
    if what not in WHAT:
        raise InputError(f"{what!r} cannot be exported. Choose verdicts or disagreements.")
    if form not in _ENDINGS:
        raise InputError(f"--format is {form!r}. Choose csv or phoenix.")
    if output:
        _require_ending(output, form)
        _require_free(workspace, output, verdicts)
    lines, hidden, notes = list[Line](), set[str](), list[str]()
    read: list[str] = []
    deferred: list[str] = []
    chosen = workspace.select(names)
    for name in chosen:
        view = DimensionView(workspace, name)
        if verdicts:
            headings = headings_for(verdicts, view.judge)
            read += [note for note in headings.notes if note not in read]
        found = (
            _from_file(view, verdicts, headings, len(chosen), hidden, deferred)
            if verdicts
            else _measured(view, hidden, deferred)
        )
        if found is None:
            notes.append(f"{name} has no measured verdicts yet.")
        lines += found or ()
    if len(notes) == len(chosen):
        raise Refused(
            f"{' '.join(notes)} Run `kappaloop calibrate`, or name a file with --verdicts."
        )
    if deferred:
        notes.append(f"Left out: {count(len(deferred), 'item')} that the judge deferred.")
    if what == "disagreements":
        lines = [line for line in lines if line.row and line.row.gold not in (None, line.label)]
    if form == "phoenix":
        text = _annotations(lines, what, notes)
    else:
        text = _table(lines, detailed=what == "disagreements")
    if output:
        # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
        write_atomic(
            output, text.encode("utf-8-sig") if form == "csv" and not text.isascii() else text
        )
    return Export(
        rows=len(lines),
        held_out=len(hidden),
        written=str(output) if output else None,
        text=None if output else text,
        notes=[*read, *notes],
    )


def _require_ending(output: Path, form: str) -> None:
    """Programs go by the ending, and would not open the file."""
    ending = _ENDINGS[form]
    if output.suffix.lower() in {*_ENDINGS.values(), ".jsonl", ".tsv", ".xlsx", ".xls"} - {ending}:
        raise InputError.at(output, None, f"--format {form} needs a name that ends in {ending}.")


def _require_free(workspace: WorkspaceFiles, output: Path, verdicts: Path | None) -> None:
    place, root = output.resolve(), workspace.root.resolve()
    read = [file.path for name in workspace.names for file in workspace.judge(name).files(GOLD)]
    sources = [root / file for file in read] + ([verdicts] if verdicts else [])
    own = any(place.is_relative_to(root / folder) for folder in ("configs", "gold", "state"))
    if own or place in (path.resolve() for path in sources):
        raise InputError.at(
            output, None, "the workspace's own files are there. Give --output another path."
        )


def _measured(view: DimensionView, hidden: set[str], deferred: list[str]) -> list[Line] | None:
    found = evidence(view)
    if found is None or found.entry.evidence is None:
        return None
    sides = view.workspace.record.sides()
    stored = view.objects.rows(found.entry.evidence.rows)
    hidden.update(row.id for row in stored if is_held_out(sides, row.id))
    deferred += [row.id for row in found.rows if row.verdict == DEFERRED]
    scale, version = Scale(found.config.labels), found.entry.standing.version or ""
    lines = [
        Line(
            *(row.id, view.name, row.verdict, found.explanations.get(row.id, ""), row),
            *(found.inputs.get(row.id, {}), version),
            _score(row.verdict, scale, found.config.passing),
        )
        for row in kept(found.rows)
        if row.verdict is not None
    ]
    return lines or None


def _from_file(
    view: DimensionView,
    path: Path,
    headings: Headings,
    dimensions: int,
    hidden: set[str],
    deferred: list[str],
) -> list[Line]:
    """Verdicts on any items. Those on gold go out only once the split has put them in view."""
    dimension, sides = view.dimension, view.workspace.record.sides()
    encoding = dimension.config.encoding
    named = headings.rows(path, ["id"], ["dimension"], encoding)
    if dimensions > 1 and not all(name for _, (_, name) in named):
        raise InputError.at(path, None, "its rows name no dimension. Name one in the command.")
    given = final_verdicts(path, view.judge, view.standing, headings)
    rows = {row.id: row for row in view.rows()}
    shown = {row.id for row in visible(sides, rows.values())}
    items, lines = view.items(), []
    waiting = {row.id for row in waiting_rows(view)}
    for id_, verdict in given.items():
        declared = items[id_].split if id_ in items else None
        if (
            id_ in waiting
            or is_held_out(sides, id_, declared)
            or (id_ in rows and id_ not in shown)
        ):
            hidden.add(id_)
            continue
        if verdict.deferred:
            deferred.append(id_)
            continue
        fields = items[id_].fields if id_ in shown else {}
        inputs = {name: spell(fields.get(name)) for name in dimension.inputs or fields}
        label = verdict.label or ""
        score = _score(label, dimension.scale, dimension.config.passing)
        lines.append(
            Line(id_, view.name, label, verdict.explanation, rows.get(id_), inputs, "", score)
        )
    return lines


def _score(label: str, scale: Scale, passing: Sequence[str]) -> float | None:
    if label and all(number(each) is not None for each in scale.labels):
        return float(number(label) or 0)
    return float(label in passing) if label and passing else None


def _table(lines: Sequence[Line], detailed: bool) -> str:
    if not detailed:
        header = ["id", "dimension", "label", "explanation"]
        return csv_text(header, (line[:4] for line in lines))
    header = ["id", "dimension", "gold", "verdict", "ratings", "explanation"]
    fields = list(dict.fromkeys(name for line in lines for name in line.inputs))

    def rows() -> Iterator[list[object]]:
        for line in lines:
            row = line.row or Row(line.id, {})
            ratings = "; ".join(f"{rater}: {label}" for rater, label in sorted(row.ratings.items()))
            own = [line.id, line.dimension, row.gold, line.label, ratings, line.explanation]
            yield [*own, *(line.inputs.get(name, "") for name in fields)]

    return csv_text([*header, *(f"item {f}" if f.lower() in header else f for f in fields)], rows())


def _annotations(lines: Sequence[Line], what: str, notes: list[str]) -> str:
    """The list that Phoenix's `client.spans.log_span_annotations` takes."""
    if odd := [line.id for line in lines if not _SPAN_ID.fullmatch(line.id)]:
        notes.append(
            "Phoenix knows a span by 16 hex digits. These ids have another form "
            f"({count(len(odd), 'row')}): {listing(map(repr, odd), 3)}."
        )
    annotations = []
    for line in lines:
        gold = line.row.gold if line.row else None
        result: dict[str, Any]
        if what == "disagreements":
            name, kind = f"{line.dimension} disagreement", "CODE"
            result = {"label": f"gold {gold}, judge {line.label or 'unanswered'}"}
        else:
            # Phoenix needs a label, a score or an explanation, and no label must be invented.
            name, kind = line.dimension, "LLM"
            result = {"label": line.label} if line.label else {"explanation": "Unanswered."}
            result |= {} if line.score is None else {"score": line.score}
        result |= {"explanation": line.explanation} if line.explanation else {}
        annotations.append(
            {
                "span_id": line.id,
                "name": name,
                "annotator_kind": kind,
                "result": result,
                "identifier": "-".join(filter(None, ["kappaloop", line.version])),
            }
        )
    return json.dumps(annotations, indent=1) + "\n"
