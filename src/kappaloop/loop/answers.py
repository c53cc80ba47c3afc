"""What one source said of an item, as the text that the record keeps.

Most judges answer with a label, and the label is the whole text. Any other answer lists its parts,
as in ` score=0.93 confidence=0.8 unsure=`. It starts with a space, which no label does.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kappaloop.loop.rows import Row

DEFERRED = " deferred"
"""A row's verdict where the judge hands the item to a person."""


def kept(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.verdict != DEFERRED]


class Answer(NamedTuple):
    label: str = ""
    score: float | None = None
    confidence: float | None = None
    unsure: bool = False
    """The judge gave the answer by which it defers outright."""


class Form(NamedTuple):
    """Which parts of an answer a dimension reads."""

    score: tuple[float, float] | None = None
    """The range of its scores."""
    deferral: bool = False
    unsure: str | None = None
    """The answer by which it defers outright."""

    @property
    def plain(self) -> bool:
        return not (self.score or self.deferral)

    def write(self, answer: Answer) -> str:
        if self.plain:
            return answer.label
        parts = {"score": _text(answer.score)} if self.score else {}
        if self.deferral:
            parts |= {"confidence": _text(answer.confidence), "unsure": "yes" * answer.unsure}
        if not self.score:
            parts["label"] = answer.label  # Last, since it may hold any character.
        return "".join(f" {name}={value}" for name, value in parts.items())

    def recall(self, text: str | None) -> str | None:
        """An answer on record, in this form. None if it lacks a part that was not read then."""
        if text is None or (self.plain and not text.startswith(" ")):
            return text
        own = self.write(read(text))
        return own if _parts(own).keys() <= _parts(text).keys() else None


PLAIN = Form()


def read(text: str) -> Answer:
    parts = _parts(text)
    score, confidence = (float(v) if (v := parts.get(n)) else None for n in ("score", "confidence"))
    return Answer(parts.get("label", ""), score, confidence, bool(parts.get("unsure")))


def same_answer(one: str | None, other: str | None) -> bool:
    """Whether they agree in each part that both hold: to start reading a column edits no file."""
    if one == other or one is None or other is None:
        return one == other
    first, second = _parts(one), _parts(other)
    return all(first[name] == second[name] for name in first.keys() & second.keys())


def relabelled(text: str, names: Mapping[str, str]) -> str:
    numbers, mark, label = text.partition(" label=") if text.startswith(" ") else ("", "", text)
    return numbers + mark + names.get(label, label)


def _parts(text: str) -> dict[str, str]:
    if not text.startswith(" "):
        return {"label": text}
    numbers, has_label, label = text.partition(" label=")
    parts = dict(part.split("=", 1) for part in numbers.split() if "=" in part)
    return parts | ({"label": label} if has_label else {})


def _text(number: float | None) -> str:
    return "" if number is None else repr(number + 0.0)
