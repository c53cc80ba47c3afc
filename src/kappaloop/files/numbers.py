"""A score or a confidence, as a spreadsheet or a program writes it."""

import math
import re

from kappaloop.files.cells import fold, spell

# 1,000 could be either, so a comma is a decimal mark only where it cannot group thousands.
_DECIMAL_COMMA = re.compile(r"[+-]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,}))(?:[eE][+-]?\d+)?")


def numeric(value: object) -> float | None:
    """The finite number that the value spells, if it does."""
    text = fold(spell(value)).replace("−", "-")
    try:
        found = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return None
    return found if math.isfinite(found) and "_" not in text else None
