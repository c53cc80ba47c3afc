"""The items on which a judge's verdicts are evidence that no step has read yet."""

from contextlib import suppress

from kappaloop.errors import InputError, KappaloopError
from kappaloop.loop.rows import Row
from kappaloop.loop.visibility import unseen_keys
from kappaloop.session.as_drawn import filling, fillings
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.samples import monitored_rows
from kappaloop.workspace.gold import GOLD, SAMPLES
from kappaloop.workspace.items import Item


def waiting_rows(view: DimensionView) -> list[Row]:
    """The labelled items of every sample, less those that have been measured."""
    rows: list[Row] = []
    for folder in sorted(view.workspace.root.glob(f"{SAMPLES}/[!.]*/")):
        with suppress(KappaloopError):  # `monitor` names a sample that cannot be read.
            rows += view.labelled(f"{SAMPLES}/{folder.name}")
    for name in fillings(view):
        if not (view.workspace.root / name).is_dir() and (filled := filling(view, name)):
            rows += filled.rows  # It is still owed, wherever it has been moved.
    measured = {(row.id, row.copy_key) for row in monitored_rows(view)} if rows else set()
    return [row for row in rows if measured.isdisjoint((row.id, k) for k in row.keys)]


def unseen(view: DimensionView) -> dict[str, str]:
    """By id and by copy key, why an item's verdict may not be shown."""

    def copy_keys(item: Item) -> list[str]:
        with suppress(InputError):  # Another dimension's item may lack this one's inputs.
            return view.dimension.copy_keys(item)
        return []

    gold = view.workspace.items(GOLD, view.dimension.config.encoding) or {}
    keys = ((id_, key) for id_, item in gold.items() for key in copy_keys(item) or [""])
    return unseen_keys(view.workspace.record.sides(), keys, waiting_rows(view))
