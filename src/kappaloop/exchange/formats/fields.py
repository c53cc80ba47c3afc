"""The columns that are about the items: which may be kept, and what they say of weights and groups.

Tables and tools' exports, for `agree` and for `import`, all come through here.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.model import Imported, Related, Run
from kappaloop.files.cells import fold, listed, spell
from kappaloop.workspace.rounds import ROUND

Columns = dict[str, list[Any]]
_SHARED = re.compile(r"input|(?:prompt|question|query)(?:_id)?|(?:conversation|session|thread)_id")


def one_item_an_id(found: Imported, rows: Run, fields: Columns, raters: list[list[str]]) -> Columns:
    """Refuse two items under one id. A column that differs only between raters is left out.

    `raters` are the columns, of raters and dimensions, that give one item several rows.
    """
    if not fields or len(set(rows.ids)) == len(rows.ids):
        return fields
    kept = dict(fields)
    for name, column in fields.items():
        if names.gives_answer(name, column) or not (clash := _clash(rows.ids, column)):
            continue
        if raters and not names.named_as_input(name):
            own = list(zip(rows.ids, *raters, strict=True))
            clash = _clash(own, column) if names.is_input(name, column) else None
        if clash:
            first, later = (rows.lines[row] for row in clash)
            where = "an earlier row" if first == later else f"line {first}"
            problem = f"{where} has the same id and another {name[:60]!r}."
            raise InputError.at(rows.path, later, f"{problem} {found.apart[rows.path]}")
        if name != ROUND:
            found.leave(1, f"column {name[:60]!r}: it differs among the rows of one item")
        del kept[name]
    return kept


def _clash(keys: Sequence[object], column: list[Any]) -> tuple[int, int] | None:
    """The first two rows that have one key and two values."""
    seen: dict[object, int] = {}
    for row, (key, value) in enumerate(zip(keys, column, strict=True)):
        if value in (None, "") or (earlier := column[seen.setdefault(key, row)]) == value:
            continue
        if fold(spell(earlier)) != fold(spell(value)):
            return seen[key], row
    return None


def item_fields(
    found: Imported, rows: Run, columns: Columns, group: str | None, exported: bool = False
) -> Columns:
    """The columns that a judge or a blind rater may see. `group` is the one that --group names."""
    hidden = [
        name
        for name, column in columns.items()
        if name != group and names.gives_answer(name, column, exported)
    ]
    found.leave(
        len(hidden),
        f"columns that look like labels or remarks on them: {listed(hidden)}. If one is the "
        "item's own text, rename it",
    )
    fields = {name: column for name, column in columns.items() if name not in hidden}
    if group:
        found.used.add("--group")
        found.group = "group" if names.key(group) == "id" else group
        fields[found.group] = fields.pop(group)
    grouped = found.group or next((name for name in fields if names.key(name) == "group"), None)
    weight = next((name for name in fields if names.key(name) == "weight"), None)
    for trait, name in (("group", grouped), ("weight", weight)):
        if name:
            found.traits[trait] = replace(rows, labels=list(map(spell, fields[name])))
    inputs = [name for name in sorted(fields) if names.is_input(name, fields[name])]
    if inputs:
        texts = zip(*(map(spell, fields[name]) for name in inputs), strict=True)
        found.traits["content"] = replace(rows, labels=["\0".join(t).rstrip("\0") for t in texts])
    if not grouped:
        found.related = related(rows.ids, fields, inputs)
    return fields


def related(
    ids: Sequence[str], fields: Mapping[str, Sequence[object]], inputs: Collection[str]
) -> Related | None:
    """Several answers to one question would pass for independent evidence."""
    for name, column in fields.items():
        if _SHARED.fullmatch(names.key(name)) and list(inputs) != [name]:
            values = {id_: text for id_, text in zip(ids, map(spell, column), strict=True) if text}
            if 1 < (distinct := len(set(values.values()))) <= 0.9 * len(values):
                return Related(name, len(values), distinct)
    return None
