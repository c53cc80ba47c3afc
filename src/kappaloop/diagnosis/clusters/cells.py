"""Errors that gather in part of the confusion table: a lean, or one boundary between labels.

Random errors have no single shape. On skewed labels, even flips fall mostly one way, and errors
that keep the label mix hit the rare label hardest. A set of cells must hold more than it would
under every shape in `_random_errors`.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kappaloop.diagnosis.clusters.model import ALPHA, MIN_GROUPS, Data, Finding, fraction
from kappaloop.stats.agreement import confusion
from kappaloop.stats.enrichment import Floats, Mask, group_correlation, share_log_p


@dataclass(frozen=True)
class _Shape:
    cells: Mask
    alpha: float
    describe: Callable[[Mask, str], Finding]


def findings(data: Data, live: Mask) -> list[Finding]:
    """Shapes that show on all the items, and again on those that nothing else explains."""
    remaining: Mask = ~np.eye(data.k, dtype=bool)
    shapes = [
        shape
        for shape in (*_leans(data), *_boundaries(data))
        if _test(data, shape, data.answered, remaining)[0] > 0
    ]
    found = []
    while shapes:
        tests = [_test(data, shape, live, remaining) for shape in shapes]
        best = max(range(len(tests)), key=lambda number: tests[number][0])
        margin, chance = tests[best]
        if margin <= 0:
            break
        shape = shapes.pop(best)
        errors = live & remaining[data.gold, data.verdict]
        members = errors & shape.cells[data.gold, data.verdict]
        which = "errors" if (errors == data.wrong).all() else "errors outside other clusters"
        share = data.weight[members].sum() / data.weight[errors].sum()
        basis = " by weight" if np.ptp(data.weight) else ""
        counts = (
            f"{fraction(members, errors)} {which} ({share:.0%}{basis}), "
            f"where random errors would give at most {chance:.0%}"
        )
        found.append(shape.describe(members, counts))
        remaining = remaining & ~shape.cells
    return found


def _test(data: Data, shape: _Shape, live: Mask, remaining: Mask) -> tuple[float, float]:
    """By how much the shape is significant, and the most that chance would put in it."""
    errors = live & remaining[data.gold, data.verdict] & (data.weight > 0)
    inside = shape.cells[data.gold[errors], data.verdict[errors]]
    if inside.sum() < MIN_GROUPS:
        return -1.0, 1.0
    mix = np.bincount(data.gold[live], data.weight[live], data.k).astype(np.float64)
    chance = max(
        (
            float(table[shape.cells & remaining].sum() / table[remaining].sum())
            for table in _random_errors(mix, data.ordered)
            if table[remaining].sum() > 0
        ),
        default=1.0,
    )
    weight, groups = data.weight[errors], data.groups[errors]
    share = float(weight[inside].sum() / weight.sum())
    if share <= chance:
        return -1.0, chance
    correlation = max(
        group_correlation(inside.astype(float), groups),
        group_correlation(data.wrong[live].astype(float), data.groups[live]),
        group_correlation(data.gold[live].astype(float), data.groups[live]),
    )
    sums = np.bincount(groups, weight)
    trials = weight.sum() ** 2 / (correlation * (sums @ sums) + (1 - correlation) * weight @ weight)
    return math.log(shape.alpha) - share_log_p(share, chance, float(trials)), chance


def _random_errors(mix: Floats, ordered: bool) -> Iterator[Floats]:
    """Tables of errors, to scale, from judges that have no bias."""
    k = len(mix)
    yield np.outer(mix, np.ones(k))  # any other label, evenly
    yield np.outer(mix, mix)  # a guess that keeps the label mix
    if ordered:
        steps = np.eye(k, k=1) + np.eye(k, k=-1)
        yield mix[:, None] * steps  # one level up or down, stopping at the ends
        yield mix[:, None] * steps / steps.sum(axis=1, keepdims=True)  # or turning back there


def _leans(data: Data) -> Iterator[_Shape]:
    gold, verdict = np.indices((data.k, data.k))
    if data.ordered and data.k > 2 and not data.pair:
        yield _Shape(verdict > gold, ALPHA["lean"] / 2, partial(_shifted, True))
        yield _Shape(verdict < gold, ALPHA["lean"] / 2, partial(_shifted, False))
    else:
        alpha = ALPHA["lean"] + ALPHA["boundary"] * (data.k == 2)  # two labels: no boundary test
        for label in range(data.k):
            yield _Shape(verdict == label, alpha / data.k, partial(_overused, data, label))


def _boundaries(data: Data) -> Iterator[_Shape]:
    if data.k == 2:
        return
    pairs = [(a, b) for b in range(data.k) for a in range(b) if b == a + 1 or not data.ordered]
    counts = confusion(data.gold[data.wrong], data.verdict[data.wrong], data.k)
    for a, b in pairs:
        if counts[a, b] + counts[b, a] < MIN_GROUPS:
            continue
        cells = np.zeros((data.k, data.k), bool)
        cells[a, b] = cells[b, a] = True
        yield _Shape(cells, ALPHA["boundary"] / len(pairs), partial(_confused, data, a, b))


def _shifted(high: bool, members: Mask, counts: str) -> Finding:
    return Finding(
        f"Scores too {'high' if high else 'low'} throughout",
        "role",
        members,
        f"The judge is {'above' if high else 'below'} gold in {counts}.",
        f"Say in the role how strict to be: when torn between two levels, give the "
        f"{'lower' if high else 'higher'} one.",
    )


def _overused(data: Data, label: int, members: Mask, counts: str) -> Finding:
    name = data.name(label)
    if label in data.pair:
        return Finding(
            f"Favours {data.pair[label]} for its position",
            "role",
            members,
            f"The judge picks {data.pair[label]} in {counts}.",
            "Say in the role that order means nothing, and have the judge assess each of the two "
            "alone before it picks.",
        )
    return Finding(
        f"Says {name} too readily",
        "role",
        members,
        f"The judge says {name} in {counts}.",
        f"Say in the role how high the bar for {name} is, and which label to give when in doubt.",
    )


def _confused(data: Data, a: int, b: int, members: Mask, counts: str) -> Finding:
    low, high = data.name(a), data.name(b)
    up = int((data.gold[members] == a).sum())
    return Finding(
        f"Confuses {low} with {high}",
        "rubric",
        members,
        f"The judge gives {high} for {low} ({up:,}) or the reverse ({members.sum() - up:,}) "
        f"in {counts}.",
        f"Define in the rubric what separates {low} from {high}, as a test that can be checked "
        "on one item.",
    )
