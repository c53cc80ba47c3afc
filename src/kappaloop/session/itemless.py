"""A dimension whose items or images may not enter git, checked on all the rest."""

from contextlib import suppress
from dataclasses import replace

from kappaloop.errors import InputError
from kappaloop.loop.rows import Row
from kappaloop.loop.wording import count, listing
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import ITEMS, read_gold, read_labels, row_of


def lacks_items(view: DimensionView, folder: str) -> bool:
    return not (view.workspace.root / folder / ITEMS).exists()


def absent(view: DimensionView) -> str:
    """What this checkout lacks of the measured items, in words. Empty if it has them all."""
    found = [f"{folder}/{ITEMS}" for folder in view.folders if lacks_items(view, folder)]
    with suppress(InputError):  # The answer itself names a file that cannot be read.
        if imageless := sum(len(_imageless(view, folder)) for folder in view.folders):
            found.append(f"the images of {count(imageless, 'item')}")
    return listing(found) if found else ""


def _recorded(view: DimensionView) -> dict[str, Row]:
    snapshot = view.standing.snapshot
    return {row.id: row for row in view.objects.rows(snapshot.rows)} if snapshot else {}


def _imageless(view: DimensionView, folder: str) -> set[str]:
    items = view.workspace.items(folder, view.dimension.config.encoding) or {}
    return {id_ for id_, item in items.items() if view.dimension.lacks_image(item)}


class ItemlessView(DimensionView):
    """Where an items file or an image is absent, the item is taken to be as the record has it."""

    def labelled(self, folder: str) -> list[Row]:
        if not lacks_items(self, folder):
            imageless = _imageless(self, folder)
            return (
                self._without_images(folder, imageless) if imageless else super().labelled(folder)
            )
        known = _recorded(self)
        labels = read_labels(self.workspace.root / folder, self.dimension)
        return [
            known.get(id_, Row(id_, {}))._replace(
                ratings=labels.ratings.get(id_, {}),
                adjudicated=labels.adjudicated.get(id_),
                round=labels.round_of(id_),
                verdict=None,
            )
            for id_ in labels.where
        ]

    def _without_images(self, folder: str, imageless: set[str]) -> list[Row]:
        """One fingerprint covers an item's fields and images. Its weight and side are apart."""
        dimension, setup, known = self.dimension, self.dimension.setup, _recorded(self)
        config = setup.config.model_copy(update={"images": []})
        as_text = replace(dimension, setup=setup.model_copy(update={"config": config}))
        items = self.workspace.items(folder, config.encoding)
        gold = read_gold(self.workspace.root / folder, as_text, items)

        def row(own: Row) -> Row:
            if own.id not in imageless:
                return row_of(dimension, gold.items[own.id], gold.labels, own.sample)
            was = known.get(own.id, own)
            return own._replace(item=was.item, content=was.content, identity=was.identity)

        return [row(own) for own in gold.rows]
