"""A cell or JSON value as text, as a number, and as a name."""

import json
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

# A comma is a decimal mark only before one or two digits: 1,000 could be either.
_NUMBER = re.compile(
    r"[+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30}|,[0-9]{1,2})?|\.[0-9]{1,30})(?:[eE][+-][0-9]{1,2})?"
)

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]*)\.0")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_WRAPPED = re.compile(r"""(\*\*|["'`])(.+)\1""", re.DOTALL)


def spell(value: object) -> str:
    """A cell or JSON value as stripped text that any output can encode."""
    if isinstance(value, str):
        return mend(value).strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, list | dict):
        return mend(json.dumps(value, ensure_ascii=False, default=str))
    if type(value).__module__ == "numpy" and getattr(value, "ndim", 1) == 0:
        plain = value.item()  # type: ignore[attr-defined]
        return str(plain) if type(plain) is type(value) else spell(plain)
    return spell(str(value))


def spell_id(value: object) -> str:
    """As `spell`, but the text `7.0` is also the id 7: data frames write whole numbers so."""
    text = spell(value)
    return text[:-2] if text.endswith(".0") and _WHOLE.fullmatch(text) else text


def mend(text: str) -> str:
    """Replace each half of a surrogate pair that stands alone, as in a cut-off emoji."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def number(text: str) -> Decimal | None:
    text = text.replace("−", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def fold(text: str) -> str:
    """What is left of a name when letter case, spacing and Unicode form are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def bare(text: str) -> str:
    """Without what is no part of a name: invisible characters, a full stop, quotes around it."""
    seen = "".join(filter(_is_visible, _COLOUR.sub("", text))).strip()
    inner = seen.rstrip(".。").strip()
    if wrapped := _WRAPPED.fullmatch(inner):
        inner = wrapped[2].rstrip(".。").strip()
    return inner if any(map(str.isalnum, inner)) else seen


def _is_visible(char: str) -> bool:
    hidden = unicodedata.category(char) in ("Cc", "Cf") or "\ufe00" <= char <= "\ufe0f"
    return char.isspace() or not hidden


def name_key(name: str) -> str:
    """Equal for two spellings of one person's name."""
    return fold(bare(name))


def listed(names: Sequence[str], most: int = 30) -> str:
    """Names for a message: quoted, with control characters escaped, and not too many."""
    names = [name for name in names if name]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
