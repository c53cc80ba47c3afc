"""What an overall κ hides: figures for each label, slice and pair of raters. None of them gates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from kappaloop.loop.gate import bounds_of, costs, farthest, point, slice_rows, to_pairs, without_mix
from kappaloop.loop.model import Model
from kappaloop.loop.policy import SHARED_ITEMS, SLICE_GROUPS, Policy
from kappaloop.loop.rows import Row
from kappaloop.stats.agreement import Floats, ac1, confusion, kappa, pabak, per_label, rescale

SKEWED = 0.75
"""The share of gold that its commonest label must have for AC1 and PABAK to be given."""
INTERVALS = 50
"""Only this many slices, the largest, get an interval: a field may have a value for each item."""


class LabelFigures(Model):
    label: str
    n: int
    precision: float | None
    recall: float | None
    kappa: float | None
    """This label against all the others."""


class SliceFigures(Model):
    field: str
    value: str
    n: int
    wrong: int
    kappa: float | None
    interval: tuple[float, float] | None
    thin: bool


class Skew(Model):
    label: str
    share: float
    ac1: float | None
    pabak: float | None


class RaterPair(Model):
    raters: tuple[str, str]
    n: int
    kappa: float | None
    judge: tuple[float | None, float | None] | None
    """The judge's κ with each of the two, on the items that they share."""


class Clash(Model):
    """Two labels that raters gave to the same item."""

    labels: tuple[str, str]
    items: int


class Breakdown(Model):
    n: int
    disagreeing: int
    """Items on which the judge differs from gold or, with no judge measured, the raters split."""
    judged: bool
    kappa: float | None = None
    labels: list[LabelFigures] = []
    slices: list[SliceFigures] = []
    skew: Skew | None = None
    raters: list[RaterPair] = []
    clashes: list[Clash] = []
    judge_beats_raters: bool = False


def of_judge(policy: Policy, rows: Sequence[Row]) -> Breakdown:
    """`rows` is not empty, and each has a gold label and a verdict."""
    pairs = to_pairs(policy, rows)
    table = rescale(pairs.table(), policy.mix)
    table = table if table.any() else pairs.table()
    sizes = np.bincount(pairs.gold, minlength=pairs.k).tolist()
    raters = _rater_pairs(policy, rows, judge=True)
    return Breakdown(
        n=len(rows),
        disagreeing=_wrong(rows),
        judged=True,
        kappa=point(policy, pairs)[0],
        labels=[
            LabelFigures(label=label, n=n, precision=precision, recall=recall, kappa=against_rest)
            for label, n, (precision, recall, against_rest) in zip(
                policy.labels, sizes, per_label(table), strict=True
            )
        ],
        slices=_slices(without_mix(policy), rows),
        skew=_skew(policy, table),
        raters=raters,
        clashes=_clashes(policy, rows),
        judge_beats_raters=_beats(raters),
    )


def of_raters(policy: Policy, rows: Sequence[Row], visible: Collection[str]) -> Breakdown:
    """Counts alone, so the rows may have no side yet. Only `visible` ids' verdicts are read."""
    shared = [row for row in rows if len(row.ratings) > 1]
    judged = [row for row in shared if row.id in visible and row.verdict is not None]
    raters = _rater_pairs(policy, judged or shared, bool(judged))
    return Breakdown(
        n=len(shared),
        disagreeing=sum(len(set(row.ratings.values())) > 1 for row in shared),
        judged=False,
        raters=raters,
        clashes=_clashes(policy, shared),
        judge_beats_raters=_beats(raters),
    )


def _wrong(rows: Sequence[Row]) -> int:
    return sum(row.verdict != row.gold for row in rows)


def _slices(policy: Policy, rows: Sequence[Row]) -> list[SliceFigures]:
    """Each field's values, the highest share of errors first."""
    found = []
    by_size = sorted(slice_rows(policy, rows).items(), key=lambda entry: -len(entry[1]))
    for rank, ((field, value), members) in enumerate(by_size):
        pairs = to_pairs(policy, members)
        estimate = point(policy, pairs)[0]
        bounded = estimate is not None and rank < INTERVALS
        found.append(
            SliceFigures(
                field=field,
                value=value,
                n=len(members),
                wrong=_wrong(members),
                kappa=estimate,
                interval=bounds_of(policy, pairs) if bounded else None,
                thin=pairs.groups < SLICE_GROUPS,
            )
        )
    return sorted(found, key=lambda s: (policy.slices.index(s.field), -s.wrong / s.n, s.value))


def _skew(policy: Policy, table: Floats) -> Skew | None:
    shares, w = table.sum(axis=1) / table.sum(), costs(policy)
    if (share := round(float(shares.max()), 10)) < SKEWED:
        return None
    label = policy.labels[int(shares.argmax())]
    return Skew(label=label, share=share, ac1=ac1(table, w), pabak=pabak(table, w))


def _rater_pairs(policy: Policy, rows: Sequence[Row], judge: bool) -> list[RaterPair]:
    code = {label: index for index, label in enumerate(policy.labels)}
    # Neither rater is gold, so a cost matrix is read in both directions.
    w = (costs(policy) + costs(policy).T) / 2
    shared: dict[tuple[str, str], list[tuple[int, int, int]]] = defaultdict(list)
    worst = farthest(policy)
    for row in rows:
        for (a, first), (b, second) in combinations(sorted(row.ratings.items()), 2):
            verdict = code[row.verdict] if row.verdict else worst[code[row.gold or first]]
            shared[a, b].append((code[first], code[second], verdict))

    def between(one: Sequence[int], other: Sequence[int]) -> float | None:
        return kappa(confusion(one, other, len(code)), w)

    found = []
    for names, answers in sorted(shared.items(), key=lambda entry: (-len(entry[1]), entry[0])):
        one, other, verdicts = zip(*answers, strict=True)
        against = (between(one, verdicts), between(other, verdicts)) if judge else None
        found.append(RaterPair(raters=names, n=len(one), kappa=between(one, other), judge=against))
    return found


def _beats(pairs: Sequence[RaterPair]) -> bool:
    """Whether the judge is, on average, closer to two raters than they are to each other."""
    lead = 0.0
    for pair in pairs:
        first, second = pair.judge or (None, None)
        if pair.n < SHARED_ITEMS or pair.kappa is None or first is None or second is None:
            continue
        lead += pair.n * ((first + second) / 2 - pair.kappa)
    return lead > 1e-9


def _clashes(policy: Policy, rows: Sequence[Row]) -> list[Clash]:
    counts = Counter(
        pair
        for row in rows
        for pair in combinations(sorted(set(row.ratings.values()), key=policy.labels.index), 2)
    )
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return [Clash(labels=labels, items=items) for labels, items in ranked]
