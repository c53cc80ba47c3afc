"""Columns of text as arrays of codes, with no object made for each row."""

import sys
from collections.abc import Mapping
from itertools import chain, count, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kappaloop.errors import InputError
from kappaloop.exchange.formats.model import Column, Run

Ints = NDArray[np.int64]


def coded(column: Column, codes: Mapping[str, int], size: int) -> Ints:
    if isinstance(column, str):
        return np.full(size, codes[column])
    return np.fromiter(map(codes.get, column, repeat(-1)), np.int64, size)


def end_to_end(parts: list[Ints]) -> Ints:
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else np.zeros(0, np.int64)


class IdIndex:
    """Numbers the items. The columns of a wide table share one list of ids, coded once.

    A dict of a million ids is slow, as each look-up misses the processor's cache. Sorting their
    hashes is several times faster. Items are always told apart exactly. An id from another file
    has under one chance in 10¹³ of being taken for one of a million that it is not.
    """

    def __init__(self, columns: list[list[str]]) -> None:
        lists = list({id(column): column for column in columns}.values())
        self.ids = lists[0]
        self._order, self._hashes = _sorted_hashes(self.ids)
        if len(lists) > 1 or not np.diff(self._hashes).all():
            self.ids = list(dict.fromkeys(chain(*lists)))
            self._order, self._hashes = _sorted_hashes(self.ids)
        # Each list is held beside its codes, so that its id() cannot be used again.
        self._known = {id(self.ids): (self.ids, np.arange(len(self.ids)))}

    def of(self, runs: list[Run]) -> Ints:
        """-1 for an id that has no label."""
        for run in runs:
            if id(run.ids) not in self._known:
                self._known[id(run.ids)] = run.ids, self._find(run.ids)
        return end_to_end([self._known[id(run.ids)][1] for run in runs])

    def _find(self, ids: list[str]) -> Ints:
        if ids == self.ids:
            return np.arange(len(ids))
        if sys.hash_info.width < 64 or not np.diff(self._hashes).all():
            return coded(ids, dict(zip(self.ids, count())), len(ids))
        order, hashes = _sorted_hashes(ids)
        places = np.searchsorted(self._hashes, hashes).clip(max=len(self.ids) - 1)
        codes = np.empty(len(ids), np.int64)
        codes[order] = np.where(self._hashes[places] == hashes, self._order[places], -1)
        return codes


def _sorted_hashes(ids: list[str]) -> tuple[Ints, Ints]:
    hashes = np.fromiter(map(hash, ids), np.int64, len(ids))
    order = np.argsort(hashes)
    return order, hashes[order]


def row_at(runs: list[Run], position: int) -> tuple[Run, int]:
    """The run and row at a position in the runs laid end to end."""
    for run in runs:
        if position < len(run.ids):
            break
        position -= len(run.ids)
    return run, int(position)


def once(
    runs: list[Run], keys: Ints, values: NDArray[np.generic], who: str, apart: Mapping[Path, str]
) -> Ints | slice:
    """The rows to keep, one for each key. Rows with equal keys must have equal values.

    `apart` says, for each file, what to do if two rows are for different items.
    """
    if not (np.diff(np.sort(keys)) == 0).any():
        return slice(None)
    order = np.argsort(keys, kind="stable")
    again = keys[order][1:] == keys[order][:-1]
    clashes = np.flatnonzero(again & (values[order][1:] != values[order][:-1]))
    if len(clashes):
        (run, row), (later, at) = (row_at(runs, order[clashes[0] + i]) for i in (0, 1))
        first, second = repr(run.labels[row][:60]), repr(later.labels[at][:60])
        if (run.path, run.lines[row]) == (later.path, later.lines[at]):
            problem = f"{who} the item {run.ids[row][:80]!r} both {first} and {second}."
        else:
            where = "" if run.path == later.path else f" of {run.path}"
            problem = f"{who} this id {second} here, and {first} on line {run.lines[row]}{where}."
        advice = f"If one is out of date, delete it. {apart.get(later.path, '')}".strip()
        raise InputError.at(later.path, later.lines[at], f"{problem} {advice}")
    return np.sort(order[np.append(True, ~again)])
