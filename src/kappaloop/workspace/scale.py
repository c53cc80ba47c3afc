"""A dimension's labels, and the ways that files spell them."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from difflib import get_close_matches

from kappaloop.errors import InputError
from kappaloop.files.cells import bare, fold, number, spell

MAX_LABELS = 200
_MEMO_SIZE = 10_000


def label_key(text: str) -> str | Decimal:
    """Equal for two spellings of one label."""
    value = number(folded := fold(text))
    return folded if value is None else value


def loose_key(text: str) -> str | Decimal:
    """As `label_key`, and also equal for `pass.` and `pass`, or where what differs is invisible."""
    return label_key(bare(text) if len(text) < 200 else text)


class Scale:
    def __init__(self, labels: Sequence[str]) -> None:
        if len(labels) > MAX_LABELS:
            raise InputError(
                f"there are {len(labels):,} labels, and the limit is {MAX_LABELS}. Merge some."
            )
        self.labels = [spell(label) for label in labels]
        if len(self.labels) < 2:
            raise InputError("a scale needs at least two labels, such as no and yes. Add one.")
        self._declared: dict[str | Decimal, str] = {}
        for label in self.labels:
            if not label:
                raise InputError("one of the labels is empty. Name it, or remove it.")
            if (key := label_key(label)) in self._declared:
                first = self._declared[key]
                raise InputError(f"{first!r} and {label!r} are the same label. Remove one.")
            self._declared[key] = label
        # A scale may declare `pass.` beside `pass`. Each then matches only as it is spelt.
        loose = Counter(map(loose_key, self.labels))
        self._loose = {loose_key(own): own for own in self.labels if loose[loose_key(own)] == 1}
        self._memo: dict[str, str | None] = {label: label for label in self.labels}

    def match(self, value: object) -> str | None:
        """The declared spelling, or None for a value that is empty or not on the scale."""
        # The memo is keyed by text, because True == 1 in a dict.
        text = value if type(value) is str else spell(value)
        if text in self._memo:
            return self._memo[text]
        label = self._declared.get(label_key(text)) or self._loose.get(loose_key(text))
        if len(self._memo) < _MEMO_SIZE and len(text) < 200:
            self._memo[text] = label
        return label

    def nearest(self, value: object) -> str:
        """The label that was most likely meant: a hint for messages, never a repair."""
        key = label_key(spell(value)[:200])
        numbers = [k for k in self._declared if isinstance(k, Decimal)]
        if isinstance(key, Decimal) and numbers:
            return self._declared[min(numbers, key=lambda n: abs(n - key))]
        names = {fold(label): label for label in self.labels}
        return names[get_close_matches(str(key), names, n=1, cutoff=0)[0]]
