"""The scale of a file whose labels were not declared."""

from collections import Counter
from decimal import Decimal
from itertools import pairwise

from kappaloop.errors import InputError
from kappaloop.exchange.formats.spellings import OPPOSITES, map_flags
from kappaloop.files.cells import bare
from kappaloop.files.tables import listed
from kappaloop.workspace.scale import MAX_LABELS, Scale, label_key, loose_key

_EMPTY = ("na", "n/a", "nan", "null", "none", "-", "?")


def infer_scale(rated: set[str], judged: Counter[str], ordered: bool) -> Scale:
    """The labels that raters used. A judge's own words are no labels: `error` must not be one.

    `ordered` says that distances count, as they do under weights.
    """
    labels = {loose_key(label): label for label in sorted(rated, key=_cleanest_last)}
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"the raters gave {len(labels):,} different labels, and the limit is {MAX_LABELS}. "
            "If this is the wrong column, name the right one with --gold."
        )
    if any(label[0] + label[-1] in ("[]", "{}") for label in rated):
        raise InputError(
            "some labels are lists or objects. If a list holds several raters' labels, name its "
            "column with --rater. Otherwise give each label its own row or column, or declare the "
            "labels with --labels."
        )
    others = {label: n for label, n in judged.items() if label and loose_key(label) not in labels}
    numbers = {key for key in labels if isinstance(key, Decimal)}
    if len(numbers) == len(labels):
        if len(labels) == 1 or sum(others.values()) * 2 <= judged.total():
            numbers = _extended(numbers, others)
        names = [f"{n.normalize() + 0:f}" for n in _levels(sorted(numbers), ordered)]
    else:
        names = sorted(labels.values(), key=str.casefold)
        if ordered:
            raise InputError(
                f"weights need the labels' order, and {listed(names)} have none of their own. "
                "Give it with --labels, lowest first."
            )
    if len(names) == 1:
        names = sorted([*names, _other(names[0], others)], key=str.casefold)
    return Scale(names)


def _cleanest_last(label: str) -> tuple[bool, str]:
    """Which of a label's spellings is kept does not depend on the order of the rows."""
    return label == bare(label), label


def _doubtful(labels: list[str]) -> list[str]:
    """Inferred labels that may be no labels: marks for an empty cell, or words among numbers."""
    labels = [label for label in labels if label not in (f"not {other}" for other in labels)]
    words = [label for label in labels if not isinstance(label_key(label), Decimal)]
    if len(words) < len(labels):
        return words
    return [word for word in words if word.casefold() in _EMPTY or word.startswith("#")]


def doubt(labels: list[str]) -> list[str]:
    """A caution, if one is due."""
    for pair in OPPOSITES:
        own = [label for label in labels if label.casefold() in pair]
        if len(own) == 2 and (mapped := map_flags([x for x in labels if x not in own], own)):
            return [f"The labels are {listed(labels)}. If some mean the same, add {mapped}."]
    odd = _doubtful(labels)
    text = (
        f"These count as labels: {listed(odd)}. If they mean not rated, empty their cells. If "
        "they are labels, say so with --labels."
    )
    return [text] if odd else []


def _extended(numbers: set[Decimal], judged: dict[str, int]) -> set[Decimal]:
    """Add the judge's whole numbers that lie among the raters' or adjoin them, but not a 99."""
    whole = {n for n in map(loose_key, judged) if isinstance(n, Decimal) and _is_whole(n)}
    low, high = min(numbers), max(numbers)
    while low - 1 in whole:
        low -= 1
    while high + 1 in whole:
        high += 1
    extended = numbers | {n for n in whole if low <= n <= high}
    return extended if len(extended) <= MAX_LABELS else numbers


def _is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def _levels(numbers: list[Decimal], ordered: bool) -> list[Decimal]:
    """Under weights, a level that nobody used still lies between its neighbours."""
    if not ordered or len({high - low for low, high in pairwise(numbers)}) < 2:
        return numbers
    if all(map(_is_whole, numbers)) and numbers[-1] - numbers[0] < MAX_LABELS:
        return [Decimal(n) for n in range(int(numbers[0]), int(numbers[-1]) + 1)]
    raise InputError(
        "weights need every level of the scale, and the labels are unevenly spaced. "
        "Give them all with --labels, lowest first."
    )


def _other(label: str, others: dict[str, int]) -> str:
    """A second label for gold that has one, so that a report can say which needs items."""
    for pair in OPPOSITES[:4]:
        if label.casefold() in pair:
            return min(set(pair) - {label.casefold()})
    return max(sorted(others), key=others.__getitem__, default=f"not {label}")
