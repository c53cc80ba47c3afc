"""Which column holds the ids. Every reader of a user's own file finds it by these names."""

from collections.abc import Sequence
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.cells import listed
from kappaloop.files.grid import column_key

_STEMS = "item example sample case record row task question trace span"
IDS = frozenset({"id", "item", "uid", "uuid"}) | {
    stem + ending for stem in _STEMS.split() for ending in ("id", "_id")
}


def id_column(path: Path, line: int, header: Sequence[str], named: str | None) -> str | None:
    """The column that --id names, else `id`, else the one that has a usual name for ids."""
    for keys in [{column_key(named)}] if named else [{"id"}, IDS]:
        found = [name for name in header if column_key(name) in keys]
        if len(found) > 1:
            advice = "Name one with --id." if keys is IDS else "Rename one."
            raise InputError.at(path, line, f"{listed(found)} could each be the id. {advice}")
        if found:
            return found[0]
    if named:
        problem = f"there is no column {named!r}, which --id names. It has {listed(header)}."
        raise InputError.at(path, line, problem)
    return None
