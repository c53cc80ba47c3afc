"""What a drawn look is likely to cost, going by calibration and by the looks before it."""

from kappaloop.loop.answers import kept
from kappaloop.loop.drawn.earlier import earlier_looks
from kappaloop.loop.drawn.opening import expected_look, is_drawable, terms_of
from kappaloop.loop.policy import FAIR_CHANCE
from kappaloop.loop.rows import CALIBRATION, on
from kappaloop.loop.wording import chance_text
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn import pool_command
from kappaloop.session.results import LookCost
from kappaloop.stats.look_plan import Terms
from kappaloop.workspace.dimension import Setup


def looks_before(view: DimensionView) -> int:
    """How many looks have not passed, by the dimension or its challengers, in any trail."""
    return earlier_looks(view.name, view.rows(), view.workspace.record.looks(skip_broken=True))


def look_terms(view: DimensionView, earlier: int) -> Terms:
    policy, measured, rows = view.dimension.config, view.standing.measured, []
    if measured and view.objects.get(Setup, measured.setup).config.labels == policy.labels:
        rows = kept(on(CALIBRATION, view.objects.rows(measured.rows)))
    return terms_of(policy, [row for row in rows if row.gold and row.verdict is not None], earlier)


def drawn_cost(view: DimensionView) -> LookCost | None:
    """For advice, from the trails alone. None where no look can be drawn, or nothing is known."""
    if not is_drawable(view.dimension.config):
        return None
    earlier = earlier_looks(view.name, view.rows(), view.workspace.record.looks_in_trails())
    found = expected_look(look_terms(view, earlier))
    return found and LookCost(**found._asdict())


def drawn_offer(view: DimensionView, cost: LookCost | None) -> str:
    takes = ""
    if cost:
        chance = chance_text(cost.chance)
        takes = f", which is likely to need {cost.likely:,} of them labelled, for a {chance} chance"
    return f"a drawn look on production's items{takes}: `{pool_command(view)}`."


def with_drawn_offer(view: DimensionView, other_way: str, labels: int | None) -> str:
    """Advice to label so many items, with a drawn look beside it. The cheaper comes first."""
    cost = drawn_cost(view)
    if not is_drawable(view.dimension.config) or is_unlikely(cost):
        return other_way
    offer = drawn_offer(view, cost)
    if is_cheaper(cost, labels):
        return f"Take {offer} Or {other_way[0].lower()}{other_way[1:]}"
    return f"{other_way} Or take {offer}"


def is_unlikely(cost: LookCost | None) -> bool:
    """Whether `confirm --pool` would refuse the look for its chance."""
    return cost is not None and cost.chance < FAIR_CHANCE


def is_cheaper(cost: LookCost | None, labels: int | None) -> bool:
    """Whether a drawn look has a fair chance, and beats labelling so many items for gold."""
    return bool(cost and not is_unlikely(cost) and (labels is None or cost.at_most < labels))
