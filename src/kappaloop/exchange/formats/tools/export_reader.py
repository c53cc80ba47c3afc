"""What the readers of other tools' exports share."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats.model import MODEL, Imported, Mark, Options
from kappaloop.exchange.formats.names import key
from kappaloop.files.cells import spell, spell_id
from kappaloop.files.tables import listed

Record = dict[str, Any]
Records = Iterable[tuple[int, Record]]
_NO_ANSWER = "NOT_PARSABLE"
"""The label that Phoenix's evaluators save for a reply that they could not read."""


class UnexpectedShape(Exception):
    """A record is not as its tool writes it."""


def obj(value: object) -> Record:
    if value is None or value == "":
        return {}
    if not isinstance(value, dict):
        raise UnexpectedShape("an object was expected")
    return value


def array(value: object) -> list[Any]:
    if value is None or value == "":
        return []
    if not isinstance(value, list):
        raise UnexpectedShape("a list was expected")
    return value


def objs(value: object) -> list[Record]:
    return [obj(element) for element in array(value)]


def first(*values: object) -> Any:
    """The first value that is not empty. Zero and false are values."""
    return next((value for value in values if value is not None and value != ""), None)


def parsed(value: object) -> Any:
    """A value that the tool stored as JSON text, or else the value itself."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


@dataclass
class ExportReader:
    """Collects what one file's records hold. `line` is that of the record in hand."""

    path: Path
    options: Options
    line: int = 0
    found: Imported = field(default_factory=Imported)
    ratings: list[Mark] = field(default_factory=list)
    adjudications: list[Mark] = field(default_factory=list)
    verdicts: list[Mark] = field(default_factory=list)
    used_id: bool = False
    tests: dict[str, str] = field(default_factory=dict)
    """For each item, the id of the test that it is an output of."""

    def item(self, own_id: object, fields: Record, variant: str = "") -> str:
        """Note an item and give its id: the field that --id names, or else the tool's own.

        `variant` tells apart the outputs of one test, as when it was repeated.
        """
        wanted = key(self.options.id or "")
        named = next((name for name in fields if wanted and key(name) == wanted), None)
        if named is None and self.used_id:
            raise self.error(f"the item has no field {self.options.id!r}, which --id names.")
        self.used_id = named is not None
        value = own_id if named is None else fields[named]
        if isinstance(value, dict | list) or not (test := spell_id(value)):
            raise UnexpectedShape("the item has no id")
        id_ = test + variant
        self.tests[id_] = test
        fields = {k: v for k, v in fields.items() if v is not None and key(k) != "id"}
        if fields and (earlier := self.found.items.setdefault(id_, fields)) != fields:
            differing = [name for name, value in fields.items() if earlier.get(name) != value]
            raise self.error(
                f"an earlier record has the same id and other content: {listed(differing)}. Give "
                "each item its own id or, if a field differs for every item, name it with --id."
            )
        return id_

    def rate(self, id_: str, name: object, rater: object, label: object, note: object = "") -> None:
        if isinstance(label, dict | list):
            self.skip("answers that are not one label")
        elif not spell(label):
            self.skip("annotations with no label: not rated")
        else:
            if not spell(rater):
                self.found.caution(
                    f"{self.path} does not say who gave some labels. They count as one rater's."
                )
            self.ratings.append(self._mark(id_, name, spell_id(rater) or "unnamed", label, note))

    def judge(
        self,
        id_: str,
        name: object,
        model: object,
        label: object,
        why: object = "",
        score: object = None,
    ) -> None:
        """A label from a model or a program. Anything but one label is unanswered.

        `score` is the number that the tool keeps beside the label, which --score reads instead.
        """
        label = first(score, label) if self.options.score else label
        source = MODEL + (spell(model) or "unnamed").removeprefix(MODEL)
        label = None if isinstance(label, dict | list) or label == _NO_ANSWER else label
        self.verdicts.append(self._mark(id_, name, source, label, why))

    def _mark(self, id_: str, name: object, rater: str, label: object, note: object) -> Mark:
        if not spell(name):
            raise UnexpectedShape("a score has no name")
        return Mark(id_, spell(name), rater, spell(label), spell(note), self.path, self.line)

    def skip(self, what: str, count: int = 1) -> None:
        self.found.leave(count, what)

    def corrections(self) -> None:
        self.found.caution(
            "Some labels were made as corrections, by people who saw the verdict. Unless they "
            "labelled the other items too, these are not a fair sample."
        )

    def error(self, problem: str) -> InputError:
        return InputError.at(self.path, self.line, problem)


@dataclass(frozen=True)
class Tool:
    title: str
    how: str
    """How to make a file that can be read."""
    recognises: Callable[[set[str]], bool]
    """Whether these keys, of the first records or the header, are this tool's."""
    read: Callable[[Record, ExportReader], None]
    ids: tuple[str, ...] = ()
    """Names that --id may give, besides those of items' fields."""
    prepare: Callable[[Records], Records] = iter
    """For a tool whose records can be understood only beside each other."""
