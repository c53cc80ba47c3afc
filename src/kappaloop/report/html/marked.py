"""A prompt's diff, with the words that changed marked inside their paragraphs."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

_WORD = re.compile(r"\s*(?:\w+|[^\w\s])|\s+")
_ALIKE = 0.5
"""Passages that share less than this are shown one after the other, which reads better."""
_CONTEXT = 200


class Run(NamedTuple):
    tag: Literal["span", "del", "ins"]
    text: str


class Passage(NamedTuple):
    sign: Literal[" ", "+", "-", "~", "⋯"]
    runs: list[Run]


def marked(lines: Sequence[str]) -> Iterator[Passage]:
    """`lines` are those of a unified diff. Only unchanged text is ever shortened."""
    for index, (edited, group) in enumerate(groupby(lines, lambda line: line[:1] in "+-")):
        own = list(group)
        if edited:
            yield from _edit(*([line[1:] for line in own if line[0] == sign] for sign in "-+"))
            continue
        for line in own[index == 0 :]:
            if line.startswith("@"):
                yield Passage("⋯", [])
            else:
                yield Passage(" ", [Run("span", _shortened(line[1:]))])


def _edit(old: Sequence[str], new: Sequence[str]) -> Iterator[Passage]:
    before, after = (_WORD.findall("\n".join(lines)) for lines in (old, new))
    matcher = SequenceMatcher(None, before, after)
    if not (before and after) or matcher.ratio() < _ALIKE:
        yield from (Passage("-", [Run("del", line)]) for line in old)
        yield from (Passage("+", [Run("ins", line)]) for line in new)
        return
    runs = []
    for kind, i, j, k, m in matcher.get_opcodes():
        was, now = "".join(before[i:j]), "".join(after[k:m])
        if kind == "equal":
            runs.append(Run("span", _shortened(was)))
        else:
            runs += [run for run in (Run("del", was), Run("ins", now)) if run.text]
    yield Passage("~", runs)


def _shortened(text: str) -> str:
    if len(text) <= 3 * _CONTEXT:
        return text
    start, end = text[:_CONTEXT], text[-_CONTEXT:]
    return f"{start.rpartition(' ')[0] or start} […] {end.partition(' ')[2] or end}"
