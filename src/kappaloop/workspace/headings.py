"""The columns of a pool or verdict file that a command names, found as `import` finds them.

A workspace's own files keep the usual headings, since kappaloop also edits them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.cells import listed, spell
from kappaloop.files.grid import column_key
from kappaloop.files.ids import SeveralIds, id_column, id_like, likely_id, telling_apart
from kappaloop.files.tables import MissingColumns, read_records, read_rows


def compounds(stems: str, endings: str) -> frozenset[str]:
    return frozenset(
        stem + joint + ending
        for stem in stems.split()
        for ending in endings.split()
        for joint in ("", "_")
    )


LABEL_WORDS = "label score rating grade verdict"
JUDGE = compounds("judge llm llm_judge model ai predicted", LABEL_WORDS) | {
    *("judge", "llm", "llm_judge", "verdict", "prediction", "predicted", "y_pred")
}
LABELS = frozenset({"label", "rating", "score", "grade"})
"""Whose labels these are depends on the file that they are in."""
JUDGE_SCORES = compounds("judge llm llm_judge model ai predicted", "score probability")
SCORES = frozenset({"score", "probability", "prob"})

_ROWS = 5_000
"""A likely id is tried on this many rows. A later repeat is met like any repeated id."""
_RENAME = {"id": "the column of ids `id`", "label": "the column of verdicts `label` or `verdict`"}
_OR_OPTION = " Or give its name with --id."


@dataclass(frozen=True)
class Headings:
    id: str | None = None
    """The column of ids, where it has none of the usual names."""
    label: str = "verdict"
    """What stands in for `label`."""
    notes: Sequence[str] = ()
    """What was taken without being told. The command must show these."""

    def rows(
        self, path: Path, required: Sequence[str], optional: Sequence[str], encoding: str
    ) -> Iterator[tuple[int, tuple[str, ...]]]:
        aliases = {"label": column_key(self.label)}
        return read_rows(
            path, required, optional, encoding=encoding, id_name=self.id, aliases=aliases
        )


USUAL = Headings()


def item_headings(
    path: Path, encoding: str, named: str | None, fields: Sequence[str], *, option: bool
) -> Headings:
    """`fields` are those that a config names. `option`: the command has --id."""
    if named or not path.is_file():  # A pipe can be read only once.
        return Headings(named)
    records = read_records(path, encoding)
    try:
        head = list(islice(records, 1))
        if not head or _has_id(head):
            return USUAL
        head += islice(records, _ROWS)
    except SeveralIds as error:
        raise InputError(f"{error}{_OR_OPTION * option}") from None
    if _has_id(head):
        return USUAL
    header = list(dict.fromkeys(chain.from_iterable(record for _, record in head)))
    columns = {name: [spell(record.get(name)) for _, record in head] for name in id_like(header)}
    if found := likely_id(telling_apart(columns), fields):
        return Headings(found, notes=[f"Read {path.name} with ids from {found!r}."])
    known = columns or not set(map(column_key, fields)).isdisjoint(map(column_key, header))
    raise _missing(path, header if known else (), ["id"], _OR_OPTION * option)


def _has_id(records: Iterable[tuple[int, dict[str, object]]]) -> bool:
    return any(key.lower() == "id" for _, record in records for key in record)


def verdict_headings(
    path: Path, encoding: str, *, scored: bool, named: str | None = None
) -> Headings:
    """`named` is the items' column of ids, which their verdicts may use too."""
    given = Headings(named)
    if not path.is_file():
        return given
    try:
        next(given.rows(path, ["id", "score" if scored else "label"], (), encoding), None)
    except MissingColumns as error:
        header = error.header
    else:
        return given
    id_ = next((name for name in header if named and column_key(name) == column_key(named)), None)
    id_, taken = id_ or id_column(path, 0, header, None), {}
    if not id_ and (id_ := _likely_id(path, header, encoding)):
        taken["ids"] = id_
    if label := _label(header, scored):
        if column_key(label) not in ("label", "verdict", *["score"] * scored):
            taken["verdicts"] = label
    elif scored and id_:  # JSON may leave out scores that are null. The reader says if all are.
        label = USUAL.label
    if not (id_ and label):
        known = id_ or id_like(header) or not (JUDGE | LABELS).isdisjoint(map(column_key, header))
        lacking = [*["id"] * (not id_), *["label"] * (not label)]
        raise _missing(path, header if known else (), lacking)
    said = " and ".join(f"{what} from {name!r}" for what, name in taken.items())
    label = USUAL.label if scored and column_key(label) == "score" else label
    return Headings(id_, label, [f"Read {path.name} with {said}."] if taken else [])


def _likely_id(path: Path, header: Sequence[str], encoding: str) -> str | None:
    if not (names := id_like(header)):
        return None
    rows = [
        row for _, row in islice(read_rows(path, names, ["dimension"], encoding=encoding), _ROWS)
    ]
    *columns, dimensions = ([row[at] for row in rows] for at in range(len(names) + 1))
    return likely_id(telling_apart(dict(zip(names, columns, strict=True)), [dimensions]))


def _label(header: Sequence[str], scored: bool) -> str | None:
    """The only column under the most telling kind of name that the file has."""
    usual = [*[{"score"}] * scored, {"label"}, {"verdict"}]
    for keys in (*usual, *[JUDGE_SCORES, SCORES] * scored, JUDGE, LABELS):
        if found := [name for name in header if column_key(name) in keys]:
            return found[0] if len(found) == 1 else None
    return None


def _missing(
    path: Path, header: Sequence[str], lacking: Sequence[str], further: str = ""
) -> InputError:
    """Give no `header` that has no known name: the row may be data, and that may be held out."""
    found = f" It has {listed(header)}." if header else ""
    advice = ", and ".join(_RENAME[name] for name in lacking)
    problem = f"there is no column {' or '.join(map(repr, lacking))}.{found} Name {advice}."
    return InputError.at(path, None, problem + further)
