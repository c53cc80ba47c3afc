"""The optional `label_round` column of labels.csv and adjudicated.csv."""

import re
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.tables import read_rows
from kappaloop.loop.rows import FIRST_ROUND

ROUND = "label_round"
_NUMBER = re.compile(r"([1-9][0-9]{0,3})(?:\.0+)?")


def read_round(cell: str, path: Path, line: int) -> int:
    if not cell:
        return FIRST_ROUND
    if not (found := _NUMBER.fullmatch(cell)):
        problem = (
            f"`{ROUND}` is {cell[:20]!r}. Write the number of a round that `kappaloop label "
            "--again` started, or leave it empty. If the column means something else, rename it."
        )
        raise InputError.at(path, line, problem)
    return int(found[1])


def round_cell(number: int) -> str:
    """Empty for the first round, so that a file gains the column only when it needs it."""
    return "" if number == FIRST_ROUND else str(number)


def label_rounds(path: Path, encoding: str) -> dict[int, tuple[str, str, int]]:
    """By line, the id, the dimension in lower case and the round of each label in a file."""
    if not path.exists():
        return {}
    rows = read_rows(path, ("id", "dimension", "label"), (ROUND,), encoding=encoding)
    return {
        line: (id_, dimension.casefold(), read_round(cell, path, line))
        for line, (id_, dimension, label, cell) in rows
        if label
    }


def superseded_lines(path: Path, encoding: str) -> set[int]:
    """The lines of the labels whose items were labelled again in a later round."""
    rounds = label_rounds(path, encoding)
    newest = {(id_, name): number for id_, name, number in sorted(rounds.values())}
    return {line for line, (id_, name, number) in rounds.items() if number < newest[id_, name]}
