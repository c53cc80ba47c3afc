"""When two items are the same item: spacing, letter case and Unicode form make no new one."""

import re
import unicodedata
from collections.abc import Mapping

from kappaloop.loop.model import fingerprint

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufe0e\ufe0f\ufeff]+")


def identity(values: Mapping[str, object]) -> str:
    """A fingerprint of what tells an item from others. Empty where nothing does."""
    folded = [_folded(values[name]) for name in sorted(values)]
    return fingerprint({"identity": folded}) if any(folded) else ""


def _folded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _folded(own) for name, own in value.items()}
    if isinstance(value, list):
        return [_folded(own) for own in value]
    text = "" if value is None else str(value)
    if text.isascii():
        return "".join(text.lower().split())
    return _UNSEEN.sub(
        "", unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    )
