"""An input that gives gold away, as a rater's comment or an earlier judge's answer does.

The judge would agree by reading it, and production items will not have it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from kappaloop.loop.rows import CALIBRATION, Row, on
from kappaloop.session.dimension_view import DimensionView

_ITEMS = 400
_FEWEST = 10
"""Items with a label, and without it, below which a word could match it by chance."""
_MATCH = 0.97
_ENDS = 1000
_WORD = re.compile(r"\w+")


def giveaway_notes(view: DimensionView, rows: Sequence[Row]) -> list[str]:
    """Only calibration items are read. A sole input is expected to decide the label."""
    items = view.items()
    own = [row for row in on(CALIBRATION, rows) if items[row.id].fields]
    own = own[:: len(own) // _ITEMS + 1]
    shown = [view.dimension.shown(items[row.id]) for row in own]
    names = dict.fromkeys(name for fields in shown for name in fields)
    notes = []
    for name in names if len(names) > 1 else ():
        phrases = [_phrases(fields.get(name)) for fields in shown]
        if found := _telling(phrases, [row.gold for row in own]):
            notes.append(
                f"The input {name!r} alone gives gold away: nearly all items labelled "
                f"{found[1]!r} have {found[0][:40]!r} in it, and almost no others. If it is a "
                "rater's comment or an earlier verdict, take it out of `inputs` and the prompt."
            )
    return notes


def _phrases(value: object) -> set[str]:
    """The words and pairs of words near either end of a text."""
    text = value if isinstance(value, str) else ""
    words = _WORD.findall(f"{text[:_ENDS]} {text[_ENDS:][-_ENDS:]}".casefold())
    return {*words, *map(" ".join, pairwise(words))}


def _telling(phrases: list[set[str]], gold: list[str | None]) -> tuple[str, str] | None:
    """A phrase that marks one label: its F1 score, as a test for that label, is near 1."""
    everywhere = Counter(phrase for own in phrases for phrase in own)
    for label, size in sorted(Counter(filter(None, gold)).items()):
        if min(size, len(gold) - size) < _FEWEST:
            continue
        inside = Counter(
            p for own, its in zip(phrases, gold, strict=True) if its == label for p in own
        )
        marks = [p for p, n in inside.items() if 2 * n >= _MATCH * (size + everywhere[p])]
        if marks:
            return min(marks, key=lambda phrase: (len(phrase), phrase)), label
    return None
