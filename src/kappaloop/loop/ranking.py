"""Several judges on the same items, side by side. `compare` and `agree` both rank here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kappaloop.loop.gate import costs, point
from kappaloop.loop.measurement import KappaChange, Measurement
from kappaloop.loop.model import Model
from kappaloop.loop.policy import Policy
from kappaloop.stats.change import paired_change
from kappaloop.stats.pairs import Pairs

LIKELY = 0.5
"""A judge is likely to pass where its look is more likely to pass than to fail."""


@dataclass(frozen=True)
class Contender:
    name: str
    measurement: Measurement
    pairs: Pairs
    """The same items for every contender, in one order."""
    kept: NDArray[np.bool_] | None = None
    """Which of them it does not defer."""
    chance: float | None = None
    cost: float | None = None
    seconds: float | None = None


class Ranked(Model):
    name: str
    kappa: float | None
    interval: tuple[float, float] | None
    difference: KappaChange | None
    """From the reference, on the items that both keep."""
    fixed: int
    broken: int
    unanswered: int
    coverage: float
    cost: float | None
    """US dollars for 1,000 items, where that is known."""
    seconds: float | None
    """For 1,000 items."""
    chance: float | None
    """Of passing a look, where there is a holdout to look at."""
    likely: bool


class Ranking(Model):
    n: int
    confidence: float
    reference: str
    """The judge that the others are set against."""
    judges: list[Ranked]
    """The highest κ first."""
    choice: str | None
    """Of those likely to pass, the cheapest; where no price is known, the best."""


def rank(policy: Policy, contenders: Sequence[Contender], *, incumbent: bool) -> Ranking:
    """The first is the reference. An `incumbent` has its place already, and is not chosen."""
    reference = contenders[0]
    judges = sorted((_ranked(policy, own, reference) for own in contenders), key=_best_first)
    likely = [j for j in judges if j.likely and not (incumbent and j.name == reference.name)]
    choice = min(likely, key=lambda j: (j.cost is None, j.cost or 0), default=None)
    return Ranking(
        n=len(reference.pairs.gold),
        confidence=policy.gate.confidence,
        reference=reference.name,
        judges=judges,
        choice=choice.name if choice else None,
    )


def _best_first(judge: Ranked) -> tuple[bool, float, str]:
    return judge.kappa is None, -(judge.kappa or 0), judge.name


def _ranked(policy: Policy, own: Contender, reference: Contender) -> Ranked:
    found, both = own.measurement, np.ones(len(own.pairs.gold), dtype=bool)
    for kept in (own.kept, reference.kept):
        both &= True if kept is None else kept
    before, after = _among(reference.pairs, both), _among(own.pairs, both)
    was, now = before.judge == before.gold, after.judge == after.gold
    if own.chance is not None:
        promising = own.chance > LIKELY
    else:
        promising = found.interval is not None and found.interval[0] >= policy.gate.threshold
    return Ranked(
        name=own.name,
        kappa=found.kappa,
        interval=found.interval,
        difference=None if own is reference else _difference(policy, before, after),
        fixed=int((now & ~was).sum()),
        broken=int((was & ~now).sum()),
        unanswered=found.unanswered,
        coverage=1.0 if found.coverage is None else found.coverage,
        cost=own.cost,
        seconds=own.seconds,
        chance=own.chance,
        likely=found.passed and promising,
    )


def _difference(policy: Policy, before: Pairs, after: Pairs) -> KappaChange | None:
    w, confidence = costs(policy), policy.gate.confidence
    if not len(after.gold):
        return None
    if (found := paired_change(before, after, w, confidence=confidence, mix=policy.mix)) is None:
        return None
    was = point(policy, before)[0] or 0
    change, lower, upper = found
    return KappaChange(
        before=was,
        after=round(was + change, 10),
        change=change,
        interval=(lower, upper),
        confidence=confidence,
    )


def _among(pairs: Pairs, chosen: NDArray[np.bool_]) -> Pairs:
    group, content = (own if own is None else own[chosen] for own in (pairs.group, pairs.content))
    return replace(
        pairs,
        gold=pairs.gold[chosen],
        judge=pairs.judge[chosen],
        group=group,
        content=content,
        weight=None if pairs.weight is None else pairs.weight[chosen],
    )
