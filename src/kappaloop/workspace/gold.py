"""A folder of items and their labels: `gold/` itself, or one sample."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.cells import fold, name_key, spell
from kappaloop.files.tables import read_rows
from kappaloop.loop.model import fingerprint
from kappaloop.loop.names import dimension_of
from kappaloop.loop.rows import FIRST_ROUND, Row
from kappaloop.loop.wording import count
from kappaloop.workspace.dimension import Dimension, dimension_names
from kappaloop.workspace.items import Item, read_items
from kappaloop.workspace.rounds import ROUND, read_round

ITEMS, LABELS, ADJUDICATED, VERDICTS = (
    "items.jsonl",
    "labels.csv",
    "adjudicated.csv",
    "verdicts.csv",
)


@dataclass
class Labels:
    """One dimension's labels. Rater names are folded to lower case."""

    ratings: dict[str, dict[str, str]] = field(default_factory=dict)
    adjudicated: dict[str, str] = field(default_factory=dict)
    notes: dict[tuple[str, str], str] = field(default_factory=dict)
    """By id and rater. An adjudicator's note is under the rater ""."""
    where: dict[str, tuple[Path, int]] = field(default_factory=dict)
    """Each labelled id, with the place of its first label."""
    rounds: dict[str, int] = field(default_factory=dict)
    """The ids whose labels are from a later round. Those of earlier rounds are left out."""

    def round_of(self, id_: str) -> int:
        return self.rounds.get(id_, FIRST_ROUND)

    def begin_round(self, id_: str, number: int) -> None:
        self.rounds[id_] = number
        for rater in self.ratings.pop(id_, {}):
            self.notes.pop((id_, rater), None)


def read_labels(folder: Path, dimension: Dimension) -> Labels:
    labels = Labels()
    _read_into(labels, folder / LABELS, dimension, ("id", "dimension", "label", "rater"))
    _read_into(labels, folder / ADJUDICATED, dimension, ("id", "dimension", "label"))
    return labels


def _read_into(labels: Labels, path: Path, dimension: Dimension, columns: tuple[str, ...]) -> None:
    if not path.exists():
        return
    own, scale = dimension_of(dimension.name).casefold(), dimension.scale
    seen: dict[tuple[str, str, int], tuple[str, int]] = {}
    others: dict[str, list[int]] = {}
    optional = ("note", ROUND)
    for line, cells in read_rows(path, columns, optional, encoding=dimension.config.encoding):
        id_, named, raw, *who, note, round_ = cells
        if not raw:
            continue
        if named and dimension_of(named).casefold() != own:
            others.setdefault(named, []).append(line)
            continue
        if not (id_ and named and all(who)):
            problem = f"the row has a label but no {columns[cells.index('')]}. Fill it in."
            raise InputError.at(path, line, problem)
        if (label := scale.match(raw)) is None:
            problem = (
                f"{raw[:40]!r} is not on {dimension.name}'s scale {scale.labels}. "
                f"The nearest label is {scale.nearest(raw)!r}. Correct the cell, or the scale."
            )
            raise InputError.at(path, line, problem)
        rater = who[0].casefold() if who else ""
        number = read_round(round_, path, line)
        if rater and number > labels.round_of(id_):
            labels.begin_round(id_, number)
        if number < labels.round_of(id_):
            continue
        first, first_line = seen.setdefault((id_, rater, number), (label, line))
        if first != label:
            problem = (
                f"line {first_line} has another label for the same item"
                f"{' from the same rater' if rater else ''}. Delete one of the two."
            )
            raise InputError.at(path, line, problem)
        if rater:
            labels.ratings.setdefault(id_, {})[rater] = label
        else:
            labels.adjudicated[id_] = label
        if note:
            labels.notes[id_, rater] = note
        labels.where.setdefault(id_, (path, line))
    _require_spelt(path, dimension, others, len(seen))
    _require_one_spelling(
        path, {rater: line for (_, rater, _), (_, line) in reversed(seen.items())}
    )


def _require_one_spelling(path: Path, raters: dict[str, int]) -> None:
    """`ann.` beside `ann` would pass for a second person. `raters` has each one's first line."""
    known: dict[str, str] = {}
    for rater in sorted(raters, key=raters.__getitem__):
        if (first := known.setdefault(name_key(rater), rater)) != rater:
            problem = (
                f"the raters {rater[:60]!r} and {first[:60]!r} look like one person. Spell the "
                "name one way or, if they are two, give them names that differ more."
            )
            raise InputError.at(path, raters[rater], problem)


def _require_spelt(
    path: Path, dimension: Dimension, others: dict[str, list[int]], own: int
) -> None:
    """A few rows under nearly this dimension's name, and no other's, would be lost in silence."""
    name = fold(dimension_of(dimension.name))
    known = set(map(fold, dimension_names(dimension.root))) - {name} if others else set()
    for named, lines in others.items():
        text = fold(named[:200])
        near = name in text or SequenceMatcher(None, name, text).ratio() >= 0.8
        if near and text not in known and len(lines) * 2 <= own:
            problem = (
                f"no config is for the dimension {named[:60]!r}. If it means {dimension.name}, "
                "correct the cell. If not, add its config or delete its rows."
            )
            raise InputError.at(path, lines[0], problem)


@dataclass(frozen=True)
class Gold:
    """A folder as one dimension reads it. An item with no label has no row."""

    items: dict[str, Item]
    labels: Labels
    rows: list[Row]

    @property
    def unlabelled(self) -> int:
        return len(self.items) - len(self.rows)


def read_folder_items(folder: Path, encoding: str) -> dict[str, Item] | None:
    return (read_items(folder / ITEMS, encoding) if (folder / ITEMS).exists() else None) or None


def read_gold(
    folder: Path, dimension: Dimension, items: dict[str, Item] | None, sample: str = ""
) -> Gold:
    """`items` is None where the folder has no items file, which recorded verdicts allow."""
    labels = read_labels(folder, dimension)
    if items is None:
        if labels.where and dimension.config.judge.needs_items:
            raise InputError.at(folder / ITEMS, None, "is missing, and the judge needs it. Add it.")
        bare = {id_: Item(id_, {}) for id_ in labels.where}
        blank = ("",) * len(dimension.config.slices)
        rows = [
            _labelled(id_, labels)._replace(slices=blank, sample=sample) for id_ in sorted(bare)
        ]
        return Gold(bare, labels, rows)
    if strays := [id_ for id_ in labels.where if id_ not in items]:
        problem = (
            f"this id is not in {folder / ITEMS} ({count(len(strays), 'labelled id')} in all). "
            "Add the missing items, or delete their labels."
        )
        raise InputError.at(*labels.where[strays[0]], problem)
    chosen = [items[id_] for id_ in sorted(labels.where)]
    if not sample:
        _require_fields(dimension, chosen)
        _require_filled_in(dimension, chosen)
    return Gold(items, labels, [row_of(dimension, item, labels, sample) for item in chosen])


def _labelled(id_: str, labels: Labels) -> Row:
    ratings, decision = labels.ratings.get(id_, {}), labels.adjudicated.get(id_)
    return Row(id_, ratings, decision, round=labels.round_of(id_))


def row_of(dimension: Dimension, item: Item, labels: Labels, sample: str) -> Row:
    config = dimension.config
    group = spell(item.fields.get(config.group)) if config.group else ""
    group, slices = group and fingerprint([config.group, group]), item.fields
    if erased := item.erased:
        group, slices = erased.groups.get(config.group or "", ""), erased.slices
    digest, content, identity = dimension.prints(item)
    return Row(
        item.id,
        labels.ratings.get(item.id, {}),
        labels.adjudicated.get(item.id),
        round=labels.round_of(item.id),
        declared=item.split,
        weight=item.weight,
        slices=tuple(spell(slices.get(name)) for name in config.slices),
        sample=sample,
        item=digest,
        content=content,
        identity=identity,
        group=group,
    )


def _require_filled_in(dimension: Dimension, items: list[Item]) -> None:
    """The judge would get `{question}` as it stands, and never the question."""
    for source in dimension.sources:
        if source.config.judge.recorded or not (source.prompt and source.inputs):
            continue
        for name in dict.fromkeys(source.prompt.single_braced):
            if name not in source.inputs and any(name in item.fields for item in items):
                problem = (
                    f"{{{name}}} is not filled in, so the judge never sees the field {name!r}. "
                    f"Write {{{{ {name} }}}} or, if it is meant as text, take the braces off."
                )
                raise InputError.at(dimension.root / str(source.config.judge.prompt), None, problem)


def _require_fields(dimension: Dimension, items: list[Item]) -> None:
    """A misspelt `group` would pass related items off as independent."""
    config = dimension.config
    for name in filter(None, [config.group, *config.slices]):
        if items and not any(name in item.fields for item in items):
            problem = (
                f"no item has the field {name!r}. They have {sorted(items[0].fields)}. "
                "Correct `group` or `slices`."
            )
            raise InputError.at(
                dimension.root / "configs" / f"{dimension.name}.toml", None, problem
            )


GOLD = "gold"

SAMPLES = "gold/samples"
