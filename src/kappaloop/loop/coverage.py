"""The share of items that a judge keeps, and the floors that it must reach."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kappaloop.loop.answers import DEFERRED
from kappaloop.loop.conditions import Condition
from kappaloop.loop.measurement import Measurement
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import SAMPLE, Row
from kappaloop.stats.agreement import Floats
from kappaloop.stats.coverage import kept_mix, shares

LABEL_SHARE = 0.5
"""Each gold label's coverage must reach this share of the floor."""
SAMPLE_LABEL_ITEMS = 5
"""In a sample, a label with fewer items is too rare for its coverage to demote a judge."""
_ONE_SIDED_95 = 1.645


class Coverage(NamedTuple):
    overall: float
    labels: dict[str, float]
    """For each gold label that the items have."""


def coverage(policy: Policy, rows: Sequence[Row]) -> Coverage:
    """With item weights, and at the policy's mix.

    Copies may lower it, but never raise it. Nor may items that joined gold later, since a drawn
    look brings only those that the judge kept.
    """
    once = {(row.copy_key, row.gold, row.verdict): row for row in _by_weight(rows)}
    parts = (list(once.values()), [row for row in rows if not row.sample])
    found = [_shares(policy, own) for own in (rows, *(p for p in parts if 0 < len(p) < len(rows)))]
    each, present = np.min([own for _, own in found], axis=0), {row.gold for row in rows}
    labels = zip(policy.labels, np.round(each, 10).tolist(), strict=True)
    overall = round(min(float(own) for own, _ in found), 10)
    return Coverage(overall, {label: share for label, share in labels if label in present})


def coverage_conditions(policy: Policy, rows: Sequence[Row], side: str) -> list[Condition]:
    if (floor := policy.gate.min_coverage) is None:
        return []
    found = coverage(policy, rows)
    fewest = SAMPLE_LABEL_ITEMS if side == SAMPLE else 1
    return [
        Condition.at_least("coverage", found.overall, floor),
        *(
            Condition.at_least("label_coverage", share, floor * LABEL_SHARE, label)
            for label, share in found.labels.items()
            if sum(row.gold == label for row in rows) >= fewest
        ),
    ]


def with_coverage(found: Measurement, policy: Policy, rows: Sequence[Row]) -> Measurement:
    """The measurement of the kept items, with what the judge deferred of `rows`."""
    if policy.gate.min_coverage is None:
        return found
    overall, labels = coverage(policy, rows)
    deferred = sum(row.verdict == DEFERRED for row in rows)
    return found.model_copy(
        update={"coverage": overall, "label_coverage": labels, "deferred": deferred}
    )


def on_pool(found: Measurement, policy: Policy, share: float, tuned: Sequence[Row]) -> Measurement:
    """A drawn look labels only kept items, so it takes coverage from the pool and calibration."""
    if (floor := policy.gate.min_coverage) is None:
        return found
    labels = coverage(policy, [row for row in tuned if row.gold and row.verdict is not None]).labels
    conditions = [
        *(own for own in found.conditions if own.key not in ("coverage", "label_coverage")),
        Condition.at_least("coverage", share, floor),
    ]
    note = "Coverage was measured on the pool. Each label's coverage was checked on calibration."
    return found.model_copy(
        update={"coverage": share, "label_coverage": labels, "conditions": conditions}
        | {"notes": [*found.notes, note]}
    )


def fall(certified: Measurement, sample: Measurement) -> str | None:
    """What to say of a sample's coverage, where it is under the holdout's by more than chance."""
    if certified.coverage is None or sample.coverage is None:
        return None
    was, now = certified.coverage, sample.coverage
    then, here = (own.n + own.deferred for own in (certified, sample))
    both = (was * then + now * here) / (then + here)
    if was - now <= _ONE_SIDED_95 * math.sqrt(both * (1 - both) * (1 / then + 1 / here)):
        return None
    return (
        f"Coverage fell: the judge keeps {now:.0%} of this sample, and kept {was:.0%} of the "
        "holdout. More of the work now goes to people."
    )


def among_kept(policy: Policy, rows: Sequence[Row]) -> Policy:
    """The policy for the items that are kept: deferring changes their mix of labels."""
    if not (policy.mix and any(row.verdict == DEFERRED for row in rows)):
        return policy
    own = np.asarray(kept_mix(policy.mix, _shares(policy, rows)[1])).round(12).tolist()
    mix = dict(zip(policy.labels, own, strict=True))
    return policy.model_copy(update={"gate": policy.gate.model_copy(update={"mix": mix})})


def _by_weight(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.weight)


def _shares(policy: Policy, rows: Sequence[Row]) -> tuple[Floats, Floats]:
    code = {label: index for index, label in enumerate(policy.labels)}
    kept, whole = [0.0] * len(code), [0.0] * len(code)
    for row in _by_weight(rows):  # Float sums depend on their order.
        label = code[str(row.gold)]
        whole[label] += row.weight
        kept[label] += row.weight * (row.verdict != DEFERRED)
    return shares(np.array(kept), np.array(whole), policy.mix)
