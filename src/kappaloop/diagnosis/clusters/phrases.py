"""Which items hold which words and short phrases."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from kappaloop.stats.enrichment import Ints, Mask

_OPENING = "^"  # stands before each text's first word, so that a phrase can be tied to the start
_MAX_CHARACTERS = 4000
_LONGEST = 4
_MIN_ITEMS = 3
_FILLER = frozenset(
    "^ a an and are as at be by for in is it of on or s that the this to was with".split()  # noqa: SIM905
)


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps words and blanks the rest."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char in "'’":
            char = "'"
        elif unicodedata.category(char)[0] not in "LMN":
            char = " "
        elif _unspaced(char):
            char = f" {char} "
        self[code] = char
        return char


_LETTERS = _Letters()


def _unspaced(word: str) -> bool:
    """Chinese and Japanese put no spaces between words, so each character counts as one."""
    return "\u3040" <= word[0] <= "\u9fff"


def _words(text: str) -> list[str]:
    spaced = f" {text[:_MAX_CHARACTERS].lower().translate(_LETTERS)} "
    return [_OPENING, *spaced.replace(" '", " ").replace("' ", " ").split()]


def _as_written(words: Sequence[str], text: str) -> str:
    pattern = r"\W*".join(re.escape(word).replace("'", "['’]") for word in words)
    for bounded in (rf"\b{pattern}\b", pattern):
        if match := re.search(bounded, text[:_MAX_CHARACTERS], re.IGNORECASE):
            return " ".join(match[0].split())
    return " ".join(words)


def in_context(phrase: str, texts: Sequence[str]) -> str | None:
    """A longer phrase, of up to six words, in which most of these texts use `phrase`."""
    core, split = _words(phrase)[1:], [_words(text)[1:] for text in texts[:30]]
    for length in range(6, len(core) + 1, -1):
        counts: Counter[tuple[str, ...]] = Counter()
        sources = {}
        for text, words in zip(texts, split, strict=False):
            around = {
                tuple(words[start : start + length]): text
                for at, word in enumerate(words)
                if word == core[0] and words[at : at + len(core)] == core
                for start in range(max(0, at + len(core) - length), at + 1)
                if start + length <= len(words)
            }
            counts.update(around.keys())
            sources.update(around)
        for longer, count in counts.most_common(1):
            if count >= max(_MIN_ITEMS, 2 / 3 * len(split)):
                return _as_written(longer, sources[longer])
    return None


class Phrases:
    """The phrases that several of the `sample` texts share; `items[i]` holds `features[i]`.

    Phrases found in exactly the same texts are one feature, named by the most telling of them.
    A word that gives away `labels` (-1 where unknown) joins no phrase: beside another such word it
    would spell out a confusion, which says nothing of its cause.
    """

    def __init__(self, texts: Sequence[str], sample: Ints, labels: Ints | None = None) -> None:
        self._labels = labels
        self._texts, self._whole = texts, len(sample) == len(texts)
        self._masks: dict[int, Mask] = {}
        split = [_words(texts[item]) for item in sample]
        self._tokens = list(chain.from_iterable(split))
        owner = np.repeat(sample, [len(words) for words in split])
        self._index(owner)

    def _phrase(self, feature: int) -> list[str]:
        start = self._starts[feature]
        return self._tokens[start : start + self._lengths[feature]]

    def name(self, feature: int) -> tuple[str, bool]:
        """The phrase as one of the texts writes it, and whether it opens the text."""
        words = self._phrase(feature)
        opening = words[0] == _OPENING
        text = self._texts[int(self.mask(feature).argmax())]
        return _as_written(words[opening:], text), opening

    def mask(self, feature: int) -> Mask:
        """Every text that holds the phrase, in the sample or not."""
        if feature not in self._masks:
            if self._whole:
                mask = np.zeros(len(self._texts), bool)
                mask[self.items[self.features == feature]] = True
            else:
                phrase = f" {' '.join(self._phrase(feature))} "
                mask = np.array([phrase in line for line in self._lines], bool)
            self._masks[feature] = mask
        return self._masks[feature]

    @cached_property
    def _lines(self) -> list[str]:
        return [f" {' '.join(_words(text))} " for text in self._texts]

    def _index(self, owner: Ints) -> None:
        vocabulary = {word: code for code, word in enumerate(dict.fromkeys(self._tokens))}
        tokens = np.fromiter(map(vocabulary.__getitem__, self._tokens), np.int64, len(owner))
        telling = np.array([word not in _FILLER for word in vocabulary], bool)[tokens]
        before = np.concatenate([[0], np.cumsum(telling)])
        n = len(self._texts)
        starts, grams, count = np.arange(len(tokens)), tokens, 0
        items, features, firsts, lengths = [], [], [], []
        for length in range(1, _LONGEST + 1):
            _, first, grams = np.unique(grams, return_index=True, return_inverse=True)
            pairs = np.sort(grams * n + owner[starts])
            gram, item = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n)
            shared = np.bincount(gram, minlength=len(first)) >= _MIN_ITEMS
            if length == 1:
                joins = np.append(~self._gives_away(gram, item, len(first))[tokens], False)
            first = starts[first]
            kept = shared & (before[first + length] > before[first])
            items.append(item[kept[gram]])
            features.append(count + (np.cumsum(kept) - 1)[gram[kept[gram]]])
            firsts.append(first[kept])
            lengths.append(np.full(int(kept.sum()), length))
            count += int(kept.sum())
            # Only a shared phrase can grow into one, and never into the next text (code 0).
            following = np.append(tokens, 0)[starts + length]
            grows = shared[grams] & (following != 0) & joins[starts] & joins[starts + length]
            starts, grams = starts[grows], (grams * len(vocabulary) + following)[grows]
        self.items, self.features = np.concatenate(items), np.concatenate(features)
        self._starts, self._lengths = np.concatenate(firsts), np.concatenate(lengths)
        self.count = count
        self._drop_twins(before[self._starts + self._lengths] - before[self._starts])

    def _gives_away(self, word: Ints, item: Ints, count: int) -> Mask:
        """Words that are over three standard errors too common under some label."""
        found = np.zeros(count, bool)
        if self._labels is not None:
            label, known = self._labels[item], self._labels[np.unique(item)]
            known = known[known >= 0]
            size = np.bincount(word[label >= 0], minlength=count)
            for value in np.unique(known):
                share = (known == value).mean()
                excess = np.bincount(word[label == value], minlength=count) - size * share
                found |= excess > 3 * np.sqrt(size * share * (1 - share) * (1 - size / len(known)))
        return found

    def _drop_twins(self, telling: Ints) -> None:
        marks = np.random.RandomState(0).random_sample(len(self._texts))
        signature = np.bincount(self.features, marks[self.items], self.count)
        opens = np.array([self._tokens[start] == _OPENING for start in self._starts], bool)
        order = np.lexsort((self._lengths, -telling, ~opens))
        kept = np.zeros(self.count, bool)
        kept[order[np.unique(signature[order], return_index=True)[1]]] = True
        stays = kept[self.features]
        self.items, self.features = self.items[stays], self.features[stays]
