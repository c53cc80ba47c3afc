"""Rewrite the records that have one id, in a file that stays the user's."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kappaloop.files.cells import spell_id
from kappaloop.files.grid import column_key
from kappaloop.files.tables import is_json, read_objects, read_records, tidy
from kappaloop.files.text import read_text
from kappaloop.files.writing import encoded_like, with_rows

Record = dict[str, Any]


def with_edited(
    path: Path, id_: str, edit: Callable[[Record], Record], encoding: str
) -> bytes | None:
    """The file's new content, or None where `edit` changes nothing."""
    edited, found = {}, False
    for line, record in read_records(path, encoding):
        if _has_id(record, id_):
            cells = record.values() if is_json(path) else tidy(record.values())
            own = dict(zip(record, cells, strict=True))
            edited[line] = edit(own)
            found |= edited[line] != own
    if not found:
        return None
    if not is_json(path):
        rows = list(edited.values())
        return with_rows(path, rows, list(rows[0]), without=edited, encoding=encoding)
    lines, records = read_text(path, encoding).split("\n"), list(read_objects(path, encoding))
    if len(records) == sum(map(bool, map(str.strip, lines))) and lines[records[0][0] - 1][0] == "{":
        text = "\n".join(
            json.dumps(edited[n]) if n in edited else t for n, t in enumerate(lines, 1)
        )
    else:
        values = [edit(own) if _has_id(own, id_) else own for _, own in records]
        text = json.dumps(values, indent=1) + "\n"
    return encoded_like(path.read_bytes(), text, path, encoding)


def _has_id(record: Record, id_: str) -> bool:
    return any(column_key(key) == "id" and spell_id(own) == id_ for key, own in record.items())
