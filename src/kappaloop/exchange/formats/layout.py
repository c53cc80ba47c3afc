"""Which column of a table is which. Where two readings are possible, the user chooses."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from kappaloop.errors import InputError
from kappaloop.exchange.formats import names
from kappaloop.exchange.formats.model import MODEL, Options
from kappaloop.exchange.formats.names import flags, key
from kappaloop.files.ids import SeveralIds, id_column, id_like
from kappaloop.files.tables import listed

Role = Literal["both", "gold", "verdicts", "items"]


class NoRatings(InputError):
    """No column is known to hold people's labels."""

    verdicts: Sequence[str] = ()
    """With any of these columns, the file may still be one of verdicts."""
    likely: str = ""
    """Advice with the options for the columns that seem to hold them."""


class NoIds(InputError):
    """The rows must be joined to others, and no column holds their ids."""


class LabelColumn(NamedTuple):
    """A column of labels, and what its name says about them."""

    column: str
    dimension: str = ""
    rater: str = ""


@dataclass
class Layout:
    id: str | None = None
    rater: str | None = None
    dimension: str | None = None
    note: str | None = None
    explanation: str | None = None
    ratings: list[LabelColumn] = field(default_factory=list)
    adjudications: list[LabelColumn] = field(default_factory=list)
    verdicts: list[LabelColumn] = field(default_factory=list)
    group: str | None = None
    id_like: list[str] = field(default_factory=list)
    """Where no name tells the id, the columns whose values may."""


@dataclass(frozen=True)
class Header:
    path: Path
    line: int
    names: list[str]
    nested: Sequence[str] = ()
    """The options that would read labels from inside a column of objects or lists."""

    def error(self, problem: str) -> InputError:
        return InputError.at(self.path, self.line, f"{problem} Its columns: {listed(self.names)}.")

    def no_ids(self, likely: Sequence[str] = ()) -> NoIds:
        advice = id_advice(likely) or "Name it with --id or, if there is none, add one."
        return NoIds(str(self.error(f"no column is the id. {advice}")))

    def no_ratings(self, verdicts: Sequence[str], likely: str = "") -> NoRatings:
        advice = likely or (
            "Name it with --gold. If there is a column for each rater, name each with --rater; "
            "if for each dimension, with --dimension."
        )
        error = NoRatings(str(self.error(f"no column holds the raters' labels. {advice}")))
        error.verdicts, error.likely = verdicts, likely
        return error

    def all(self, keys: Collection[str]) -> list[str]:
        return [name for name in self.names if key(name) in keys]

    def one(self, keys: Collection[str], what: str, advice: str) -> str | None:
        if len(found := self.all(keys)) > 1:
            raise self.error(f"{listed(found)} could each be {what}. {advice}")
        return found[0] if found else None

    def find(self, name: str) -> str | None:
        return name if name in self.names else self.one({key(name)}, repr(name), "Rename one.")

    def named(self, name: str, option: str) -> str:
        if (found := self.find(name)) is None:
            raise self.error(f"there is no column {name!r}, which {option} names.")
        return found

    def per_dimension(self, pattern: re.Pattern[str], known: Collection[str]) -> list[LabelColumn]:
        matches = ((name, pattern.fullmatch(key(name))) for name in self.names)
        return [LabelColumn(n, m[1] or m[2]) for n, m in matches if m and key(n) not in known]


def id_advice(likely: Sequence[str]) -> str:
    choices = " or ".join(flags("--id", [name]) for name in likely[:5])
    return f"To take the ids from a column, add {choices}." if likely else ""


def find_layout(header: Header, role: Role, options: Options) -> Layout:
    group = header.find(options.group) if options.group else None
    layout = Layout(id=_id(header, role, options, group), group=group)
    if layout.id is None:
        spoken_for = names.given(options) | names.RATERS
        layout.id_like = [name for name in id_like(header.names) if key(name) not in spoken_for]
    if role == "items":
        if not (layout.id or layout.id_like):
            raise header.no_ids()
        return layout
    layout.dimension = header.one(names.DIMENSIONS, "the dimension", "Rename the others.")
    if len(options.rater) == 1 and role != "verdicts":
        layout.rater = header.named(options.rater[0], "--rater")
    elif role != "verdicts" and not options.rater:
        layout.rater = header.one(names.RATERS, "the rater", "Name one with --rater.")
    if role != "gold" and not options.no_judge:
        layout.verdicts = _verdicts(header, layout, role, options)
        layout.explanation = next(iter(header.all(names.EXPLANATIONS)), None)
    if role != "verdicts":
        _find_ratings(header, layout, options)
        layout.note = next(iter(header.all(names.NOTES)), None)
    if not (layout.id or layout.id_like or may_number(layout, role)):
        raise header.no_ids()
    used = [source.column for source in layout.ratings + layout.adjudications + layout.verdicts]
    used += filter(None, [layout.id, layout.rater])
    if twice := [name for name in used if used.count(name) > 1]:
        raise header.error(
            f"{twice[0]!r} is used twice, for different things. Check --id, --gold and --judge."
        )
    return layout


def may_number(layout: Layout, role: Role) -> bool:
    """Whether rows can do without ids: each is one item, and joins no other file's."""
    return role == "both" and not (layout.rater or layout.dimension)


def _id(header: Header, role: Role, options: Options, group: str | None) -> str | None:
    # Of two files, only one need use the name that was given.
    if options.id and (role == "both" or header.find(options.id)):
        return header.named(options.id, "--id")
    try:
        return id_column(header.path, header.line, [n for n in header.names if n != group], None)
    except SeveralIds as error:
        raise InputError(f"{error} Or give its name with --id.") from None


def _by_dimension(header: Header, pattern: re.Pattern[str], options: Options) -> list[LabelColumn]:
    """Columns such as `human_tone`, for the dimensions that were asked for."""
    marked = {source.dimension: source.column for source in header.per_dimension(pattern, ())}
    return [LabelColumn(marked[key(d)], d) for d in options.dimension if key(d) in marked]


def _bare(header: Header, options: Options) -> list[LabelColumn]:
    """Columns that have just a dimension's name."""
    return [LabelColumn(column, d) for d in options.dimension if (column := header.find(d))]


def _verdicts(header: Header, layout: Layout, role: Role, options: Options) -> list[LabelColumn]:
    if options.judge:
        if role == "both" and layout.rater and not any(map(header.find, options.judge)):
            return []  # The judge is one of the raters.
        columns = [header.named(name, "--judge") for name in options.judge]
        return _paired(header, columns, options.dimension)
    if found := _by_dimension(header, names.JUDGE_OF, options):
        return found
    taken = {key(name) for name in (*options.gold, *options.rater)}
    advice = "Name one with --judge."
    if options.score and (column := _scores(header, role, options, taken)):
        return [LabelColumn(column)]
    if column := header.one(names.JUDGE - taken, "the judge's verdict", advice):
        return [LabelColumn(column)]
    if role == "verdicts" and (found := _bare(header, options)):
        return found
    if role == "verdicts" and (column := _plain_label(header, taken=(), advice=advice)):
        return [LabelColumn(column)]
    found = header.per_dimension(names.JUDGE_OF, names.JUDGE | taken)
    if role == "verdicts" and not found:
        raise header.error("no column is the judge's verdict. Name it with --judge.")
    return found


def _scores(header: Header, role: Role, options: Options, taken: set[str]) -> str | None:
    """Beside a judge's column, and with no other for the labels, a plain `score` is people's."""
    what, advice = "the judge's score", "Name one with --judge."
    if column := header.one(names.JUDGE_SCORES - taken, what, advice):
        return column
    rated = options.gold or options.rater or header.all(names.GOLD | {"label"})
    if role == "verdicts" or rated or not header.all(names.JUDGE):
        return header.one(names.SCORES - taken, what, advice)
    return None


def _plain_label(header: Header, taken: Collection[str], advice: str) -> str | None:
    """A `score` beside a `label` is the label's confidence or number."""
    free = names.LABELS.difference(taken)
    label = header.find("label") if "label" in free else None
    return label or header.one(free, "the label", advice)


def _paired(header: Header, columns: list[str], dimensions: Sequence[str]) -> list[LabelColumn]:
    """One column is for any dimension. Several are for a dimension each."""
    if len(columns) == 1:
        return [LabelColumn(columns[0])]
    if len(dimensions) == len(columns):
        return [LabelColumn(column, d) for column, d in zip(columns, dimensions, strict=True)]
    marked = {
        source.column: source.dimension
        for pattern in (names.GOLD_OF, names.JUDGE_OF)
        for source in header.per_dimension(pattern, ())
    }
    return [LabelColumn(column, marked.get(column, column)) for column in columns]


def _find_ratings(header: Header, layout: Layout, options: Options) -> None:
    gold = [header.named(name, "--gold") for name in options.gold]
    taken = {key(source.column) for source in layout.verdicts} | {key(layout.id or "")}
    raters = _rater_columns(header, layout, options, taken)
    if raters:
        final = gold or header.all(names.FINAL - taken - {names.REFERENCE})
        if not (final or options.rater) and (reference := header.find(names.REFERENCE)):
            raise header.error(
                f"{reference!r} could be the raters' final label, or the answer to the item's "
                f"question. For the first, add {flags('--gold', [reference])} "
                f"{flags('--rater', raters)}. For the second, add {flags('--rater', raters)}."
                if len(raters) > 1
                else _which_gold([*raters, reference])
            )
        if len(final) > 1:
            raise header.error(f"{listed(final)} could each be the gold. Name one with --gold.")
        layout.ratings = [LabelColumn(column, rater=_rater(column)) for column in raters]
        layout.adjudications = [LabelColumn(column) for column in final]
    elif len(gold) > 1 and (layout.rater or len(options.dimension) == len(gold)):
        layout.ratings = _paired(header, gold, options.dimension)
    elif len(gold) > 1 and len(options.judge) > 1:
        raise header.error("give a --dimension for each pair of --gold and --judge, in order.")
    elif gold:
        layout.ratings = [LabelColumn(column, rater=_rater(column)) for column in gold]
    else:
        _find_usual(header, layout, options, taken)


def _rater_columns(header: Header, layout: Layout, options: Options, taken: set[str]) -> list[str]:
    if len(options.rater) > 1:
        return [header.named(name, "--rater") for name in options.rater]
    if layout.rater or options.gold:
        return []
    patterns = (names.ONE_RATER, names.NAMED_RATER)
    # `human_a` is a rater, unless `a` is known to be a dimension.
    known = {s.dimension for s in layout.verdicts} | set(map(key, options.dimension))
    marked = {s.column for s in header.per_dimension(names.GOLD_OF, ()) if s.dimension in known}
    free = [name for name in header.names if key(name) not in taken and name not in marked]
    found = [name for name in free if any(p.fullmatch(key(name)) for p in patterns)]
    if found and (rivals := header.all((names.GOLD - names.FINAL | {"label"}) - taken)):
        raise header.error(
            f"{listed(rivals + found)} could be raters or their gold. Name each rater's column "
            "with --rater, and the gold with --gold."
        )
    return found


def _find_usual(header: Header, layout: Layout, options: Options, taken: set[str]) -> None:
    advice = "Name one with --gold."
    if found := _by_dimension(header, names.GOLD_OF, options) or _bare(header, options):
        layout.ratings = found
        return
    label = _plain_label(header, taken, advice) if layout.rater else None
    if label and not header.all(names.GOLD - names.FINAL - taken):
        if reference := header.find(names.REFERENCE):
            raise header.error(
                f"{reference!r} could be the raters' final label, or the answer to the item's "
                "question. For the first, rename it `adjudicated`. For the second, add "
                f"{flags('--gold', [label])}."
            )
        layout.ratings = [LabelColumn(label)]
        if final := header.one(names.FINAL - taken, "the gold", advice):
            layout.adjudications = [LabelColumn(final)]
    elif column := header.one(names.GOLD - taken, "the gold", advice):
        rivals = names.LABELS if key(column) == names.REFERENCE else {"label"}
        if key(column) in names.FINAL and (others := header.all(set(rivals) - taken)):
            raise header.error(_which_gold([*others, column]))
        layout.ratings = [LabelColumn(column, rater=column)]
    elif column := _plain_label(header, taken, advice):
        layout.ratings = [LabelColumn(column)]
    else:
        layout.ratings = header.per_dimension(names.GOLD_OF, names.GOLD | taken)
        judged = {source.dimension for source in layout.verdicts}
        if len(layout.ratings) > 1 and judged == {""}:
            found_ = listed([source.column for source in layout.ratings])
            raise header.error(
                f"{found_} could be raters or dimensions. Name each rater's column with "
                "--rater, or one dimension with --dimension."
            )
    if not layout.ratings and header.nested and not layout.verdicts:
        choices = ", or ".join(header.nested[:10])
        raise header.error(f"the labels seem to lie inside a column. To read them, add {choices}.")
    if not layout.ratings:
        raise header.no_ratings([source.column for source in layout.verdicts])


def _which_gold(columns: list[str]) -> str:
    choices = " or ".join(flags("--gold", [column]) for column in columns)
    return f"{listed(columns)} could each be the people's labels. Choose with {choices}."


def _rater(column: str) -> str:
    is_model = key(column) in names.JUDGE or names.JUDGE_OF.fullmatch(key(column))
    return MODEL + column if is_model else column
