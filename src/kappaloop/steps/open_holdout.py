"""`split --open`: give up the holdout for good, and leave the evidence to a drawn look."""

from collections.abc import Sequence

from kappaloop.errors import Refused
from kappaloop.loop.looks import Mark
from kappaloop.loop.may_gate import holdout_opened
from kappaloop.loop.rows import CALIBRATION, Row, keys_of
from kappaloop.loop.sides import Sides, held_out
from kappaloop.loop.wording import count, listing
from kappaloop.record.events import Changed, Dealt
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.holdout import place, resting_on_sides
from kappaloop.session.step import Step
from kappaloop.session.versions import log_change, notice, take_snapshot


def applies(view: DimensionView) -> bool:
    """A certified dimension gives up its holdout only if it is named."""
    return bool(_holdout(view, view.sides)) and not view.standing.certificate


def open_holdout(step: Step, named: Sequence[str]) -> None:
    """`named` are the dimensions that the command names, which give it up together."""
    step.may_spend = True
    if not (opened := _holdout(step, step.sides)):
        if not step.sides.side:
            raise Refused(
                "gold is not split yet, so there is no holdout to open. To have none, set "
                f"`holdout_share = 0` under [gate] in configs/{step.name}.toml."
            )
        step.notes.append("No item is held out.")
        if step.unnoticed == ["split"]:  # Another dimension has just opened it.
            _fall_back(step)
        return
    notice(step)
    spent = step.standing.spent
    _require_unused(step, keys_of(opened), step.workspace.select(named) if named else [])
    for row in opened:
        step.sides.put(row.id, CALIBRATION, row.keys)
    keys = step.objects.keys
    retired = keys(step.standing.retired) | keys_of(opened)
    retired |= keys(spent.keys if spent else None)
    sides = step.objects.put_sides(step.sides)
    step.update(sides=sides, spent=None, retired=step.objects.put_keys(retired))
    # The database keeps marks, so the items stay opened even if this trail is lost.
    step.mark = Mark(spends="it was opened with `split --open`", rows=step.objects.put_rows(opened))
    summary = f"opened the holdout: {count(len(opened), 'item')} moved to calibration for good"
    step.log("split", "recorded", summary, Dealt())
    snapshot = step.standing.snapshot
    if snapshot and holdout_opened(step.standing, step.objects.rows(snapshot.rows), step.sides):
        _fall_back(step)


def _fall_back(step: Step) -> None:
    take_snapshot(step, place(step, step.rows(), assign=False).rows)
    log_change(step, "the split changed", Changed(changed=["split"]), why="The holdout was opened.")


def _holdout(view: DimensionView, sides: Sides) -> list[Row]:
    return held_out(sides, view.rows(), view.objects.keys(view.standing.retired))


def _require_unused(step: Step, keys: set[str], named: Sequence[str]) -> None:
    def rests_on_it(view: DimensionView) -> bool:
        if view.name in named or keys.isdisjoint(keys_of(_holdout(view, step.sides))):
            return False
        wants_one = bool(named and view.dimension.config.gate.holdout_share)
        return wants_one or bool(view.standing.certificate)

    views = [
        step if name == step.name else DimensionView(step.workspace, name)
        for name in dict.fromkeys([*resting_on_sides(step.workspace), step.name])
    ]
    if resting := [view for view in views if rests_on_it(view)]:
        names = [view.name for view in resting]
        voided = [view.name for view in resting if view.standing.certificate]
        raise Refused(
            f"{listing(names)} {'rest' if names[1:] else 'rests'} on this holdout. "
            + f"Opening it would void the certificate of {listing(voided)}. " * bool(voided)
            + "To give it up all the same, which cannot be undone, name each: `kappaloop split "
            f"--open {' '.join(dict.fromkeys([*named, step.name, *names]))}`."
        )
