"""Why a sample failed: did the label mix move, or the judge, or the raters?"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from kappaloop.loop.answers import kept
from kappaloop.loop.conditions import Condition
from kappaloop.loop.coverage import coverage_conditions
from kappaloop.loop.gate import costs, to_pairs
from kappaloop.loop.model import Model
from kappaloop.loop.policy import Policy
from kappaloop.loop.rows import SAMPLE, Row
from kappaloop.loop.wording import count, figure
from kappaloop.stats.agreement import Floats, confusion, kappa, rescale
from kappaloop.stats.enrichment import share_log_p
from kappaloop.stats.shift import errors_p, mix_p

LEVEL = 0.05
MATERIAL = 0.05
"""A mix that moved is a cause only if it alone would cost this much κ."""
FEWEST_ANCHORS = 10


class Shift(Model):
    moved: bool | None
    """None where the data cannot tell."""
    evidence: str


class Anchors(Model):
    """Calibration items that were labelled again along with a sample."""

    n: int = 0
    changed: list[str] = []
    """The ids that got a label other than their frozen gold."""
    kappa: float | None = None
    unlabelled: int = 0
    held_out: int = 0
    unknown: int = 0


class Drift(Model):
    summary: str
    mix: Shift
    judge: Shift
    raters: Shift
    anchors: Anchors | None = None


def diagnose(
    policy: Policy,
    certified: Sequence[Row],
    sample: Sequence[Row],
    raters: Shift,
    anchors: Anchors | None,
) -> Drift:
    """Of `certified`, the holdout, only the confusion table is used."""
    short = [c for c in coverage_conditions(policy, sample, SAMPLE) if not c.passed]
    if short and not kept(sample):
        unknown = Shift(moved=None, evidence="The judge kept no item.")
        summary = "The judge deferred every item."
        return Drift(summary=summary, mix=unknown, judge=unknown, raters=raters, anchors=anchors)
    before, after = _table(policy, certified), _table(policy, sample)
    mix, judge = _mix(policy, before, after), _judge(policy, before, after)
    if raters.moved and judge.moved:
        doubt = " The raters may be the cause, since the judge is measured against their labels."
        judge = Shift(moved=None, evidence=judge.evidence + doubt)
    summary = _summary(mix, judge, raters, short)
    return Drift(summary=summary, mix=mix, judge=judge, raters=raters, anchors=anchors)


def compare_anchors(
    policy: Policy, frozen: Mapping[str, Row], again: Mapping[str, Mapping[str, str]]
) -> tuple[Shift, Anchors]:
    """`frozen` has the calibration rows at the freeze, and `again` new labels by id and rater."""
    code, w = {label: i for i, label in enumerate(policy.labels)}, costs(policy)
    given = [
        (code[str(frozen[id_].gold)], code[label], 1 / len(labels))
        for id_, labels in again.items()
        for label in labels.values()
    ]
    gold, new, weight = np.array(given, float).reshape(-1, 3).T
    table, n = confusion(gold, new, len(code), weight), len(again)
    changed = sorted(id_ for id_, own in again.items() if set(own.values()) != {frozen[id_].gold})
    anchors = Anchors(n=n, changed=changed, kappa=kappa(table, (w + w.T) / 2) if n else None)
    if n < FEWEST_ANCHORS:
        evidence = f"It takes {FEWEST_ANCHORS} labelled anchors to tell, and there are {n}."
        return Shift(moved=None, evidence=evidence), anchors
    share = max(0.0, 1 - float(table.trace()) / n)
    evidence = (
        f"On {count(n, 'anchor')}, {share:.0%} of the new labels differ from frozen gold "
        f"(κ {figure(anchors.kappa)})"
    )
    if splits := [_split(row) for row in frozen.values() if len(row.ratings) > 1]:
        # Half an item keeps raters who never differed from counting as infallible.
        usual = (sum(splits) + 0.5) / (len(splits) + 1)
        moved = share_log_p(share, usual, n) < math.log(LEVEL)
        evidence += f"; at the freeze, two raters differed on {np.mean(splits):.0%}."
    else:
        needs = policy.humans_threshold
        moved = len(changed) > 2 and anchors.kappa is not None and anchors.kappa < needs
        evidence += f", where raters must reach {needs:g}."
    return Shift(moved=moved, evidence=evidence), anchors


def _split(row: Row) -> float:
    pairs = list(combinations(row.ratings.values(), 2))
    return sum(a != b for a, b in pairs) / len(pairs)


def _table(policy: Policy, rows: Sequence[Row]) -> Floats:
    """The weighted table, scaled to the number of independent items that it is worth."""
    pairs = to_pairs(policy, rows)
    assert pairs.group is not None
    sums = np.bincount(pairs.group, pairs.weight)
    return np.asarray(pairs.table() * sums.sum() / (sums @ sums), dtype=np.float64)


def _mix(policy: Policy, before: Floats, after: Floats) -> Shift:
    old, new = (table.sum(axis=1) / table.sum() for table in (before, after))
    most = int(np.where(new < old, (old - new) / np.maximum(old, 1e-9), 0).argmax())
    shares = (
        f'Gold is {new[most]:.0%} "{policy.labels[most]}", against {old[most]:.0%} on the holdout'
    )
    if policy.mix:
        return Shift(moved=False, evidence=f"{shares}, but κ is taken at the declared mix.")
    w = costs(policy)
    was, expected = kappa(before, w), kappa(rescale(before, new), w)
    differs = mix_p(before, after) < LEVEL
    if was is None or expected is None:
        return Shift(moved=differs, evidence=f"{shares}. κ cannot be predicted at this mix.")
    return Shift(
        moved=differs and was - expected >= MATERIAL,
        evidence=f"{shares}. At this mix the certified judge's κ of {was:.2f} would be "
        f"{expected:.2f}.",
    )


def _judge(policy: Policy, before: Floats, after: Floats) -> Shift:
    shared = [i for i in range(len(before)) if before[i].any() and after[i].any()]
    if not shared:
        return Shift(moved=None, evidence="The holdout had none of this sample's gold labels.")
    recalls = {i: (before[i, i] / before[i].sum(), after[i, i] / after[i].sum()) for i in shared}
    worst = max(shared, key=lambda i: (recalls[i][0] - recalls[i][1]) * after[i].sum())
    was, now = recalls[worst]
    moved = errors_p(before, after, costs(policy)) < LEVEL
    return Shift(
        moved=moved,
        evidence=f'It is right on {now:.0%} of the items labelled "{policy.labels[worst]}", '
        f"against {was:.0%} on the holdout{'' if moved else '; its errors are within chance'}.",
    )


def _summary(mix: Shift, judge: Shift, raters: Shift, short: Sequence[Condition]) -> str:
    found = [
        f"The judge defers too much: its {c.name} is {c.value:.0%}, and needs {c.needs:.0%}."
        for c in short[:1]
    ]
    if raters.moved:
        found.append("The raters moved: they now label known items differently.")
    if judge.moved and raters.moved is None:
        found.append("The judge does worse on these items, unless the raters moved.")
    elif judge.moved:
        found.append("The judge moved: it does worse on these items, and the raters did not move.")
    if mix.moved:
        found.append("The label mix moved, which lowers κ even for an unchanged judge.")
    return " ".join(found) or "No shift is clear: the sample may be unlucky, or too small to tell."
