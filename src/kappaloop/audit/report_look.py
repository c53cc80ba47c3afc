"""The latest drawn look as the report shows it. Only labels that are on record enter it."""

import math
from dataclasses import dataclass

from kappaloop.loop.drawn.model import Draw, DrawnLook
from kappaloop.record.events import Looked
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import counted_rows, tally_of
from kappaloop.session.rivals import rival_trails
from kappaloop.workspace.dimension import Setup


@dataclass(frozen=True)
class LookReport:
    look: DrawnLook
    draw: Draw
    threshold: float
    wealth: list[float]
    """The natural logarithm of the evidence after each label."""
    goal: float
    give_up: float

    @property
    def evidence(self) -> float:
        return math.exp(min(self.wealth[-1], 700)) if self.wealth else 1

    @property
    def reached(self) -> int | None:
        """After how many labels the evidence first sufficed. Once is enough."""
        return next((n for n, own in enumerate(self.wealth, 1) if own >= self.goal), None)

    @property
    def needed(self) -> float:
        return math.exp(self.goal)


def look_report(view: DimensionView) -> LookReport | None:
    entries = view.trail.entries
    if (look := next(filter(None, (e.standing.look for e in reversed(entries))), None)) is None:
        return None
    # A promoted judge opened its look as a challenger, in a trail that someone may have deleted.
    openings = (
        entry.standing.snapshot
        for trail in (view.trail, *rival_trails(view))
        for entry in trail.entries
        if entry.event(Looked).opened and entry.mark and entry.mark.drawn == look.draw
    )
    if (opening := next(openings, None)) is None:
        return None
    tally = tally_of(view.objects, look, view.objects.get(Setup, opening.setup))
    rows, test = counted_rows(view.objects, look), tally.test
    wealth = test.log_wealth(tally.cells(rows)).tolist() if rows else []
    return LookReport(look, tally.fixed, test.threshold, wealth, test.goal, test.give_up)
