"""Who may see what. Whatever shows, names or quotes an item asks here first."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from kappaloop.loop.rows import (
    CALIBRATION,
    HOLDOUT,
    SAMPLE,
    Row,
)
from kappaloop.loop.sides import Sides

UNSPLIT = "unsplit"
_WORD = re.compile(r"\w+")


def visible(sides: Sides, rows: Iterable[Row]) -> list[Row]:
    """The rows that may be shown: calibration and sample items that copy no held-out one."""
    hidden = sides.keys_on(HOLDOUT)
    return [
        row
        for row in rows
        if sides.side.get(row.id, _undealt_side(row)) == CALIBRATION
        and hidden.isdisjoint(row.copy_keys)
    ]


def _undealt_side(row: Row) -> str:
    """A sample's item may be shown, unless a look has borrowed it as evidence."""
    return CALIBRATION if row.sample and row.side != HOLDOUT else ""


def is_held_out(sides: Sides, id_: str, declared: str | None = None) -> bool:
    """`declared` is the item's own `split` field, which counts until the item is dealt."""
    return sides.side.get(id_, declared) == HOLDOUT


def nameable(sides: Sides, ids: Iterable[str]) -> list[str]:
    """The ids that a message may hold."""
    return [id_ for id_ in ids if not is_held_out(sides, id_)]


def tunable(sides: Sides, rows: Iterable[Row]) -> list[Row]:
    """The visible rows that are kin to no item that any dimension holds out."""
    hidden = sides.keys_on(HOLDOUT)
    return [row for row in visible(sides, rows) if hidden.isdisjoint(sides.keys.get(row.id, ()))]


def unseen_keys(
    sides: Sides, gold: Iterable[tuple[str, str]], waiting: Iterable[Row] = ()
) -> dict[str, str]:
    """The keys of items that are evidence or may yet be, each with which.

    `gold` pairs ids with copy keys, and `waiting` has the samples that are yet to be measured.
    """
    unseen = dict.fromkeys(sides.keys_on(HOLDOUT), HOLDOUT)
    for id_, copy_key in gold:
        if (side := sides.side.get(id_, UNSPLIT)) != CALIBRATION:
            for key in filter(None, (f"id:{id_}", copy_key)):
                unseen.setdefault(key, side)
    for row in waiting:
        unseen |= dict.fromkeys({f"id:{row.id}", *row.copy_keys} - unseen.keys(), SAMPLE)
    return unseen


def bound_for_holdout(
    sides: Sides, declared: Mapping[str, str | None], rows: Sequence[Row], *, untuned: bool
) -> set[str]:
    """The ids of the holdout, and of the items that may join it when they are dealt.

    Before the first split there is no holdout, unless the judge is `untuned` and all gold is one.
    """
    ids = {id_ for id_ in {*sides.side, *declared} if is_held_out(sides, id_, declared.get(id_))}
    if sides.side or untuned:
        undealt = (row for row in rows if not row.sample and row.id not in sides.side)
        ids |= {row.id for row in undealt if row.declared != CALIBRATION}
    keys = sides.keys_on(HOLDOUT).union(*(row.keys for row in rows if row.id in ids))
    for row in rows:
        seen = row.sample or sides.side.get(row.id) == CALIBRATION
        if not keys.isdisjoint(row.copy_keys if seen else row.keys):
            ids.add(row.id)
    return ids


def gives_away(sides: Sides, holders: Iterable[str]) -> bool:
    """Whether quoting a passage that these items hold would show the holdout."""
    found = {sides.side.get(id_) for id_ in holders}
    return HOLDOUT in found and CALIBRATION not in found


def id_hider(sides: Sides, mark: str) -> Callable[[str], str]:
    """A function that puts `mark` in place of each held-out id in a text."""
    held = {id_ for id_ in sides.side if is_held_out(sides, id_) and _distinctive(id_)}
    # Most ids are one word, and are looked up. The few others are searched for, longest first.
    odd = sorted((id_ for id_ in held if not _WORD.fullmatch(id_)), key=len, reverse=True)

    def hide(text: str) -> str:
        for id_ in odd:
            if id_ in text:
                text = re.sub(rf"(?<!\w){re.escape(id_)}(?!\w)", lambda _: mark, text)
        return _WORD.sub(lambda word: mark if word[0] in held else word[0], text)

    return hide


def _distinctive(id_: str) -> bool:
    """An id such as 12, 0.5, 2026 or "rubric" is in a sentence by chance."""
    return len(id_) > 4 if id_.isdigit() else not (id_.isalpha() or id_.replace(".", "").isdigit())
