"""All that a person is shown of an item. What is not in these models cannot reach a page."""

import json
import re
from collections import Counter

from kappaloop.files.cells import number
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.loop.model import Model
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item

# The other letters are commands.
_KEYS = "123456789abcdefghilmopqtvwxyz"
_PAIRED = re.compile(r"(?i)(.*[ _.-]|)(?:a|b|left|right|first|second)|(.*?)[ _.-]?[12]")
_WRAPPED = re.compile(r"(?<=[^\n]{70})\n[ ]*(?=[a-z])(?![a-z][.)] )")


class Field(Model):
    name: str
    text: str | None
    """None for an image."""
    paired: bool


class Choice(Model):
    label: str
    key: str


class Card(Model):
    item: str
    """The item's handle, never its id."""
    dimension: str
    rubric: str
    fields: list[Field]
    choices: list[Choice]


def card(session: LabellingSession, question: Question) -> Card:
    dimension, item = session.folder.dimensions[question.dimension], session.folder.item(question)
    return card_of(dimension, item, session.handle(question.id))


def card_of(dimension: Dimension, item: Item, handle: str) -> Card:
    shown = dimension.shown(item)
    stems = {name: _stem(name) for name in shown}
    sizes = Counter(stems.values())
    fields = []
    for name, value in shown.items():
        if isinstance(item.fields[name], list | dict):
            value = json.dumps(item.fields[name], ensure_ascii=False, indent=2)
        paired = stems[name] is not None and sizes[stems[name]] == 2
        fields.append(
            Field(name=name, text=value if isinstance(value, str) else None, paired=paired)
        )
    return Card(
        item=handle,
        dimension=dimension.name,
        rubric=rubric(dimension),
        fields=fields,
        choices=choices(dimension.scale.labels),
    )


def _stem(name: str) -> str | None:
    found = _PAIRED.fullmatch(name)
    return (found[1] or found[2] or "").casefold() if found else None


def rubric(dimension: Dimension) -> str:
    """The Rubric section or else the task. Never the examples: they are labelled items."""
    sections = dimension.prompt.sections if dimension.prompt else {}
    return _WRAPPED.sub(" ", sections.get("rubric") or sections.get("task", ""))


def choices(labels: list[str]) -> list[Choice]:
    """On a scale of numbers, a digit never stands for any label but itself."""
    numeric = any(number(label) is not None for label in labels)
    free = iter(_KEYS[9:] if numeric else _KEYS)
    return [
        Choice(label=label, key=label if re.fullmatch("[0-9]", label) else next(free, ""))
        for label in labels
    ]
