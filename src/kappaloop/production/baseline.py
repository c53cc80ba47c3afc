"""`gate --baseline`: is this release worse than the one before?"""

from collections.abc import Sequence

import numpy as np

from kappaloop.loop.model import Model
from kappaloop.loop.release import Comparison, compare_releases
from kappaloop.loop.rows import HOLDOUT, link, on
from kappaloop.production.answers import Answer, answered_pairs, passing_codes, verdict_codes
from kappaloop.production.pass_rates import certified_rows, tally
from kappaloop.session.dimension_view import DimensionView
from kappaloop.stats.drop import Estimate, Releases, corrected_drop, raw_drop
from kappaloop.workspace.config import Config


class Drop(Model):
    """The baseline's pass rate less the new one, so a gain is negative."""

    drop: float
    interval: tuple[float, float]


class AgainstBaseline(Model):
    n: int
    pass_rate: float | None
    """With `n`: the baseline's own, as counted."""
    paired: int
    """The ids that both files hold."""
    raw: Drop
    corrected: Drop | None
    """None unless the certificate covers both files."""
    confidence: float
    answer: Comparison


def against_baseline(
    config: Config,
    old: Sequence[Answer],
    new: Sequence[Answer],
    max_drop: float,
    certified: DimensionView | None,
) -> AgainstBaseline:
    """`certified` is the dimension, if its certificate covers both sets of answers."""
    both, passing, confidence = [*old, *new], passing_codes(config), config.gate.confidence
    keys = [
        [key for key in (f"id:{a.id}", a.content, a.group and f"group:{a.group}") if key]
        for a in both
    ]
    releases = Releases(
        new=np.repeat([0, 1], [len(old), len(new)]),
        verdict=verdict_codes(config, both),
        group=np.array(link(keys)),
        weight=np.array([answer.weight for answer in both]),
    )
    corrected = None
    if certified:
        holdout = answered_pairs(config, on(HOLDOUT, certified_rows(certified)))
        found = corrected_drop(holdout, releases, passing, confidence=confidence)
        corrected = _drop(found) if found else None
    return AgainstBaseline(
        n=len(old),
        pass_rate=tally(config, old, None).pass_rate,
        paired=len({answer.id for answer in old} & {answer.id for answer in new}),
        raw=_drop(raw_drop(releases, passing, confidence=confidence)),
        corrected=corrected,
        confidence=confidence,
        answer=compare_releases(corrected.interval if corrected else None, max_drop),
    )


def _drop(found: Estimate) -> Drop:
    drop, lower, upper = (round(value, 6) + 0.0 for value in found)
    return Drop(drop=drop, interval=(lower, upper))
