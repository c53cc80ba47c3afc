"""Which side of the workspace each item is on.

An item only ever moves one way, from holdout to calibration: what was open to view cannot become
unseen. So the sides that each dimension's trail recorded can be merged in any order.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import (
    CALIBRATION,
    HOLDOUT,
    RESERVED,
    WITHHELD,
    Row,
    group_numbers,
    keys_of,
    link,
)


@dataclass
class Sides:
    epoch: int = 0
    """Rises when a split that nothing was measured on is drawn again."""
    share: float | None = None
    side: dict[str, str] = field(default_factory=dict)
    keys: dict[str, list[str]] = field(default_factory=dict)
    """Every group key that an id has had, so that a renamed or edited item keeps its side."""

    def put(self, id_: str, side: str, keys: Iterable[str] = ()) -> None:
        if self.side.get(id_) != CALIBRATION:
            self.side[id_] = side
        own = {key for key in keys if not key.startswith("id:")}
        self.keys[id_] = sorted(own.union(self.keys.get(id_, ())))

    def keys_on(self, side: str) -> set[str]:
        return {
            key
            for id_, own in self.side.items()
            if own == side
            for key in (f"id:{id_}", *self.keys[id_])
        }


def merge(recorded: Sequence[Sides]) -> Sides:
    merged = Sides(epoch=max((sides.epoch for sides in recorded), default=0))
    for sides in recorded:
        if sides.epoch == merged.epoch:
            merged.share = sides.share
            for id_, side in sides.side.items():
                merged.put(id_, side, sides.keys[id_])
    return merged


class Straddle(Exception):
    """Two items of one group declare different sides."""


def assign(
    sides: Sides, rows: Sequence[Row], others: Sequence[Sequence[Row]], share: float
) -> None:
    """Give a side to each of `rows` that has none. `others` are the other dimensions' rows.

    New groups are dealt in an order that their content fixes, by gold label, so that each label
    gets `share` of its groups held out, to within one. Within a label they go by total weight, so
    that its few big groups or heavy items cannot all land on one side.
    """
    keys: dict[str, set[str]] = defaultdict(set, {i: set(own) for i, own in sides.keys.items()})
    for row in (row for each in (rows, *others) for row in each):
        keys[row.id].update(row.keys)
    ids = sorted(keys)
    number = dict(zip(ids, link([[f"id:{id_}", *keys[id_]] for id_ in ids]), strict=True))
    taken: dict[int, set[str]] = defaultdict(set)
    for id_, side in sides.side.items():
        taken[number[id_]].add(side)
    new: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        if row.id not in sides.side:
            new[number[row.id]].append(row)

    chosen: dict[int, str] = {}
    for group, members in new.items():
        declared = {row.declared: row.id for row in members if row.declared}
        if taken[group]:
            chosen[group] = HOLDOUT if HOLDOUT in taken[group] else CALIBRATION
        elif len(declared) > 1:
            raise Straddle(*declared.values())
        elif declared:
            chosen[group] = str(next(iter(declared)))
    free = {group: members for group, members in new.items() if group not in chosen}
    chosen |= _deal(free, rows, others, share)
    for group, members in new.items():
        for row in members:
            sides.put(row.id, chosen[group], keys[row.id])


def _deal(
    groups: Mapping[int, list[Row]],
    rows: Sequence[Row],
    others: Sequence[Sequence[Row]],
    share: float,
) -> dict[int, str]:
    frequency = Counter(str(row.gold) for row in rows)
    elsewhere = [{row.id: row.gold or "" for row in each} for each in others]

    def order(group: int) -> tuple[object, ...]:
        members = sorted(groups[group], key=lambda row: (row.content, row.id))
        rarest = min((frequency[str(row.gold)], str(row.gold)) for row in members)
        first = members[0]
        seed = fingerprint([first.content or first.id, first.group])
        band = round(math.log2(math.fsum(row.weight for row in members)))
        return rarest, band, [gold.get(first.id, "") for gold in elsewhere], seed

    ordered = sorted((order(group), group) for group in groups)
    start = int(fingerprint([key[-1] for key, _ in ordered])[:8], 16) / 16**8
    return {
        group: HOLDOUT if int(start + (i + 1) * share) > int(start + i * share) else CALIBRATION
        for i, (_, group) in enumerate(ordered)
    }


def refresh(sides: Sides, rows: Iterable[Row]) -> None:
    """Remember the keys that split items have now, and honour a move to calibration."""
    for row in rows:
        if row.id in sides.side and not row.sample:
            side = CALIBRATION if row.declared == CALIBRATION else sides.side[row.id]
            if side != sides.side[row.id] or not {*row.keys[1:]} <= {*sides.keys[row.id]}:
                sides.put(row.id, side, row.keys)


def held_out(sides: Sides, rows: Iterable[Row], retired: set[str]) -> list[Row]:
    """The rows on the workspace's holdout side that this dimension has not used up.

    A held-out item under a new id is among them before it is dealt again.
    """
    held = sides.keys_on(HOLDOUT)

    def is_held(row: Row) -> bool:
        if row.id in sides.side or row.sample:
            return sides.side.get(row.id) == HOLDOUT
        return not held.isdisjoint(row.copy_keys)

    return [row for row in rows if is_held(row) and retired.isdisjoint(row.keys)]


def place(
    sides: Sides, rows: Sequence[Row], retired: set[str], spent: set[str] | None
) -> list[Row]:
    """One dimension's view of the sides.

    `retired` has the keys of its earlier holdouts, and `spent` those of one that awaits renewal.
    """
    numbers = group_numbers(rows)
    seen = sides.keys_on(CALIBRATION) | retired | keys_of(row for row in rows if row.sample)
    tainted = {n for n, row in zip(numbers, rows, strict=True) if not seen.isdisjoint(row.keys)}
    used = {
        n for n, row in zip(numbers, rows, strict=True) if not (spent or seen).isdisjoint(row.keys)
    }

    def side(row: Row, number: int) -> str:
        own = CALIBRATION if row.sample else sides.side.get(row.id, "")
        if own != HOLDOUT:
            return own
        if number in tainted:
            return WITHHELD
        return HOLDOUT if spent is None or number in used else RESERVED

    return [row._replace(side=side(row, n)) for row, n in zip(rows, numbers, strict=True)]


def release(sides: Sides, retired: set[str], in_use: set[str]) -> None:
    """Move a retired holdout to calibration, except the groups that another dimension uses."""
    for id_, side in list(sides.side.items()):
        keys = [f"id:{id_}", *sides.keys[id_]]
        if side == HOLDOUT and not retired.isdisjoint(keys) and in_use.isdisjoint(keys):
            sides.put(id_, CALIBRATION)
