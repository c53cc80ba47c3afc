"""Work out all that an erasure needs while the item is still there. Nothing here writes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.erasing.places import item_files
from kappaloop.improve.panel.claims import Claims
from kappaloop.loop.gate import costs
from kappaloop.loop.model import Model, fingerprint
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.dimension import Dimension, Image
from kappaloop.workspace.gold import ITEMS, SAMPLES, Labels, row_of
from kappaloop.workspace.items import Item, stream_items
from kappaloop.workspace.tombstones import ERASED, TOMBSTONE, Prints, Tombstone, seal_of


class Decision(Model):
    """The label of a sample's item that nobody can read any more."""

    folder: str
    dimension: str
    label: str


class Erasure(Model):
    """Paths are relative to the workspace."""

    id: str
    why: str
    token: str
    """Tells this erasure's trail entries from any other's."""
    tombstones: dict[str, dict[str, Any]]
    """By items file, the fields that the item is left with."""
    images: list[str]
    verdict_keys: list[str]
    """The cached verdicts that lose their explanations."""
    text_keys: list[str]
    """The cache's entries that are text alone."""
    decisions: list[Decision]

    @property
    def seals(self) -> list[str]:
        return sorted({seal_of(self.id, fields) for fields in self.tombstones.values()})


class Search:
    """One pass through every items file: the item itself, and what it shares with others."""

    def __init__(self, workspace: WorkspaceFiles, id_: str) -> None:
        self.workspace, self.id = workspace, id_
        self.views = [DimensionView(workspace, name) for name in workspace.names]
        self.encoding = self.views[0].dimension.config.encoding
        self.files = item_files(workspace)
        self.found = {file: item for file, item in self._items() if item.id == id_}
        self.live = {file: item for file, item in self.found.items() if not item.erased}
        self.copies, self.shared_images = set[str](), set[Path]()
        self.images = {image for item in self.live.values() for image in self._images(item)}
        keys = {key for item in self.live.values() for key in self._copy_keys(item)}
        for _, other in self._items() if self.live else ():
            if other.id != id_ and not other.erased:
                self.copies.update([other.id] * (not keys.isdisjoint(self._copy_keys(other))))
                self.shared_images.update(self.images and self.images & set(self._images(other)))

    def plan(self, why: str, token: str) -> Erasure:
        root, items = self.workspace.root.resolve(), list(self.live.values())
        return Erasure(
            id=self.id,
            why=why,
            token=token,
            tombstones={file: self._fields(item) for file, item in self.live.items()},
            images=sorted(p.relative_to(root).as_posix() for p in self.images - self.shared_images),
            verdict_keys=sorted({key for item in items for key in self._verdict_keys(item)}),
            text_keys=sorted({fingerprint(v) for item in items for v in item.fields.values()}),
            decisions=[own for file, item in self.live.items() for own in self._worst(file, item)],
        )

    def _items(self) -> Iterator[tuple[str, Item]]:
        for file in self.files:
            for item in stream_items(self.workspace.root / file, self.encoding):
                yield file, item

    def _readers(self, item: Item) -> list[DimensionView]:
        """The dimensions whose inputs the item has."""
        return [view for view in self.views if {*view.dimension.inputs} <= item.fields.keys()]

    def _copy_keys(self, item: Item) -> Iterator[str]:
        for view in self._readers(item):
            with suppress(InputError):
                yield from view.dimension.copy_keys(item)

    def _images(self, item: Item) -> Iterator[Path]:
        for view in self._readers(item):
            with suppress(InputError):
                shown = view.dimension.shown(item).values()
                yield from (value.path for value in shown if isinstance(value, Image))

    def _fields(self, item: Item) -> dict[str, Any]:
        prints, groups, slices = {}, dict[str, str](), dict[str, str]()
        for view in self._readers(item):
            dimension, config = view.dimension, view.dimension.config
            row = row_of(dimension, item, Labels(), "")
            prints[view.name] = Prints(
                inputs=sorted(dimension.inputs),
                item=row.item,
                content=row.content,
                identity=row.identity,
            )
            groups |= {config.group: row.group} if config.group else {}
            slices |= dict(zip(config.slices, row.slices, strict=True))
        unread = Prints(inputs=[], item=fingerprint([item.fields, {}]), content="", identity="")
        tombstone = Tombstone(dimensions=prints or {"": unread}, groups=groups, slices=slices)
        return {**dict.fromkeys(item.fields, ERASED), TOMBSTONE: tombstone.model_dump()}

    def _verdict_keys(self, item: Item) -> Iterator[str]:
        """Under today's inputs and earlier ones, and as `probe` and `panel` alter the item."""
        for view in self._readers(item):
            yield from view.readable_sides.keys.get(item.id, ())
            for fields in ({}, *_swaps(view.dimension.inputs, item), *_claims(view, item)):
                with suppress(InputError):
                    yield view.dimension.cache_key(replace(item, fields=item.fields | fields))

    def _worst(self, file: str, item: Item) -> Iterator[Decision]:
        """A sample keeps every item, so one that lacks a label counts against the judge."""
        folder = Path(file).parent.as_posix()
        if Path(file).name != ITEMS or Path(folder).parent.as_posix() != SAMPLES:
            return
        for view in self._readers(item):
            rows = view.workspace.gold(view.name, folder).rows
            if not any(row.id == item.id and row.gold for row in rows):
                verdict = replace(view.judge_run(), folders=[folder]).known([item]).get(item.id)
                label = _farthest_gold(view.dimension, verdict.label if verdict else None)
                yield Decision(folder=folder, dimension=view.name, label=label)


def _swaps(inputs: Sequence[str], item: Item) -> Iterator[dict[str, Any]]:
    for one, other in combinations(inputs, 2):
        yield {one: item.fields[other], other: item.fields[one]}


def _claims(view: DimensionView, item: Item) -> list[dict[str, Any]]:
    field = view.dimension.config.judge.claims
    return [{field: claim} for claim in Claims(view, [item]).of(item)] if field else []


def _farthest_gold(dimension: Dimension, verdict: str | None) -> str:
    labels = dimension.config.labels
    given = labels.index(verdict) if verdict in labels else len(labels) - 1
    return labels[int(costs(dimension.config)[:, given].argmax())]
