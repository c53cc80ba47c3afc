"""`items`: what an outside judge needs. It is the one output that may hold the holdout."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError, KappaloopError
from kappaloop.files.writing import write_atomic
from kappaloop.loop.model import Model, fingerprint
from kappaloop.production.output import JSONL, jsonl_text, require_output
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import GOLD, ITEMS
from kappaloop.workspace.items import Item


class Exported(Model):
    n: int
    items: list[dict[str, Any]]
    """Empty when they went to a file."""
    output: str | None
    notes: list[str]
    advice: str
    next: str


def export(
    workspace: WorkspaceFiles, names: Sequence[str], sample: str | None, output: Path | None
) -> Exported:
    views = [DimensionView(workspace, name) for name in workspace.select(names)]
    folder = workspace.sample_folder(sample) if sample else None
    if output:
        require_output(workspace, output, JSONL)
    records: dict[str, dict[str, Any]] = {}
    for view in views:
        for item in (own for own in _items(view, folder) if not own.erased):
            inputs = {name: item.fields[name] for name in view.dimension.shown(item)}
            records.setdefault(item.id, {"id": item.id}).update(inputs)
    if not records:
        problem = "holds no item to judge. Add items, or name another dimension or --sample."
        raise InputError.at(workspace.root / (folder or GOLD) / ITEMS, None, problem)
    # The file's order, and that of the ids, may follow the sides or the labels.
    items = [records[id_] for id_ in sorted(records, key=lambda id_: fingerprint(["export", id_]))]
    if output:
        write_atomic(output, jsonl_text(items))
    notes = (
        []
        if folder
        else ["These include the holdout. Give them to the judge without reading them yourself."]
    )
    notes += [
        f"{view.name} names no `inputs`, so every field is there. Check that none gives a label "
        "away."
        for view in views
        if not view.dimension.inputs
    ]
    return Exported(
        n=len(items),
        items=[] if output else items,
        output=str(output) if output else None,
        notes=notes,
        advice=_advice(views, folder),
        next=" ".join(["kappaloop run", *(workspace.select(names) if names else [])]),
    )


def _items(view: DimensionView, folder: str | None) -> list[Item]:
    """A dimension's labelled items, and those with its inputs that still wait for any label."""
    workspace, inputs = view.workspace, set(view.dimension.inputs)
    if not workspace.items(folder or GOLD, view.dimension.config.encoding):
        return []
    if folder:
        gold = workspace.gold(view.name, folder)
        items, own = gold.items, {row.id for row in gold.rows}
    else:
        items = view.items()
        own = {row.id for each in view.folders for row in workspace.gold(view.name, each).rows}
    labelled: set[str] = set()
    for name in workspace.names if len(own) < len(items) and not folder else []:
        with suppress(KappaloopError):
            labelled.update(row.id for row in workspace.gold(name).rows)
    return [
        item
        for item in items.values()
        if item.id in own or (item.id not in labelled and inputs <= item.fields.keys())
    ]


def _advice(views: Sequence[DimensionView], folder: str | None) -> str:
    found = [file for view in views for file in view.judge.files(folder or GOLD)]
    files = [file.path for file in found]
    if not files:
        return "kappaloop calls this judge itself. To use outside verdicts, set [judge] `verdicts`."
    columns = "id,dimension,label" if len(views) > 1 else "id,label"
    whose = "each recorded member's" if any(file.source.member for file in found) else "the judge's"
    return f"Save {whose} answers in {', '.join(dict.fromkeys(files))}, with the columns {columns}."
