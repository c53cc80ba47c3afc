"""Verdicts that follow the length of an input, or of the longer half of a pair."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kappaloop.diagnosis.clusters.model import ALPHA, Data, Finding, Lead, Search, fraction
from kappaloop.stats.enrichment import Contrast, Ints, Mask

_FIX = "Say in the role that length is no evidence either way, and name what does count."


@dataclass(frozen=True)
class _Pull:
    """One way for length to mislead: among `pool`, `errors` are likelier on `tempting` items."""

    errors: Mask
    pool: Mask
    tempting: Mask
    slight: bool = False  # the long items are under twice as long as the rest


_Idea = tuple[list[_Pull], Finding]


def searches(data: Data) -> list[Search]:
    sizes = {field: np.array([len(t) for t in data.texts(field)]) for field in data.fields}
    ideas = [idea for field in data.fields for idea in _long(data, field, sizes[field])]
    if data.pair:
        # This is the likeliest length bias of a pair, so it gets most of the family's level.
        pair = list(_longer_of_pair(data, sizes))
        return [partial(_search, data, pair, 0.8), partial(_search, data, ideas, 0.2)]
    if data.ordered or data.k == 2:
        ideas += [idea for field in data.fields for idea in _scored(data, field, sizes[field])]
    return [partial(_search, data, ideas, 1.0)]


def _search(data: Data, ideas: Sequence[_Idea], share: float, live: Mask) -> list[Lead]:
    leads = []
    for pulls, finding in ideas:
        contrast = Contrast(
            np.concatenate([pull.errors for pull in pulls]),
            np.concatenate([pull.pool & live for pull in pulls]),
            np.concatenate([data.gold + data.k * side for side in range(len(pulls))]),
            np.tile(data.groups, len(pulls)),
        )
        log_p = contrast.log_p(np.concatenate([pull.tempting for pull in pulls]))
        margin = math.log(ALPHA["length"] * share / len(ideas)) - log_p
        if margin > 0:
            scope = np.logical_or.reduce([pull.pool & pull.tempting for pull in pulls])
            if pulls[0].slight:  # one added phrase may be all that sets them apart: try that first
                margin = min(margin, 0.01)
            leads.append(Lead(margin, scope, ("length", None), partial(_as, finding)))
    return leads


def _as(finding: Finding, _: Sequence[Lead]) -> Finding:
    return finding


def _idea(title: str, pulls: list[_Pull], evidence: str) -> _Idea:
    members = np.logical_or.reduce([pull.errors & pull.pool & pull.tempting for pull in pulls])
    return pulls, Finding(title, "role", members, evidence, _FIX)


def _versus(pull: _Pull, items: str) -> str:
    inside, outside = pull.pool & pull.tempting, pull.pool & ~pull.tempting
    return (
        f"{fraction(pull.errors, inside)} {items}, against {fraction(pull.errors, outside)} others"
    )


def _slight(size: Ints, cut: int) -> bool:
    return bool(size.max() <= cut or size[size > cut].mean() < 2 * size[size <= cut].mean())


def _long(data: Data, field: str, size: Ints) -> Iterator[_Idea]:
    cut = int(np.quantile(size, 0.75))
    pull = _Pull(data.wrong, data.answered, size > cut, _slight(size, cut))
    counts = _versus(pull, f"items with {field} over {cut:,} characters")
    pulls, finding = _idea(
        f"Wrong when {field} is long", [pull], f"The judge is wrong on {counts}."
    )
    fix = f"Tell the judge in the role to read all of {field} and not to judge it by its length."
    yield pulls, replace(finding, fix=fix)


def _scored(data: Data, field: str, size: Ints) -> Iterator[_Idea]:
    """Long items pull the verdict one way along the scale, and short ones the other."""
    top = data.k - 1
    up = (data.verdict > data.gold, data.answered & (data.gold < top))
    down = (data.verdict < data.gold, data.answered & (data.gold > 0))
    for tail in (0.5, 0.25):
        low, high = (int(cut) for cut in np.quantile(size, [tail, 1 - tail]))
        for rising in (True, False):
            long = _Pull(*(up if rising else down), size > high, _slight(size, high))
            short = _Pull(*(down if rising else up), size <= low)
            if data.k == 2:
                one, other = (f"wrongly says {data.name(int(v))}" for v in (rising, not rising))
                title = f"Leans to {data.name(int(rising))} when {field} is long"
            else:
                one, other = (f"scores too {'high' if v else 'low'}" for v in (rising, not rising))
                title = f"Scores a longer {field} {'higher' if rising else 'lower'}"
            above = _versus(long, f"items with {field} over {high:,} characters")
            below = _versus(short, f"items up to {low:,} characters")
            yield _idea(
                title, [long, short], f"The judge {one} on {above}, and {other} on {below}."
            )


def _longer_of_pair(data: Data, sizes: dict[str, Ints]) -> Iterator[_Idea]:
    (first, one), (second, other) = data.pair.items()
    pool = data.answered & np.isin(data.gold, [first, second]) & (sizes[one] != sizes[other])
    errors = data.wrong & np.isin(data.verdict, [first, second])
    gold_is_shorter = (sizes[one] < sizes[other]) == (data.gold == first)
    for liked, right, tempting in (
        ("longer", "shorter", gold_is_shorter),
        ("shorter", "longer", ~gold_is_shorter),
    ):
        yield _idea(
            f"Prefers the {liked} of the pair",
            [_Pull(errors, pool, tempting)],
            f"The judge is wrong on {fraction(errors, pool & tempting)} pairs where the {right} "
            f"one is right, against {fraction(errors, pool & ~tempting)} where the {liked} one is.",
        )
