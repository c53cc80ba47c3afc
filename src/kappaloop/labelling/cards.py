"""All that a person is shown of an item. What is not in these models cannot reach a page."""

import json
import re
from collections import Counter

from kappaloop.files.cells import number
from kappaloop.files.chats import structure, turns
from kappaloop.labelling.label_file import Question
from kappaloop.labelling.labelling_session import LabellingSession
from kappaloop.labelling.markup import Node, chat_markup, markup, verbatim
from kappaloop.labelling.prompt_words import question_text, rubric
from kappaloop.loop.model import Model
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item

# The other letters are commands.
_KEYS = "123456789abcdefghimopqvxyz"
_TYPED_AS_IT_IS = re.compile(r"-?[0-9]{1,3}(?:\.[0-9]{1,2})?")
_PAIRED = re.compile(r"(?i)(.*[ _.-]|)(?:a|b|left|right|first|second)|(.*?)[ _.-]?[12]")


class Field(Model):
    name: str
    text: str | None
    """None for an image."""
    markup: list[Node]
    paired: bool


class Choice(Model):
    label: str
    key: str
    """What to type for it. A number is typed in full."""


class Card(Model):
    item: str
    """The item's handle, never its id."""
    dimension: str
    question: str
    rubric: str
    rubric_markup: list[Node]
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
        text = value if isinstance(value, str) else None
        paired = stems[name] is not None and sizes[stems[name]] == 2
        fields.append(Field(name=name, text=text, markup=_markup(text or ""), paired=paired))
    return Card(
        item=handle,
        dimension=dimension.name,
        question=question_text(dimension),
        rubric=(rules := rubric(dimension)),
        rubric_markup=markup(rules),
        fields=fields,
        choices=choices(dimension.scale.labels),
    )


def _markup(text: str) -> list[Node]:
    if chat := turns(text):
        return chat_markup(chat)
    return markup(text) if structure(text) is None else verbatim(text)


def _stem(name: str) -> str | None:
    found = _PAIRED.fullmatch(name)
    return (found[1] or found[2] or "").casefold() if found else None


def choices(labels: list[str]) -> list[Choice]:
    """On a scale of numbers, digits never stand for any label but themselves."""
    numeric = any(number(label) is not None for label in labels)
    free = iter(_KEYS[9:] if numeric else _KEYS)
    return [
        Choice(label=label, key=label if _TYPED_AS_IT_IS.fullmatch(label) else next(free, ""))
        for label in labels
    ]
