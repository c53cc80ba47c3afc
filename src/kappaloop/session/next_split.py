"""What the next step would make of the sides. Nothing here is recorded."""

from contextlib import suppress
from copy import deepcopy

from kappaloop.errors import KappaloopError
from kappaloop.loop.rows import Row
from kappaloop.loop.sides import Straddle, assign, place, refresh
from kappaloop.session.dimension_view import DimensionView


def sharing_items(view: DimensionView) -> list[DimensionView]:
    """The other dimensions that label some of this one's items, where they can be read."""
    ids, found = {row.id for row in view.rows()}, []
    for name in view.workspace.names:
        with suppress(KappaloopError):
            if name != view.name and any(row.id in ids for row in view.workspace.gold(name).rows):
                other = DimensionView(view.workspace, name)
                found.append(other)
    return found


def share_held_out(view: DimensionView) -> float:
    """The part of new items that will be held out. A spent holdout reserves them all."""
    views = [view, *sharing_items(view)]
    if any(own.standing.spent and own.dimension.config.gate.holdout_share for own in views):
        return 1
    return min(own.dimension.config.gate.holdout_share for own in views)


def as_dealt(view: DimensionView) -> list[Row]:
    """The rows with their sides, new items included."""
    sides, rows, standing = deepcopy(view.sides), view.rows(), view.standing
    refresh(sides, rows)
    if any(row.id not in sides.side for row in rows):
        others = [other.workspace.gold(other.name).rows for other in sharing_items(view)]
        with suppress(Straddle):  # The step itself names the two items.
            assign(sides, rows, others, share_held_out(view))
    spent = view.objects.keys(standing.spent.keys) if standing.spent else None
    return place(sides, rows, view.objects.keys(standing.retired), spent)
