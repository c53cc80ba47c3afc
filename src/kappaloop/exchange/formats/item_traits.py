"""What a table says of its items beyond labels: weights, groups and copies."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from kappaloop.errors import InputError
from kappaloop.exchange.formats.coding import IdIndex, Ints, coded, once
from kappaloop.exchange.formats.model import Run
from kappaloop.files.cells import number


def item_traits(
    traits: dict[str, Run], index: IdIndex
) -> tuple[NDArray[np.float64] | None, Ints | None, Ints | None]:
    weight, group, content = (traits.get(name) for name in ("weight", "group", "content"))
    return (
        _weights(weight, index) if weight else None,
        _kinds(group, index) if group else None,
        _kinds(content, index) if content else None,
    )


def _weights(run: Run, index: IdIndex) -> NDArray[np.float64]:
    values = {text: _weight(text) for text in set(run.labels)}
    weights = np.fromiter(map(values.__getitem__, run.labels), np.float64, len(run.ids))
    item = index.of([run])
    given = (item >= 0) & np.fromiter(map(bool, run.labels), bool, len(item))
    if len(bad := np.flatnonzero(given & ~((weights >= 1e-9) & (weights <= 1e9)))):
        problem = f"weight is {run.labels[bad[0]][:40]!r}. Write a number above 0, such as 2.5."
        raise InputError.at(run.path, run.lines[bad[0]], problem)
    once([run], np.where(given, item, -1 - np.arange(len(item))), weights, "`weight` gives", {})
    result = np.ones(len(index.ids))
    result[item[given]] = weights[given]
    return result


def _weight(text: str) -> float:
    try:
        return float(number(text) or text)
    except ValueError:
        return np.nan


def _kinds(run: Run, index: IdIndex) -> Ints | None:
    """Equal codes for items with equal values. An item with none is of its own kind."""
    codes = dict(zip(sorted(set(run.labels) - {""}), count()))
    item, kind = index.of([run]), coded(run.labels, codes, len(run.ids))
    kinds = len(codes) + np.arange(len(index.ids))
    given = (item >= 0) & (kind >= 0)
    kinds[item[given]] = kind[given]
    return kinds if (np.diff(np.sort(kinds)) == 0).any() else None
