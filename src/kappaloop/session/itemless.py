"""A dimension whose items may not enter git, checked on all the rest."""

from kappaloop.loop.rows import Row
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import ITEMS, read_labels


def lacks_items(view: DimensionView, folder: str) -> bool:
    return not (view.workspace.root / folder / ITEMS).exists()


class ItemlessView(DimensionView):
    """Where an items file is absent, its items are taken to be those that the record has."""

    def labelled(self, folder: str) -> list[Row]:
        if not lacks_items(self, folder):
            return super().labelled(folder)
        snapshot = self.standing.snapshot
        known = {row.id: row for row in self.objects.rows(snapshot.rows)} if snapshot else {}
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
