"""Keep the holdout out of what people typed, such as a note that names or quotes an item."""

import re
from collections.abc import Iterable
from contextlib import suppress

from kappaloop.errors import InputError
from kappaloop.loop.quotes import quotes
from kappaloop.loop.rows import CALIBRATION, HOLDOUT
from kappaloop.session.dimension_view import DimensionView

HIDDEN_ID = "[held out]"
HIDDEN_TEXT = "[withheld, since it quotes a holdout item]"


def screen(view: DimensionView, texts: Iterable[str]) -> dict[str, str]:
    """What to show in place of each text that names or quotes a holdout item."""
    distinct, side = set(texts), view.sides.side
    if not distinct:
        return {}
    together = "\n".join(distinct)
    ids = [i for i in side if side[i] == HOLDOUT and _distinctive(i) and i in together]
    named = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    fields = _fields(view)
    # One pass over all the items finds the few that each text must then be held against.
    suspects = {i: fields[i] for holders in quotes(together, fields).values() for i in holders}
    replaced = {}
    for text in distinct:
        quoted = [{side.get(i) for i in holders} for holders in quotes(text, suspects).values()]
        if any(HOLDOUT in sides and CALIBRATION not in sides for sides in quoted):
            replaced[text] = HIDDEN_TEXT
        elif ids and (shown := re.sub(rf"(?<!\w)(?:{named})(?!\w)", HIDDEN_ID, text)) != text:
            replaced[text] = shown
    return replaced


def _distinctive(id_: str) -> bool:
    """An id such as 12, 2026 or "rubric" is in a sentence by chance."""
    return len(id_) > (4 if id_.isdigit() else 3) and not id_.isalpha()


def _fields(view: DimensionView) -> dict[str, list[str]]:
    with suppress(InputError):  # Without the items, only their ids are known.
        inputs = view.dimension.inputs
        return {
            id_: [
                text for n in inputs or item.fields if isinstance(text := item.fields.get(n), str)
            ]
            for id_, item in view.items().items()
        }
    return {}
