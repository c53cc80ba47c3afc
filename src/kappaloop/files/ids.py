"""Which column holds the ids. Every reader of a user's own file finds it by these names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.cells import listed
from kappaloop.files.grid import column_key

_STEMS = "item example sample case record row task question trace span"
IDS = frozenset({"id", "item", "uid", "uuid"}) | {
    stem + ending for stem in _STEMS.split() for ending in ("id", "_id")
}
_CAMEL_ID = re.compile(r"(?<=[a-z])(?=I[dD]$)")
_NO_ITEM = re.compile(
    r"(?:.*_)?(?:user|customer|account|author|owner|seller|buyer|agent|rater|annotator|reviewer"
    r"|model|judge|prompt|run|batch|group|annotation|rating|label)_id"
)
"""Such an id may differ on every row of one file, and still name no item."""


class SeveralIds(InputError):
    """More than one column has a usual name for ids."""


def id_column(path: Path, line: int, header: Sequence[str], named: str | None) -> str | None:
    """The column that --id names, else `id`, else the one that has a usual name for ids."""
    for keys in [{column_key(named)}] if named else [{"id"}, IDS]:
        found = [name for name in header if column_key(name) in keys]
        if len(found) > 1:
            problem = f"{listed(found)} could each be the id."
            if keys is IDS:
                raise SeveralIds.at(path, line, f"{problem} Rename the right one `id`.")
            raise InputError.at(path, line, f"{problem} Rename one.")
        if found:
            return found[0]
    if named:
        problem = f"there is no column {named!r}, which --id names. It has {listed(header)}."
        raise InputError.at(path, line, problem)
    return None


def _key(name: str) -> str:
    return column_key(_CAMEL_ID.sub("_", name))


def id_like(header: Iterable[str]) -> list[str]:
    """Columns such as `Listing ID` and `ticketId`."""
    return [name for name in header if _key(name).endswith("_id")]


def telling_apart(
    columns: Mapping[str, Sequence[str]], parts: Sequence[Sequence[str]] = ()
) -> list[str]:
    """The columns that give each item a value of its own.

    `parts` are the columns, of raters and dimensions, that give one item several rows.
    """
    # Where items have several rows, a column that never repeats only counts the rows.
    several = len(set(zip(*parts, strict=True))) > 1
    return [
        name
        for name, ids in columns.items()
        if all(ids)
        and len(set(zip(ids, *parts, strict=True))) == len(ids)
        and not (several and len(set(ids)) == len(ids))
    ]


def likely_id(names: Iterable[str], fields: Iterable[str] = ()) -> str | None:
    """Of the columns that tell items apart, the only one that can be their id.

    `fields` are known to be the items' fields, which they must stay.
    """
    kept = set(map(column_key, fields))
    found = [n for n in names if not (column_key(n) in kept or _NO_ITEM.fullmatch(_key(n)))]
    return found[0] if len(found) == 1 else None
