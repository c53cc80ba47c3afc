"""Keep the holdout out of what people typed, such as a note that names or quotes an item."""

from collections.abc import Iterable
from contextlib import suppress

from kappaloop.errors import InputError
from kappaloop.loop.quotes import quotes
from kappaloop.loop.visibility import gives_away, id_hider
from kappaloop.session.dimension_view import DimensionView

HIDDEN_ID = "[held out]"
HIDDEN_TEXT = "[withheld, since it quotes a holdout item]"


def redactions(view: DimensionView, texts: Iterable[str]) -> dict[str, str]:
    """What to show in place of each text that names or quotes a holdout item."""
    if not (distinct := set(texts)):
        return {}
    hide, fields = id_hider(view.sides, HIDDEN_ID), dict[str, list[str]]()
    with suppress(InputError):  # Without the items, only their ids are known.
        fields = view.texts(view.dimension.inputs)
    # One pass over all the items finds the few that each text must then be held against.
    suspects = {i: fields[i] for ids in quotes("\n".join(distinct), fields).values() for i in ids}
    replaced = {}
    for text in distinct:
        if any(gives_away(view.sides, holders) for holders in quotes(text, suspects).values()):
            replaced[text] = HIDDEN_TEXT
        elif (shown := hide(text)) != text:
            replaced[text] = shown
    return replaced
