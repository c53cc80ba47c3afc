"""`label --export`: each rater's share as a sheet, in the order that the page would show it."""

import os
import re
import shlex
from pathlib import Path

from kappaloop.errors import InputError, Refused
from kappaloop.files.writing import write_atomic
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.prompt_words import rubric
from kappaloop.labelling.results import Labelling, Share, describe
from kappaloop.labelling.sheet_reading import read_sheet
from kappaloop.labelling.sheet_writing import MAX_ROWS, SheetRow, Tab, sheet_bytes
from kappaloop.workspace.dimension import Dimension


def export(session: LabellingSession, directory: Path) -> Labelling:
    if not session.raters:
        raise InputError("a sheet is for a rater. Name each one with --rater NAME.")
    folder = session.folder
    rounds = {name: latest.number for name, latest in folder.rounds.items()}
    stem = f"gold-round-{max(rounds.values())}" if rounds else folder.sample or "gold"
    stem = f"queue-{stem}" if folder.queue else stem
    paths = {
        name: directory / (re.sub(r"[^\w.-]", "_", f"{stem}-{name}") + ".xlsx")
        for name in session.raters
        if session.open[name.casefold()]
    }
    if len({path.name.casefold() for path in paths.values()}) < len(paths):
        raise InputError("two raters' names differ only in punctuation. Rename one.")
    for path in paths.values():
        _require_spare(session, path)
    rubrics = {name: rubric(dimension) for name, dimension in folder.dimensions.items()}
    sheets = {
        path: sheet_bytes(folder.path, name, _tabs(session, name), rubrics, rounds)
        for name, path in paths.items()
    }
    for path, data in sheets.items():
        write_atomic(path, data)
    people = [
        Share(
            name=name,
            to_label=len(session.open[name.casefold()]),
            file=str(paths[name]) if name in paths else None,
        )
        for name in session.raters
    ]
    files = (
        path if directory.is_absolute() else os.path.relpath(path, session.root) for path in sheets
    )
    next_ = f"kappaloop import {shlex.join(map(str, files))}" if sheets else ""
    return describe(session, people, [], next_)


def _require_spare(session: LabellingSession, path: Path) -> None:
    """A file is replaced only if it is a sheet of ours whose labels are all in the workspace."""
    if not path.exists():
        return
    if (found := read_sheet(path)) is None:
        raise Refused(f"{path} is there already. Move it, or export to another folder.")
    for each in found:
        question = Question(each.id, each.dimension)
        if each.round < session.folder.file(question).round_of(question):
            continue
        known = session.folder.file(question).get(question, each.rater)
        if not known or known.label != session.folder.dimensions[each.dimension].scale.match(
            each.label
        ):
            raise Refused(
                f"{path} holds labels that would be lost. Bring them in with `kappaloop import "
                f"{shlex.quote(str(path))}`, or export to another folder."
            )


def _tabs(session: LabellingSession, rater: str) -> list[Tab]:
    """Dimensions share a tab only if they share inputs, so none is shown more than its own."""
    alike: dict[frozenset[str], list[Dimension]] = {}
    for dimension in session.folder.dimensions.values():
        alike.setdefault(frozenset(dimension.inputs), []).append(dimension)
    tabs = []
    for dimensions in alike.values():
        names = {dimension.name for dimension in dimensions}
        asked: dict[str, list[Question]] = {}
        for question in session.open[rater.casefold()]:
            if question.dimension in names:
                asked.setdefault(question.id, []).append(question)
        if len(asked) > MAX_ROWS:
            raise Refused(f"a sheet can hold {MAX_ROWS:,} items. Add raters, or use the page.")
        rows = [
            SheetRow(
                key=session.handle(id_),
                id=id_,
                anchor=questions[0] in session.folder.anchors,
                shown=dimensions[0].shown(session.folder.item(questions[0])),
                asked=[question.dimension for question in questions],
            )
            for id_, questions in asked.items()
        ]
        if rows:
            tabs.append(Tab(dimensions, rows))
    return tabs
