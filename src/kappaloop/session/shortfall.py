"""How many more labels would do. Every message that gives that figure takes it from here.

It reads the holdout's gold labels and calibration as last measured, and no other verdict.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kappaloop.loop.coverage import among_kept
from kappaloop.loop.gate import bar_of, to_pairs
from kappaloop.loop.policy import FAIR_CHANCE, Policy
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, RESERVED, Row, count_groups, on
from kappaloop.loop.scoring import chance_of_look
from kappaloop.loop.wording import count
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.drawn_cost import drawn_cost, drawn_offer, with_drawn_offer
from kappaloop.session.next_split import as_dealt, is_unused, share_held_out
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.power import (
    chance_to_pass,
    groups_needed,
    groups_to_be_sure,
    perfect_score_needs,
)
from kappaloop.workspace.dimension import Setup

_MOST_LABELS = 5_000
"""Beyond this, mending the judge is the cheaper way."""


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
        return f"going by calibration, this look has a {self.chance or 0:.0%} chance of passing"


def shortfall(view: DimensionView, placed: Sequence[Row] | None = None) -> Shortfall:
    """`placed` are the rows with their sides. Default: as the next step would deal them."""
    policy = view.dimension.config
    placed = as_dealt(view) if placed is None else placed
    rows = [row._replace(verdict=row.gold) for row in placed if row.gold]
    holdout = to_pairs(policy, on(RESERVED if view.standing.spent else HOLDOUT, rows))
    calibration, bar = last_calibration(view, policy), bar_of(policy)
    hopeless = not holdout.groups or perfect_score_needs(holdout, bar) > 0
    tuned, chance = last_measured(view, policy), None
    if calibration is not None and not hopeless:
        if policy.form.deferral:
            chance = round(chance_of_look(policy, tuned, holdout.groups), 3)
        else:
            chance = round(chance_to_pass(calibration, holdout, bar), 3)
    target, above_bar = 0, True
    if hopeless:
        target = groups_to_be_sure(holdout, to_pairs(policy, rows), bar)
    if calibration is not None:
        # Only the items that the judge keeps count toward κ.
        kept = groups_needed(calibration, bar_of(among_kept(policy, tuned)))
        likely = kept and math.ceil(kept * len(tuned) / len(calibration.gold))
        above_bar = likely is not None and (hopeless or likely > holdout.groups or not _low(chance))
        if hopeless and (likely or 0) > _MOST_LABELS:
            likely, above_bar = None, False
        target = max(target, likely or 0)
    share, items = share_held_out(view), None
    if share and (hopeless or above_bar):
        size = len(rows) / count_groups(rows) if rows else 1
        items = math.ceil(max(target - holdout.groups, 0) * size / share - 1e-9)
    present = {row.gold for row in rows}
    absent = [label for label in policy.labels if label not in present] * (len(present) == 1)
    return Shortfall(holdout.groups, hopeless, chance, items, above_bar, absent)


def ways_on(view: DimensionView, short: Shortfall) -> str:
    """What the user can do about a look that would be refused."""
    name, ways = view.name, []
    if short.items is None and short.hopeless:
        return f"To test the judge, take {drawn_offer(view, drawn_cost(view))}"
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
