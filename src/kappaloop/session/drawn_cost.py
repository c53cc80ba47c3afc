"""What a drawn look is likely to cost, going by calibration and by the looks before it."""

from kappaloop.errors import Refused
from kappaloop.loop.answers import kept
from kappaloop.loop.drawn.earlier import earlier_looks
from kappaloop.loop.drawn.opening import forecast_of, require_drawable, terms_of
from kappaloop.loop.rows import CALIBRATION, on
from kappaloop.session.dimension_view import DimensionView
from kappaloop.stats.look_plan import LookPlan, Terms
from kappaloop.stats.sequential import Forecast
from kappaloop.workspace.dimension import Setup


def looks_before(view: DimensionView) -> int:
    """How many looks have not passed, by the dimension or its challengers, in any trail."""
    return earlier_looks(view.name, view.rows(), view.workspace.record.looks(skip_broken=True))


def look_terms(view: DimensionView, earlier: int) -> Terms:
    policy, measured, rows = view.dimension.config, view.standing.measured, []
    if measured and view.objects.get(Setup, measured.setup).config.labels == policy.labels:
        rows = kept(on(CALIBRATION, view.objects.rows(measured.rows)))
    return terms_of(policy, [row for row in rows if row.gold and row.verdict is not None], earlier)


def expected_look(terms: Terms) -> Forecast | None:
    """On a large pool with calibration's verdicts. None where those are all alike, or absent."""
    verdicts = terms.calibration.sum(axis=0)
    if (verdicts > 0).sum() < 2:
        return None
    return forecast_of(LookPlan.on_large_pool(terms, verdicts / verdicts.sum()))


def drawn_cost(view: DimensionView) -> Forecast | None:
    """For advice. None where the policy allows no drawn look, or calibration says nothing."""
    try:
        require_drawable(view.dimension.config)
    except Refused:
        return None
    return expected_look(look_terms(view, looks_before(view)))
