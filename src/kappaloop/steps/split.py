"""`split`: deal new items to the two sides, or replace a spent holdout."""

from collections import Counter

from kappaloop.errors import Refused
from kappaloop.loop.rows import CALIBRATION, RESERVED, count_groups, on
from kappaloop.loop.sides import Sides
from kappaloop.loop.states import WATCHED
from kappaloop.record.events import Changed, Dealt
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.holdout import place, retire, spent_refusal
from kappaloop.session.next_split import may_redraw
from kappaloop.session.raters import check_raters
from kappaloop.session.step import Step
from kappaloop.session.versions import log_change, notice, stored_gold, take_snapshot


def applies(view: DimensionView, *, renew: bool) -> bool:
    return view.standing.spent is not None if renew else bool(view.rows())


def split(step: Step, *, renew: bool = False) -> None:
    notice(step)
    config, rows, before = step.dimension.config, step.rows(), step.standing
    raters = check_raters(step, rows, CALIBRATION)
    if not raters.passed:
        step.notes.append(f"No judge can be measured yet: the {raters.headline} is too little.")
    redraw_if_unused(step)
    placed = place(step, rows, assign=True).rows
    if renewed := renew and step.standing.spent:
        if count_groups(on(RESERVED, placed)) < config.gate.min_items:
            raise spent_refusal(step, placed, renewed.reason)
        retire(step)
        placed = place(step, rows, assign=True).rows
    elif renew and not step.standing.retired:
        raise Refused(
            "the holdout is not spent, so there is nothing to renew. Plain `kappaloop split` "
            "divides new items between calibration and holdout."
        )
    sizes = Counter(row.side for row in placed)
    summary = ", ".join(f"{size:,} {side}" for side, size in sorted(sizes.items()))
    if step.standing == before:
        step.notes.append(f"Every item has its side already: {summary}.")
        return
    step.log(
        "split",
        "recorded",
        f"{'new holdout: ' * bool(renewed)}{summary}",
        Dealt(renewed=bool(renewed), gold=stored_gold(step, placed)),
    )
    if renewed and step.standing.state in WATCHED:
        take_snapshot(step, placed)
        log_change(step, "the split changed", Changed(changed=["split"]))


def redraw_if_unused(step: Step) -> None:
    """A split that nothing has been measured on may be drawn again at another share."""
    if may_redraw(step):
        step.sides = Sides(epoch=step.sides.epoch + 1)
