"""What the user must hear before the next step: what it cannot undo, and settings that idle."""

from contextlib import closing, nullcontext, suppress

from kappaloop.errors import KappaloopError
from kappaloop.loop.looks import History, history, spent_by_failures
from kappaloop.loop.rows import CALIBRATION
from kappaloop.loop.sides import held_out
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.next_split import may_redraw

WHY = "WHAT YOU CHANGED AND WHY"


def fix_command(name: str) -> str:
    return f'kappaloop fix {name} --why "{WHY}"'


def recorded_past(view: DimensionView, *, database: bool = False) -> History:
    """The holdout's looks that the trails know and, if asked, those that the database does."""
    record = view.workspace.record
    with suppress(KappaloopError), closing(record) if database else nullcontext():
        read = record.looks if database and record.has_database else record.looks_in_trails
        if not view.standing.spent and (looks := read()):
            retired = view.objects.keys(view.standing.retired)
            holdout = held_out(view.sides, view.rows(), retired)
            return history(view.name, holdout, looks, view.workspace.names)
    return History([], None)


def spending_edit(name: str, past: History) -> tuple[str, str]:
    """The warning on an edit that would spend the holdout, and the command that accepts it."""
    warning = (
        f"Going on would spend the holdout, which cannot be undone: {past.spent}. Revert the edit "
        "to keep the holdout, or accept the loss with `fix`."
    )
    return warning, fix_command(name)


def before_edit(past: History) -> str:
    if not past.having("failed"):
        return ""
    return "Leave the holdout's items and labels alone: after a failed look, an edit spends it."


def before_look(view: DimensionView, past: History) -> str:
    failed, untuned = len(past.having("failed")), view.dimension.config.untuned
    if view.standing.spent or not spent_by_failures(failed + 1, untuned=untuned):
        return ""
    return (
        f"The next look is the {'last' if failed else 'only'} one. If it fails, the holdout is "
        "spent, which cannot be undone."
    )


def idle_share(view: DimensionView) -> str:
    """Says so where `holdout_share` was changed too late to move the items that are split."""
    share, sides = view.dimension.config.gate.holdout_share, view.sides
    if sides.share in (None, share) or may_redraw(view):
        return ""
    rows, idle = view.rows(), f"holdout_share = {share:g} has no effect on"
    if share == 0:
        if not (held := held_out(sides, rows, view.objects.keys(view.standing.retired))):
            return ""
        return (
            f"{idle} the {count(len(held), 'item')} held out already. `kappaloop split --open "
            f"{view.name}` moves them to calibration, which cannot be undone."
        )
    seen = sum(sides.side.get(row.id) == CALIBRATION for row in rows)
    if share == 1 and seen:
        return (
            f"{idle} the {count(seen, 'item')} in calibration: they have been open to view, and "
            "can never be held out."
        )
    return f"{idle} the items that were split at {sides.share:g}."
