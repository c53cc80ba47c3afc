"""Which texts are most like a given one: the cosine of their TF-IDF vectors."""

import math
import re
from collections import Counter
from collections.abc import Mapping

LIKE = 0.1
"""Texts with a lower cosine share little but stray words."""
# Chinese and Japanese are written without spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d\u3040-\u30ff\u3400-\u9fff]{2,}")


def most_similar(query: str, texts: Mapping[str, str], most: int) -> list[str]:
    """The keys of up to `most` texts, the nearest first."""
    words = {key: Counter(_WORD.findall(text.casefold())) for key, text in texts.items()}
    spread = Counter(word for own in words.values() for word in own)

    def vector(counts: Counter[str]) -> dict[str, float]:
        raw = {
            word: (1 + math.log(n)) * math.log((1 + len(words)) / spread[word])
            for word, n in counts.items()
            if 0 < spread[word] <= max(1, len(words) / 2)  # Commoner words tell nothing.
        }
        length = math.hypot(*raw.values())
        return {word: value / length for word, value in raw.items()}

    wanted = vector(Counter(_WORD.findall(query.casefold())))
    cosines = {
        key: round(sum(value * wanted.get(word, 0) for word, value in vector(own).items()), 9)
        for key, own in words.items()
    }
    near = (key for key, cosine in cosines.items() if cosine >= LIKE)
    return sorted(near, key=lambda key: (-cosines[key], key))[:most]
