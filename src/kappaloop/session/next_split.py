"""What the next step would make of the sides. Nothing here is recorded."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy

from kappaloop.errors import KappaloopError
from kappaloop.loop.rows import CALIBRATION, Row
from kappaloop.loop.sides import Sides, Straddle, assign, place, refresh
from kappaloop.loop.states import State
from kappaloop.session.dimension_view import DimensionView


def sharing_items(view: DimensionView) -> list[DimensionView]:
    """The other dimensions that label some of this one's items, where they can be read."""
    ids, found = {row.id for row in view.rows()}, []
    for name in view.workspace.names:
        with suppress(KappaloopError):
            if name != view.name and any(row.id in ids for row in view.workspace.gold(name).rows):
                found.append(DimensionView(view.workspace, name))
    return found


def share_held_out(view: DimensionView) -> float:
    """The part of new items that will be held out. A spent holdout reserves them all."""
    views = [view, *sharing_items(view)]
    shares = [own.dimension.config.gate.holdout_share for own in views]
    return 1 if shares[0] and any(own.standing.spent for own in views) else min(shares)


def is_unused(view: DimensionView) -> bool:
    """Whether nothing has been measured on the split, and no holdout opened."""
    standings = (trail.standing for trail in view.workspace.record.trails())
    return all(own.state == State.CALIBRATE and not own.retired for own in standings)


def may_redraw(view: DimensionView) -> bool:
    """An unused split is drawn again if the share has changed."""
    if not (view.sides.side and is_unused(view)):
        return False
    workspace = view.workspace
    shares = (workspace.dimension(name).config.gate.holdout_share for name in workspace.names)
    return view.sides.share != view.dimension.config.gate.holdout_share == min(shares)


def declared_for(share: float, rows: Sequence[Row]) -> Sequence[Row]:
    """A share of 0 overrides the items' own `split` fields."""
    return rows if share else [row._replace(declared=CALIBRATION) for row in rows]


def as_dealt(view: DimensionView) -> list[Row]:
    """The rows with their sides, new items included."""
    sides, rows, standing = deepcopy(view.sides), view.rows(), view.standing
    if may_redraw(view):
        sides = Sides()
    refresh(sides, rows)
    if any(row.id not in sides.side for row in rows):
        others = [other.workspace.gold(other.name).rows for other in sharing_items(view)]
        share = share_held_out(view)
        with suppress(Straddle):  # The step itself names the two items.
            assign(sides, declared_for(share, rows), others, share)
    spent = view.objects.keys(standing.spent.keys) if standing.spent else None
    return place(sides, rows, view.objects.keys(standing.retired), spent)
