"""A column of verdicts that are scores: how it is recognised, read and set beside the labels."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from kappaloop.errors import InputError
from kappaloop.exchange.formats.model import Range
from kappaloop.files.numbers import numeric
from kappaloop.workspace.scale import Scale

_USUAL = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100), (-1, 1))


def parse_range(given: str | Sequence[object] | None) -> Range | None:
    if given is None:
        return None
    ends = [numeric(end) for end in (given.split(",") if isinstance(given, str) else given)]
    if len(ends) != 2 or ends[0] is None or ends[1] is None or not -1e15 < ends[0] < ends[1] < 1e15:
        raise InputError("--score needs the lowest score and then the highest, as in --score 0,1.")
    return ends[0], ends[1]


def in_range(text: str, score: Range) -> float | None:
    number = numeric(text)
    return number if number is not None and score[0] <= number <= score[1] else None


def offer(verdicts: Iterable[str]) -> str:
    """The flag that would read these verdicts, if they look like scores."""
    texts = set(filter(None, verdicts))
    numbers = [number for text in texts if (number := numeric(text)) is not None]
    if len(numbers) < 3 or 2 * len(numbers) < len(texts):
        return ""
    low, high = min(numbers), max(numbers)
    usual = (own for own in _USUAL if own[0] <= low and high <= own[1])
    low, high = next(usual, (math.floor(low), math.ceil(high)))
    return f"If they are scores, add --score{'=' if low < 0 else ' '}{low},{high}."


def by_score(scale: Scale, rated: Iterable[tuple[str, str]], scores: Mapping[str, str]) -> Scale:
    """Words have no order of their own, so they take that of their items' mean scores.

    `rated` has each rating's id and label, and `scores` each id's verdict.
    """
    if all(numeric(label) is not None for label in scale.labels):
        return scale
    found: dict[str | None, list[float]] = {label: [] for label in scale.labels}
    for id_, label in rated:
        if (score := numeric(scores.get(id_))) is not None:
            found.setdefault(scale.match(label), []).append(score)
    if not all(found[label] for label in scale.labels):
        return scale
    return Scale(sorted(scale.labels, key=lambda label: fmean(found[label])))


def order_note(labels: Sequence[str]) -> str:
    return f"A higher score is taken to mean {labels[-1]!r}. If not, give --labels, lowest first."
