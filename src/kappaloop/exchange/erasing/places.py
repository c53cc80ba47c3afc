"""The files of a workspace that can hold an item's text, and what each is left with."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from kappaloop.errors import BrokenRecord, InputError
from kappaloop.files.cells import spell
from kappaloop.files.editing import Record, with_edited
from kappaloop.files.grid import column_key
from kappaloop.labelling.folder import ANCHORS
from kappaloop.record.events import Monitored
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.gold import ADJUDICATED, GOLD, ITEMS, LABELS
from kappaloop.workspace.rounds import ROUND
from kappaloop.workspace.verdicts import AnswerReader

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm")
_ITEM_FILES = (ITEMS, "undrawn.jsonl")
_OF_AN_ITEM = ("id", "split", "weight")
_KEPT = (
    *(*_OF_AN_ITEM, "dimension", "rater", "label", ROUND),
    *("fingerprint", "score", "confidence", "deferred"),
)
"""Any other column may hold a note, an explanation or a copy of the item."""


def tables(workspace: WorkspaceFiles) -> list[str]:
    """Those under gold/, in samples that were measured from elsewhere, and of recorded judges."""
    root, folders = workspace.root, {GOLD}
    for trail in workspace.record.trails():
        with suppress(BrokenRecord):
            folders.update(entry.event(Monitored).path for entry in trail.entries)
    paths = {path for folder in folders - {""} for path in (root / folder).rglob("[!.]*")}
    for name in (*workspace.names, *workspace.challengers):
        paths |= {root / file.path for file in workspace.judge(name).files(GOLD)}
    found = (path for path in paths if path.suffix.lower() in _TABLES and path.is_file())
    return sorted(Path(os.path.relpath(path, root)).as_posix() for path in found)


def item_files(workspace: WorkspaceFiles) -> list[str]:
    return [file for file in tables(workspace) if Path(file).name in _ITEM_FILES]


def without_text(
    workspace: WorkspaceFiles, id_: str, tombstones: Mapping[str, dict[str, Any]]
) -> dict[str, bytes]:
    """The new content of each file that changes."""
    dimensions = [workspace.dimension(name) for name in workspace.names]
    encoding, contents = dimensions[0].config.encoding, {}
    readers = [AnswerReader(own.scale, own.config.form) for own in dimensions]

    def blanked(record: Record, *, rated: bool) -> Record:
        return {
            k: own if is_kept(column_key(k), spell(own), rated) else "" for k, own in record.items()
        }

    def is_kept(column: str, text: str, rated: bool) -> bool:
        if column == "label" and not rated:
            # A reply that is no verdict can quote the item. Empty, it is just as unanswered.
            return " " not in text or any(own.verdict(text).answered for own in readers)
        return not text or column in _KEPT or any(own.scale.match(text) for own in dimensions)

    for file in tables(workspace):
        path = workspace.root / file
        if path.name in _ITEM_FILES and file not in tombstones:
            continue
        edit = partial(blanked, rated=path.name in (LABELS, ADJUDICATED, ANCHORS))
        if file in tombstones:
            edit = partial(_buried, tombstones[file])
        try:
            if data := with_edited(path, id_, edit, encoding):
                contents[file] = data
        except InputError:
            # A file that is no table is none of kappaloop's, unless it may hold the item.
            if path.suffix.lower().startswith(".xls") or id_.encode() in path.read_bytes():
                raise
    return contents


def _buried(fields: dict[str, Any], record: Record) -> Record:
    return {key: value for key, value in record.items() if key.lower() in _OF_AN_ITEM} | fields
