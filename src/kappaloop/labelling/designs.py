"""The labels that a gate takes under each way of choosing items, and how many are missing."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kappaloop.loop.drawn.opening import expected_look, is_drawable, terms_for
from kappaloop.loop.gate import bar_of
from kappaloop.loop.model import Model
from kappaloop.loop.policy import CALIBRATION_GROUPS, Policy
from kappaloop.session.results import LookCost
from kappaloop.stats.agreement import Floats, rescale
from kappaloop.stats.pairs import Pairs
from kappaloop.stats.plan import Design, apportion, chance_to_hold, random_design, stratified_design
from kappaloop.stats.power import HOLDS, Population, groups_needed, monthly_bar, sample_size
from kappaloop.stats.units import Units

_WORTH_IT = 0.9
"""Sampling by verdict takes a run of the judge over the pool, so it must save a tenth."""
_LUCK = 0.005
"""Two standard errors of a simulated chance."""
_ASSUMED_ITEMS = 100
"""The calibration that an assumed judge is taken to have had."""

Kind = Literal["random", "by-verdict", "like-gold"]


class Need(Model):
    """Labelled items in all, and about how many of each gold label."""

    items: int
    per_label: dict[str, int]


class Option(Model):
    """One design. `holdout` and `gold` are from nothing; `missing` is what gold still lacks."""

    design: Kind
    holdout: Need
    gold: int
    missing: Need
    oversample: str | None = None
    share: float | None = None
    command: str | None = None


class ByVerdict(Model):
    """A monthly sample in which `share` of the items have the verdict `oversample`."""

    items: int
    oversample: str
    share: float
    command: str = ""


@dataclass(frozen=True, eq=False)
class Outlook:
    table: Floats
    """The judge's table, weights counted."""
    calibration: Pairs | None = None
    """The items that the table is of, unless it is assumed."""
    group_size: float = 1
    held: int = 0
    """Items on the holdout, or bound for it."""
    held_groups: int = 0
    share: float = 0.5
    """The part of new items that will be held out."""
    tuning: int = 0
    """Groups on the calibration side, or bound for it."""
    missing: int | None = None
    """Items like gold's to add, where the workspace's own figure applies."""
    coverage: float = 1
    """The share of items that the judge keeps. The table is of those alone."""
    has_verdicts: bool = False
    """Whether the judge has given any, as a draw by verdict needs."""


def options(policy: Policy, outlook: Outlook, chance: float) -> list[Option]:
    """The designs that would give this chance: those that can be drawn now, then the cheapest."""
    bar, production = bar_of(policy), rescale(outlook.table, policy.mix)
    if (plain := random_design(production, bar, chance)) is None:
        return []
    effect, pairs = outlook.group_size, outlook.calibration
    if pairs is not None:
        effect = Population.of(Units.of(replace(pairs, weight=None)), bar).design_effect
    effect /= outlook.coverage
    fewest = round(bar.min_items * outlook.group_size / outlook.coverage)

    def in_groups(design: Design) -> Design:
        return replace(design, labels=max(round(design.labels * effect), fewest))

    designs: dict[Kind, Design] = {"random": in_groups(plain)}
    # A group can hold items of both strata, so the split evens out only single items.
    held = outlook.share if outlook.group_size == 1 else 1
    # A draw by verdict also takes the deferred items more often, which this cannot foresee.
    stratified = outlook.coverage == 1 and stratified_design(production, bar, chance, held=held)
    if stratified and in_groups(stratified).labels <= _WORTH_IT * designs["random"].labels:
        designs["by-verdict"] = in_groups(stratified)
    if own := _like_gold(policy, outlook, chance):
        weighted = pairs is not None and pairs.weight is not None and np.ptp(pairs.weight) > 0
        designs["like-gold" if policy.mix or weighted else "random"] = own
    so_far = designs.get("like-gold", designs["random"]).labels
    if not policy.mix:
        designs.pop("like-gold", None)  # Weighted gold is extended by verdict or at random.
    found = [_option(policy, outlook, kind, design, so_far) for kind, design in designs.items()]

    def order(option: Option) -> tuple[bool, int]:
        return option.design == "by-verdict" and not outlook.has_verdicts, option.missing.items

    return sorted(found, key=order)


def after_look(policy: Policy, outlook: Outlook, groups: int | None) -> list[Option]:
    """The one design that is forecast after a look: more items like its own, `groups` in all."""
    if groups is None or (pairs := outlook.calibration) is None:
        return []
    counts = np.bincount(pairs.gold, minlength=pairs.k).tolist()
    design = Design(round(groups * outlook.group_size), tuple(counts))
    kind: Kind = "like-gold" if policy.mix else "random"
    return [_option(policy, outlook, kind, design, design.labels)]


def monthly(
    policy: Policy, table: Floats, size: int | None = None, coverage: float = 1
) -> Need | None:
    """The random sample on which the judge holds 95 months in 100, unless `size` is known."""
    bar = bar_of(policy)
    size = size or math.ceil((sample_size(table, bar.w, bar.threshold, bar.mix) or 0) / coverage)
    return _need(policy, size, rescale(table, bar.mix).sum(axis=1)) if size else None


def still_missing(held: int, so_far: int, new: int) -> int:
    """Items of a design that needs `new`, to add to `held` of one that needs `so_far`.

    Each design's variance for one item is in proportion to its need, and every item has an equal
    say, so the whole is enough when (held + x)² = held × so_far + x × new.
    """
    if held >= so_far:
        return 0
    half = new / 2 - held
    return math.ceil(half + math.sqrt(half**2 + held * (so_far - held)) - 1e-9)


def _like_gold(policy: Policy, outlook: Outlook, chance: float) -> Design | None:
    if (pairs := outlook.calibration) is None:
        return random_design(outlook.table, bar_of(policy), chance) if policy.mix else None
    if (groups := groups_needed(pairs, bar_of(policy), chance)) is None:
        return None
    counts = np.bincount(pairs.gold, minlength=pairs.k).tolist()
    return Design(round(groups * outlook.group_size / outlook.coverage), tuple(counts))


def _option(policy: Policy, outlook: Outlook, kind: Kind, design: Design, so_far: int) -> Option:
    size, share, mix = outlook.group_size, outlook.share, np.array(design.per_label, float)
    few_groups = (policy.gate.min_items - outlook.held_groups) * size
    missing = max(still_missing(outlook.held, so_far, design.labels), few_groups) / share
    gold = design.labels / (policy.gate.holdout_share or 1)
    if outlook.missing is not None and design.labels == so_far and kind != "by-verdict":
        missing = outlook.missing
    if share < 1:
        missing = max(missing, (CALIBRATION_GROUPS - outlook.tuning) * size / (1 - share))
        gold = max(gold, CALIBRATION_GROUPS * size / (1 - share))
    return Option(
        design=kind,
        holdout=_need(policy, design.labels, mix),
        gold=math.ceil(gold - 1e-9),
        missing=_need(policy, math.ceil(missing - 1e-9), mix),
        oversample=None if design.flagged is None else policy.labels[design.flagged],
        share=design.share,
    )


def _need(policy: Policy, items: int, mix: Floats) -> Need:
    counts = apportion(items, mix / mix.sum())
    return Need(items=items, per_label=dict(zip(policy.labels, counts, strict=True)))


def monthly_by_verdict(policy: Policy, table: Floats) -> ByVerdict | None:
    """A monthly sample that holds as often as the random one, where it is a tenth smaller."""
    if policy.mix:
        return None  # A sample is then rescaled by its gold labels, whatever its weights.
    bar = monthly_bar(bar_of(policy).w, policy.gate.threshold, None)
    plain, found = (how(table, bar, HOLDS) for how in (random_design, stratified_design))
    if not (plain and found and found.share and found.flagged is not None):
        return None
    step = math.ceil(found.labels / 40)
    for items in range(found.labels, math.floor(_WORTH_IT * plain.labels) + 1, step):
        if chance_to_hold(table, bar, found.flagged, found.share, items) >= HOLDS + _LUCK:
            label = policy.labels[found.flagged]
            return ByVerdict(items=items, oversample=label, share=found.share)
    return None


def drawn_look(policy: Policy, table: Floats, kappa: float | None) -> LookCost | None:
    """A first look at a judge with this table and κ. None where the policy allows no drawn look."""
    if kappa is None or not is_drawable(policy):
        return None
    found = expected_look(terms_for(policy, table / table.sum() * _ASSUMED_ITEMS, kappa, 0))
    return found and LookCost(**found._asdict())
