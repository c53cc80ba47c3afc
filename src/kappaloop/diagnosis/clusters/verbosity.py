"""Does length predict the judge's errors, given gold? The counts, whether or not it does."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kappaloop.diagnosis.clusters.model import Case, Data
from kappaloop.loop.model import Model
from kappaloop.stats.enrichment import Contrast, Ints, Mask

LEVEL = 0.05
"""The chance that any of a dimension's comparisons is marked by luck."""


class LengthEffect(Model):
    """One kind of error, as (errors, items) on long inputs and on short ones."""

    field: str
    error: str
    long: tuple[int, int]
    short: tuple[int, int]
    biased: bool


class _Comparison(NamedTuple):
    field: str
    error: str
    errors: Mask
    pool: Mask
    long: Mask


def length_effects(
    cases: Sequence[Case], labels: Sequence[str], *, ordered: bool
) -> list[LengthEffect]:
    data = Data(cases, labels, ordered)
    sizes = {field: np.array([len(text) for text in data.texts(field)]) for field in data.fields}
    tests = [
        test
        for test in (_of_pair(data, sizes) if data.pair else _of_fields(data, sizes))
        if (test.pool & test.long).any() and (test.pool & ~test.long).any()
    ]
    found = []
    for field, error, errors, pool, long in tests:
        contrast = Contrast(errors, pool, data.gold, data.groups)
        log_p = min(contrast.log_p(long), contrast.log_p(~long))
        on_long, on_short = (
            (int((errors & pool & half).sum()), int((pool & half).sum())) for half in (long, ~long)
        )
        biased = log_p < math.log(LEVEL / 2 / len(tests))
        found.append(
            LengthEffect(field=field, error=error, long=on_long, short=on_short, biased=biased)
        )
    return found


def _of_pair(data: Data, sizes: dict[str, Ints]) -> Iterator[_Comparison]:
    (first, one), (second, other) = data.pair.items()
    pool = data.answered & np.isin(data.gold, [first, second]) & (sizes[one] != sizes[other])
    errors = data.wrong & np.isin(data.verdict, [first, second])
    worse_is_longer = (sizes[one] < sizes[other]) == (data.gold == first)
    yield _Comparison("the worse of the pair", "picks it", errors, pool, worse_is_longer)


def _of_fields(data: Data, sizes: dict[str, Ints]) -> Iterator[_Comparison]:
    """Errors up and down the scale are counted apart: a pull one way cancels out in their sum."""
    kinds = [("is wrong", data.wrong, data.answered)]
    if data.ordered or data.k == 2:
        up, down = "scores too high", "scores too low"
        if data.k == 2:
            up, down = (f"wrongly says {data.name(label)}" for label in (1, 0))
        kinds = [
            (up, data.verdict > data.gold, data.answered & (data.gold < data.k - 1)),
            (down, data.verdict < data.gold, data.answered & (data.gold > 0)),
        ]
    for field, size in sizes.items():
        medians = np.zeros(data.k)
        for gold in np.unique(data.gold):
            medians[gold] = np.median(size[data.gold == gold])
        long = size > medians[data.gold]
        # Where over half share the greatest length, they are the long ones.
        long = long if long.any() else size >= medians[data.gold]
        yield from (_Comparison(field, *kind, long) for kind in kinds)
