"""Labels on the items of an open drawn look belong in that look's folder, and never in gold."""

from collections.abc import Iterable

from kappaloop.errors import Refused
from kappaloop.exchange.importing.sources import Batch, Part
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import draw_of, open_look
from kappaloop.workspace.look_folder import LOOKS


def routed(views: Iterable[DimensionView], folder: str, batch: Batch) -> tuple[str, Batch]:
    """The look has its items and verdicts already, so it takes the labels alone."""
    parts = batch.parts
    ids = {mark.id for part in parts.values() for mark in (*part.ratings, *part.adjudications)}
    for view in views if ids and not folder.startswith(LOOKS) else ():
        if (look := open_look(view.standing)) is None:
            continue
        drawn = set(draw_of(view.objects, look).order[: look.drawn])
        if ids <= drawn:
            labels = {
                name: Part(ratings=part.ratings, adjudications=part.adjudications)
                for name, part in parts.items()
            }
            return look.folder, Batch(labels)
        if shared := len(ids & drawn):
            raise Refused(
                f"{shared:,} of these {len(ids):,} items are of the open look in {look.folder}, "
                "and the others are not. Import the look's labels by themselves."
            )
    return folder, batch
