"""The part of the report that shows items. They come from `evidence` alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kappaloop.diagnosis.analysis import breakdown_of, clusters_of
from kappaloop.diagnosis.breakdown import Breakdown
from kappaloop.diagnosis.clusters import Cluster
from kappaloop.diagnosis.disagreements import Disagreement, disagreements, evidence
from kappaloop.errors import InputError
from kappaloop.record.entry import Entry
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.dimension import Image
from kappaloop.workspace.items import Item

MOST_CLUSTERS = 8
MOST_ITEMS = 5
"""For each cluster, and again for the disagreements that are in none."""


@dataclass(frozen=True)
class ShownItem:
    item: Disagreement
    images: dict[str, Path]


@dataclass(frozen=True)
class Findings:
    entry: Entry
    breakdown: Breakdown
    clusters: list[tuple[Cluster, list[ShownItem]]]
    clustered: int
    """How many clusters there are in all."""
    others: list[ShownItem]
    unclustered: int


def findings_of(view: DimensionView) -> Findings | None:
    found = evidence(view)
    if found is None or (breakdown := breakdown_of(view, found)) is None:
        return None
    items = {item.id: item for item in disagreements(found)}
    clusters = clusters_of(view, found)
    covered = {id_ for cluster in clusters for id_ in cluster.ids}
    others = [id_ for id_ in items if id_ not in covered]

    def shown_items(ids: Sequence[str]) -> list[ShownItem]:
        shown = [items[id_] for id_ in dict.fromkeys(ids) if id_ in items][:MOST_ITEMS]
        return [ShownItem(item, _images(view, item)) for item in shown]

    return Findings(
        found.entry,
        breakdown,
        [(c, shown_items([*c.examples, *c.ids])) for c in clusters[:MOST_CLUSTERS]],
        len(clusters),
        # Spread over the list, which is in the order of the confusion table.
        shown_items(others[:: max(len(others) // MOST_ITEMS, 1)]),
        len(others),
    )


def _images(view: DimensionView, item: Disagreement) -> dict[str, Path]:
    with suppress(InputError):  # An item that is absent has no inputs.
        shown = view.dimension.shown(Item(item.id, dict(item.inputs)))
        return {name: value.path for name, value in shown.items() if isinstance(value, Image)}
    return {}
