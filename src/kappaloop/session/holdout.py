"""Put a dimension's items on their sides, and keep account of its holdout."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kappaloop.errors import InputError, KappaloopError, Refused
from kappaloop.loop import sides as sides_
from kappaloop.loop.looks import History, Mark, history, seen_before
from kappaloop.loop.quotes import line_of
from kappaloop.loop.rows import (
    CALIBRATION,
    HOLDOUT,
    QUOTED,
    RESERVED,
    Row,
    count_groups,
    keys_of,
    on,
)
from kappaloop.loop.standing import Spent
from kappaloop.loop.states import CERTIFIED
from kappaloop.loop.visibility import gives_away, is_held_out
from kappaloop.loop.wording import count, listing
from kappaloop.session.cautions import spending_edit
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.next_split import declared_for
from kappaloop.session.shortfall import or_drawn
from kappaloop.session.step import Step
from kappaloop.session.workspace_files import WorkspaceFiles


@dataclass(frozen=True)
class Placement:
    rows: list[Row]
    past: History


def place(step: Step, rows: Sequence[Row], *, assign: bool) -> Placement:
    """The rows with their sides. With `assign`, new items are split first.

    Refuses a prompt that quotes the holdout, and notes on the step a holdout that is now spent.
    """
    sides, standing = step.sides, step.standing
    retired = step.objects.keys(standing.retired)
    looks = step.workspace.record.looks()

    def past_of_holdout() -> History:
        return history(
            step.name, sides_.held_out(sides, rows, retired), looks, step.workspace.names
        )

    sides_.refresh(sides, rows)
    _keep_shown(step, rows)
    quoted = step.quotes()
    past = past_of_holdout()
    if assign and any(row.id not in sides.side for row in rows):
        _require_told_apart(step, rows)
        _assign(step, rows, quoted, reserve=bool(past.spent))
        past = past_of_holdout()
    if past.spent and not standing.spent:
        if past.spent_by_edit and not step.may_spend:
            warning, command = spending_edit(step.name, past)
            raise Refused(f"{warning[0].lower()}{warning[1:]} Next: {command}")
        spend(step, past.spent, [row for look in past.looks for row in look.rows])
    if sides.side:
        step.update(sides=step.objects.put_sides(sides))
    spent = step.objects.keys(step.standing.spent.keys) if step.standing.spent else None
    left_out = _require_unquoted(step, quoted)
    placed = [
        row._replace(side=QUOTED) if row.side == CALIBRATION and row.id in left_out else row
        for row in sides_.place(sides, rows, retired, spent)
    ]
    kept = sum(row.declared == HOLDOUT and row.side == CALIBRATION for row in placed)
    if kept and step.dimension.config.gate.holdout_share:
        step.notes.append(
            f"{count(kept, 'item')} whose `split` field says holdout had been open to view, and "
            "so stay in calibration."
        )
    return Placement(placed, past)


def place_as_recorded(step: Step) -> list[Row]:
    """For a command that shows calibration without putting a new split on record.

    An edited `split` field opens no held-out item here, since the edit could be reverted unseen.
    """
    rows = [
        row._replace(declared=None)
        if row.declared == CALIBRATION and is_held_out(step.sides, row.id)
        else row
        for row in step.rows()
    ]
    return place(step, rows, assign=False).rows


def require_calibration(view: DimensionView, rows: Sequence[Row]) -> None:
    """`holdout_share = 1` leaves nothing to tune on, and taking it back moves no item."""
    sides = view.sides
    held = [sides.side.get(row.id) == HOLDOUT for row in rows]
    if sides.share == 1 and not view.dimension.config.untuned and held and all(held):
        raise Refused(
            "all of gold is held out, so there is nothing to calibrate on. Set "
            f"`holdout_share = 1` again in configs/{view.name}.toml, add labelled items, or give "
            f"the holdout up with `kappaloop split --open {view.name}`."
        )


def spend(step: Step, reason: str, rows: Sequence[Row]) -> None:
    """Declare the holdout spent. No item that shares a key with `rows` can be in the next one."""
    step.update(spent=Spent(reason=reason, keys=step.objects.put_keys(keys_of(rows))))
    if step.mark:
        step.mark = step.mark.model_copy(update={"spends": reason})
    else:
        once = {row.id: row for row in rows}
        step.mark = Mark(spends=reason, rows=step.objects.put_rows(list(once.values())))


def retire(step: Step) -> None:
    """Give up a spent holdout. What no other dimension holds out joins calibration."""
    spent = step.standing.spent
    retired = step.objects.keys(step.standing.retired) | step.objects.keys(
        spent.keys if spent else None
    )
    in_use: set[str] = set()
    for name in resting_on_sides(step.workspace):
        if name != step.name:
            other = DimensionView(step.workspace, name)
            theirs = step.objects.keys(other.standing.retired)
            in_use |= keys_of(sides_.held_out(step.sides, other.rows(), theirs))
    sides_.release(step.sides, retired, in_use)
    keys, sides = step.objects.put_keys(retired), step.objects.put_sides(step.sides)
    step.update(spent=None, retired=keys, sides=sides)


def resting_on_sides(workspace: WorkspaceFiles) -> list[str]:
    """Every dimension, and each challenger whose certificate rests on a holdout."""
    names = list(workspace.names)
    for name in workspace.challengers:
        with suppress(KappaloopError):  # It then has no certificate to lose.
            if DimensionView(workspace, name).state in CERTIFIED:
                names.append(name)
    return names


def spent_refusal(step: Step, rows: Sequence[Row], reason: str) -> Refused:
    reserved, needed = count_groups(on(RESERVED, rows)), step.dimension.config.gate.min_items
    renew = f"`kappaloop split --renew {step.name}`"
    way = (
        or_drawn(
            step, f"Add {needed - reserved} more new labelled items to gold, then run {renew}."
        )
        if reserved < needed
        else f"Make them the holdout with {renew}."
    )
    return Refused(
        f"the holdout is spent: {reason}. A new one needs {needed} new groups; {reserved} are "
        f"reserved and {max(needed - reserved, 0)} are missing. {way}"
    )


def _keep_shown(step: Step, rows: Sequence[Row]) -> None:
    """Resetting the trail does not make calibration unseen again."""
    seen = seen_before(rows, step.workspace.record.shown_elsewhere())
    moved = [row for row in seen if not row.sample and step.sides.side.get(row.id) != CALIBRATION]
    for row in moved:
        step.sides.put(row.id, CALIBRATION, row.keys)
    if moved:
        step.notes.append(
            f"Calibration takes {count(len(moved), 'item')} that had been open to view. The step "
            "that showed them is in the database but in no trail, so it may have been reverted."
        )


def _require_told_apart(step: Step, rows: Sequence[Row]) -> None:
    """Without `inputs`, fields that only describe an item would make copies of unlike ones."""
    dimension, groups = step.dimension, count_groups(rows)
    if dimension.inputs or groups >= dimension.config.gate.min_items:
        return
    if count_groups([row._replace(identity="") for row in rows]) >= 2 * groups:
        fields = sorted({name for i in step.items().values() for name in dimension.identifying(i)})
        raise Refused(
            f"gold's {count(len(rows), 'item')} are {count(groups, 'group')} of copies. The config "
            f"names no `inputs`, so items are told apart by these fields: {listing(fields)}. Add "
            "items that differ or, if those fields only describe an item, list them in `slices` "
            f"in configs/{step.name}.toml."
        )


def _assign(step: Step, rows: Sequence[Row], quoted: dict[str, list[str]], reserve: bool) -> None:
    new = {row.id for row in rows if row.id not in step.sides.side}
    shares, others = [step.dimension.config.gate.holdout_share], []
    examples = {id_ for ids in quoted.values() for id_ in ids}
    reserve |= step.standing.spent is not None
    for name in step.workspace.names:
        if name == step.name:
            continue
        # A dimension that cannot be read now has its own groups checked when it is next placed.
        with suppress(KappaloopError):
            other = DimensionView(step.workspace, name)
            others.append(other.workspace.gold(name).rows)
            if any(row.id in new for row in others[-1]):
                shares.append(other.dimension.config.gate.holdout_share)
                reserve |= other.standing.spent is not None
                examples.update(id_ for ids in other.quotes().values() for id_ in ids)
    if min(shares) != shares[0]:
        step.notes.append(
            "All dimensions share one split, so the smallest holdout_share among them, "
            f"{min(shares)}, applies."
        )
    dealt = [
        row._replace(declared=CALIBRATION) if row.id in examples and not row.declared else row
        for row in rows
    ]
    share = 1 if reserve and step.sides.side and shares[0] else min(shares)
    try:
        sides_.assign(step.sides, declared_for(share, dealt), others, share)
    except sides_.Straddle as straddle:
        first, second = (step.items()[id_] for id_ in straddle.args)
        problem = (
            f"this item and the one on line {first.line} are one group, but their `split` fields, "
            "or a quote in a prompt, put them on different sides. Give them the same side."
        )
        raise InputError.at(second.path, second.line, problem) from None
    if step.sides.share is None:
        step.sides.share = min(shares)


def _require_unquoted(step: Step, quoted: dict[str, list[str]]) -> set[str]:
    """The calibration items that the prompt quotes."""
    for passage, ids in quoted.items():
        if gives_away(step.sides, ids):
            line = line_of(passage, step.dimension.setup.prompt or "")
            raise Refused(
                f"{step.dimension.config.judge.prompt}, line {line}: the prompt quotes a holdout "
                "item. Take it out; `kappaloop attribute --show` lists items that may be quoted."
            )
    return {id_ for ids in quoted.values() for id_ in ids}
