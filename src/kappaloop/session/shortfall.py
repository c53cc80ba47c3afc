"""How many more labels would do. Every message that gives that figure takes it from here.

It reads the holdout's gold labels, and no verdict but those of calibration as last measured and of
this judge's last look. Once there is such a look, the figures rest on it alone: calibration
flatters a tuned judge.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kappaloop.loop.causes import is_too_small
from kappaloop.loop.coverage import among_kept
from kappaloop.loop.gate import bar_of, measure, to_pairs
from kappaloop.loop.policy import FAIR_CHANCE, Policy
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, RESERVED, Row, count_groups, on
from kappaloop.loop.scoring import chance_of_look
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn_cost import (
    drawn_cost,
    drawn_offer,
    is_cheaper,
    is_unlikely,
    with_drawn_offer,
)
from kappaloop.session.last_look import last_look
from kappaloop.session.next_split import as_dealt, is_unused, share_held_out
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.power import (
    chance_after_look,
    chance_to_pass,
    groups_needed,
    groups_to_be_sure,
    perfect_score_needs,
    smallest,
)
from kappaloop.workspace.dimension import Setup

_MOST_LABELS = 5_000
"""Beyond this, mending the judge is the cheaper way."""
_GOAL = 0.8
_NEAR = 0.02
"""A chance this close to the goal is enough, since the split deals new items a little unevenly."""


@dataclass(frozen=True)
class Shortfall:
    groups: int
    """Those of the holdout, or those that are reserved to replace a spent one."""
    hopeless: bool
    """Even a perfect score would fail."""
    chance: float | None
    """Of a look now. None where it is hopeless, or calibration shows nothing."""
    items: int | None
    """Labelled items like gold's to add, for an 80% chance. None where no number would do."""
    above_bar: bool
    """False where calibration is too close to the bar, and `items` only makes a pass possible."""
    absent: list[str]
    """Labels without which there is no κ."""
    looked: Pairs | None = None
    """What this judge's last look measured, where the figures rest on that."""
    needed: int | None = None
    """The groups that the holdout then needs in all."""
    lost: bool = False
    """The holdout has only the items of that look, on which the judge fails."""
    promising: bool = True
    """False where that look fell short of more than items."""

    @property
    def refuses(self) -> bool:
        """Whether a plain `confirm` would be refused."""
        return self.hopeless or (self.chance is not None and self.chance < FAIR_CHANCE)

    @property
    def worth_labelling(self) -> bool:
        return bool(self.items) and (self.hopeless or (self.items or 0) <= _MOST_LABELS)

    @property
    def problem(self) -> str:
        if not self.groups:
            return "there is no holdout"
        if self.hopeless:
            return (
                f"even a perfect score would fail on this holdout of {count(self.groups, 'group')}"
            )
        if self.lost:
            return "this judge's last look shows that it would fail on this holdout"
        basis = "calibration" if self.looked is None else "this judge's last look"
        return f"going by {basis}, a look now has a {self.chance or 0:.0%} chance of passing"


def shortfall(
    view: DimensionView,
    placed: Sequence[Row] | None = None,
    policy: Policy | None = None,
    goal: float = _GOAL,
) -> Shortfall:
    """`placed` are the rows with their sides. Default: as the next step would deal them."""
    policy = policy or view.dimension.config
    placed = as_dealt(view) if placed is None else placed
    rows = [row._replace(verdict=row.gold) for row in placed if row.gold]
    held = on(RESERVED if view.standing.spent else HOLDOUT, rows)
    holdout = to_pairs(policy, held)
    calibration, bar = last_calibration(view, policy), bar_of(policy)
    hopeless = not holdout.groups or perfect_score_needs(holdout, bar) > 0
    if not hopeless and (looked := last_look(view, policy, held)):
        return _after_look(view, policy, rows, looked, goal)
    tuned, chance = last_measured(view, policy), None
    if calibration is not None and not hopeless:
        if view.dimension.config.form.deferral:
            chance = round(chance_of_look(policy, tuned, holdout.groups), 3)
        else:
            chance = round(chance_to_pass(calibration, holdout, bar), 3)
    target, above_bar = 0, True
    if hopeless:
        target = groups_to_be_sure(holdout, to_pairs(policy, rows), bar)
    if calibration is not None:
        # Only the items that the judge keeps count toward κ.
        kept = groups_needed(calibration, bar_of(among_kept(policy, tuned)), goal)
        likely = kept and math.ceil(kept * len(tuned) / len(calibration.gold))
        above_bar = likely is not None and (hopeless or likely > holdout.groups or not _low(chance))
        if hopeless and (likely or 0) > _MOST_LABELS:
            likely, above_bar = None, False
        target = max(target, likely or 0)
    items = _to_add(view, rows, target - holdout.groups) if hopeless or above_bar else None
    present = {row.gold for row in rows}
    absent = [label for label in policy.labels if label not in present] * (len(present) == 1)
    return Shortfall(holdout.groups, hopeless, chance, items, above_bar, absent)


def _after_look(
    view: DimensionView, policy: Policy, rows: Sequence[Row], looked: Sequence[Row], goal: float
) -> Shortfall:
    """One forecast gives both the chance of a look now and the size that reaches the goal."""
    held, found = on(HOLDOUT, rows), measure(policy, looked, HOLDOUT)
    pairs, bar = to_pairs(policy, looked), bar_of(among_kept(policy, looked))
    groups, before = count_groups(held), count_groups(looked)

    def chance_at(size: int) -> float:
        # Only the items that the judge keeps count toward κ.
        return chance_after_look(pairs, (size - before) * pairs.groups / before, bar)

    same = len(held) == len(looked)
    chance = float(found.passed) if same else round(chance_at(groups), 3)
    promising = found.passed or is_too_small(found, policy.gate.threshold)
    needed: int | None = groups
    if chance < goal - _NEAR:
        needed = smallest(lambda size: chance_at(size) >= goal, groups + 1) if promising else None
    return Shortfall(
        groups,
        hopeless=False,
        chance=chance,
        items=None if needed is None else _to_add(view, rows, needed - groups),
        above_bar=needed is not None,
        absent=[],
        looked=pairs,
        needed=needed,
        lost=same and not found.passed,
        promising=promising,
    )


def _to_add(view: DimensionView, rows: Sequence[Row], groups: int) -> int | None:
    """The items that bring the holdout so many more groups."""
    if not (share := share_held_out(view)):
        return None
    size = len(rows) / count_groups(rows) if rows else 1
    return math.ceil(max(groups, 0) * size / share - 1e-9)


def ways_on(view: DimensionView, short: Shortfall) -> str:
    """What the user can do about a look that would be refused."""
    name, ways = view.name, []
    if short.items is None and short.hopeless:
        if is_unlikely(cost := drawn_cost(view)):
            return "The judge is too close to the bar for a drawn look to be likely to pass."
        return f"To test the judge, take {drawn_offer(view, cost)}"
    if short.looked is not None and not short.worth_labelling:
        return _without_labels(view, short)
    if short.worth_labelling:
        kinds = f", some of them {' and '.join(map(repr, short.absent))}" * bool(short.absent)
        ways.append(f"Add {count(short.items or 0, 'more labelled item')} to gold{kinds}.")
    if not (short.above_bar and (short.hopeless or short.worth_labelling)):
        ways.append(
            "That makes a pass possible, but the judge is too close to the bar to make it likely."
            if ways
            else "The judge is too close to the bar for more labels to be worth their cost."
        )
    if short.worth_labelling:
        ways = [with_drawn_offer(view, " ".join(ways), short.items)]
    if short.groups and short.hopeless and is_unused(view):
        ways.append(_other_shares(view))
    elif short.groups and short.hopeless:
        ways.append(
            f"Before a drawn look, `kappaloop split --open {name}` can move the holdout to "
            "calibration, which cannot be undone."
        )
    return " ".join(ways)


def _without_labels(view: DimensionView, short: Shortfall) -> str:
    if not short.promising:
        return "More labels would not help."
    return with_drawn_offer(view, "Improve the judge: a larger holdout would cost too much.", None)


def is_drawn_first(view: DimensionView, short: Shortfall) -> bool:
    """Whether a drawn look is the way on from a refused one: the only way, or the cheaper."""
    if not (short.refuses and short.promising):
        return False
    if short.hopeless and not (short.groups and short.items):
        return not is_unlikely(drawn_cost(view))
    return is_cheaper(drawn_cost(view), short.items if short.worth_labelling else None)


def or_drawn(view: DimensionView, renewal: str) -> str:
    """Advice on renewing a spent holdout, with a drawn look beside it."""
    return with_drawn_offer(view, renewal, shortfall(view).items)


def _other_shares(view: DimensionView) -> str:
    """The choices that stay open until the first `calibrate`."""
    config = view.dimension.config
    gold = to_pairs(config, [row._replace(verdict=row.gold) for row in view.rows() if row.gold])
    whole = not (config.untuned or perfect_score_needs(gold, bar_of(config)))
    return (
        f"For a drawn look, set `holdout_share = 0` under [gate] in configs/{view.name}.toml, "
        "which makes all of gold calibration."
        + whole
        * (
            " If the judge was not tuned on these items, `holdout_share = 1` gives `confirm` one "
            "look at them all. Set it now: `calibrate` opens items to view, which cannot be undone."
        )
    )


def last_calibration(view: DimensionView, policy: Policy) -> Pairs | None:
    """The calibration side as it was last measured, if that gave a κ on today's scale."""
    pairs = to_pairs(policy, last_measured(view, policy))
    return pairs if bar_of(policy).kappa.measurable(pairs.table()) else None


def last_measured(view: DimensionView, policy: Policy) -> list[Row]:
    if (measured := view.standing.measured) is None:
        return []
    if view.objects.get(Setup, measured.setup).config.labels != policy.labels:
        return []
    rows = on(CALIBRATION, view.objects.rows(measured.rows))
    return [row for row in rows if row.gold and row.verdict is not None]


def _low(chance: float | None) -> bool:
    return chance is not None and chance < FAIR_CHANCE
