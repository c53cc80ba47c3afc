"""Pick items from a pool in one pass: the ones whose salted ids hash lowest in each stratum."""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from kappaloop.errors import InputError, Refused
from kappaloop.files.cells import spell
from kappaloop.files.numbers import numeric
from kappaloop.labelling.allocation import Stratum, allocate
from kappaloop.loop.model import fingerprint
from kappaloop.loop.rows import UNANSWERED
from kappaloop.loop.wording import count, listing
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item
from kappaloop.workspace.pool import Judged, Pool

MAX_STRATA = 1_000
_SPARE = 50
"""Further candidates, to stand in for those that turn out to copy one in another stratum."""


class Pick(NamedTuple):
    rank: bytes
    digest: str
    keys: tuple[str, ...]
    stratum: Stratum
    verdict: str | None
    item: Item


def content_keys(dimensions: Sequence[Dimension], item: Item) -> tuple[str, ...]:
    """What each dimension's judge would see of the item, which is all of it if none is named."""
    keys = []
    for dimension in dimensions:
        with suppress(InputError):  # The item is then no part of that dimension.
            keys += dimension.copy_keys(item)
    return tuple(filter(None, keys)) or (fingerprint(item.fields or item.id),)


@dataclass
class _Lowest:
    """The `room` lowest picks, with one for each content, whatever order they come in."""

    room: int
    picks: dict[tuple[str, ...], Pick] = field(default_factory=dict)
    cut: bytes = b"\xff" * 9

    def offer(self, pick: Pick) -> None:
        if pick[:2] <= self.picks.get(pick.keys, pick)[:2]:
            self.picks[pick.keys] = pick
        if len(self.picks) >= 2 * self.room:
            kept = self.kept()
            self.picks, self.cut = {pick.keys: pick for pick in kept}, kept[-1].rank

    def kept(self) -> list[Pick]:
        return sorted(self.picks.values(), key=lambda pick: pick[:2])[: self.room]


@dataclass
class Drawing:
    """`dimensions` are those drawn for, and the first is the one that the verdicts are of."""

    pool: Pool
    dimensions: Sequence[Dimension]
    everyone: Sequence[Dimension]
    used: set[str]
    salt: str
    size: int
    flagged: str | None
    share: float | None
    slices: Sequence[str]
    cuts: Sequence[float] = ()

    rows: int = 0
    sizes: dict[Stratum, float] = field(default_factory=dict)
    """Of the whole pool: leaving used items out would shrink what was oversampled before."""
    mix: dict[str, float] = field(default_factory=dict)
    met: dict[str, str | None] = field(default_factory=dict)
    """The used ids that the pool holds, with their verdicts."""

    def draw(self, read: Callable[[], Judged]) -> list[Pick]:
        """The picks, in an order that says nothing of their strata."""
        room: dict[Stratum, int] = {}
        if self.slices:
            # Counting first spares each of many slices the room for a whole draw.
            self._scan(read(), None)
            whole = {stratum: int(n) for stratum, n in self.sizes.items()}
            room = {s: 2 * n for s, n in self._allocate(whole).items()}
        candidates = self._distinct(self._scan(read(), room))
        free = Counter(pick.stratum for pick in candidates)
        if len(candidates) < self.size:
            raise Refused(
                f"{self.pool.path} has {count(len(candidates), 'unused item')}, copies counted "
                f"once, and the draw needs {self.size:,}. Lower --size, or use a larger pool."
            )
        quota, picks = self._allocate(free), []
        for pick in candidates:
            quota[pick.stratum] -= 1
            if quota[pick.stratum] >= 0:
                picks.append(pick)
        return sorted(picks, key=lambda pick: fingerprint([self.salt, pick.item.id]))

    def label_of(self, raw: str | None) -> str | None:
        """The label that a verdict names or, if it is a score, falls under."""
        lead = self.dimensions[0]
        if self.cuts and (score := numeric(raw)) is not None:
            return lead.config.labels[bisect_right(self.cuts, score)]
        return lead.scale.match(raw)

    def _allocate(self, free: Mapping[Stratum, int]) -> dict[Stratum, int]:
        if len(free) > self.size:
            raise Refused(
                f"the pool falls into {len(free):,} parts by slice and verdict, and each needs an "
                f"item. Raise --size to {len(free):,} or more, or draw without --cover."
            )
        return allocate(self.sizes, free, self.size, self.share)

    def _scan(self, judged: Judged, room: Mapping[Stratum, int] | None) -> list[Pick]:
        """Count the pool and, unless `room` is None, keep each stratum's candidates."""
        match, used, needs_verdict = self.label_of, self.used, self.pool.judged
        inputs = {name for dimension in self.dimensions for name in dimension.inputs}
        flagged = () if self.flagged is None else (self.flagged, UNANSWERED)
        salted = hashlib.blake2b(self.salt.encode(), digest_size=8)
        sizes: Counter[Stratum] = Counter()
        mix: dict[str, float] = defaultdict(float)
        lowest: dict[Stratum, _Lowest] = {}
        plain = {flag: Stratum(flag) for flag in (False, True)}
        rows, strays, stray = 0, 0, ""
        for item, raw in judged:
            rows += 1
            verdict = None if raw is None else match(raw) or UNANSWERED
            if known := f"id:{item.id}" in used:
                self.met[item.id] = verdict
            elif not inputs <= item.fields.keys():
                self._require_inputs(item)
            if verdict is not None:
                mix[verdict] += item.weight
                if raw and not verdict:
                    strays, stray = strays + 1, raw
            elif needs_verdict:
                # `judge` leaves the holdout out, so an item in use may lack a verdict.
                if not known and used.isdisjoint(content_keys(self.everyone, item)):
                    raise self.pool.no_verdict(item)
                if flagged:
                    continue
            stratum = plain[verdict in flagged]
            if self.slices:
                stratum = self._sliced(stratum, item, len(sizes))
            sizes[stratum] += 1
            if known or room is None:
                continue
            if stratum not in lowest:
                lowest[stratum] = _Lowest(room.get(stratum, self.size) + _SPARE)
            hasher = salted.copy()
            hasher.update(item.id.encode())
            if (rank := hasher.digest()) <= lowest[stratum].cut:
                keys = content_keys(self.everyone, item)
                if used.isdisjoint(keys):
                    digest = fingerprint([item.fields, item.split, item.weight, raw])
                    lowest[stratum].offer(Pick(rank, digest, keys, stratum, raw, item))
        self._finish(rows, sizes, mix, strays, stray)
        return sorted((p for each in lowest.values() for p in each.kept()), key=lambda p: p[:2])

    def _finish(
        self, rows: int, sizes: Counter[Stratum], mix: dict[str, float], strays: int, stray: str
    ) -> None:
        if not rows:
            raise InputError.at(self.pool.path, None, "holds no item. Name a file of items.")
        if 2 * strays > rows:
            problem = (
                f"{strays:,} of {rows:,} verdicts, such as {stray[:40]!r}, are not on the scale "
                f"{self.dimensions[0].config.labels}. This is the wrong column or the wrong scale."
            )
            raise InputError.at(self.pool.verdicts or self.pool.path, None, problem)
        for place, name in enumerate(self.slices):
            if sizes and not any(stratum.slices[place] for stratum in sizes):
                problem = f"no item has the field {name!r}. Add it, or draw without --cover."
                raise InputError.at(self.pool.path, None, problem)
        self.rows, self.mix, self.sizes = rows, dict(mix), dict(sizes)
        # Used items with no verdict are taken to be flagged as often as those with one.
        seen = Counter(v in (self.flagged, UNANSWERED) for v in self.met.values() if v is not None)
        for flag, part in seen.items() if (unknown := rows - sizes.total()) else ():
            own = {stratum: n for stratum, n in sizes.items() if stratum.flagged == flag}
            growth = 1 + unknown * part / seen.total() / sum(own.values())
            self.sizes |= {stratum: n * growth for stratum, n in own.items()}

    def _sliced(self, stratum: Stratum, item: Item, strata: int) -> Stratum:
        if strata > MAX_STRATA:
            problem = (
                f"the slices ({listing(self.slices)}) take over {MAX_STRATA:,} combinations of "
                "values, which is the limit. Slice by coarser fields, or draw without --cover."
            )
            raise InputError.at(self.pool.path, None, problem)
        return Stratum(stratum.flagged, tuple(spell(item.fields.get(n)) for n in self.slices))

    def _require_inputs(self, item: Item) -> None:
        for dimension in self.dimensions:
            dimension.shown(item)

    def _distinct(self, candidates: Sequence[Pick]) -> list[Pick]:
        seen: set[str] = set()
        first: dict[str, Pick] = {}
        kept = []
        for pick in candidates:
            if (other := first.setdefault(pick.item.id, pick)).digest != pick.digest:
                problem = f"line {other.item.line} has the same id and other content. Rename one."
                raise pick.item.error(problem)
            if seen.isdisjoint(pick.keys):
                self._require_inputs(pick.item)
                seen.update(pick.keys)
                kept.append(pick)
        return kept
