"""A pool of production items and its verdicts, in memory that does not grow with either."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kappaloop.errors import InputError, Unfinished
from kappaloop.files.cells import spell
from kappaloop.files.tables import listed
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.headings import Headings, item_headings, verdict_headings
from kappaloop.workspace.items import Item, stream_items

Judged = Iterator[tuple[Item, str | None]]
"""Each item with its verdict as it is spelt: empty if unanswered, None if there is none."""


def named_fields(dimensions: Sequence[Dimension]) -> list[str]:
    """The items' fields that these configs name."""
    return [n for d in dimensions for n in (*d.inputs, *d.config.slices, d.config.group) if n]


@dataclass(frozen=True)
class Pool:
    path: Path
    encoding: str
    verdicts: Path | None = None
    verdict_field: str | None = None
    id: str | None = None
    """The field of ids, where it has none of the usual names."""
    id_option: bool = False
    """Whether the command has --id, so that advice may name it."""
    notes: list[str] = field(default_factory=list, compare=False)
    """Once it is opened, the columns that were taken without being told."""

    @property
    def judged(self) -> bool:
        return bool(self.verdicts or self.verdict_field)

    @contextmanager
    def opened(self, dimensions: Sequence[Dimension]) -> Iterator[Callable[[], Judged]]:
        """A way to read the pool from its start, with the first dimension's verdicts."""
        named = [*filter(None, [self.verdict_field]), *named_fields(dimensions)]
        spelling = {name.casefold(): name for name in named}
        own = item_headings(self.path, self.encoding, self.id, named, option=self.id_option)
        self.notes[:] = own.notes
        if self.verdicts is None:
            yield lambda: self._with_field(self._items(spelling, own.id))
            return
        try:
            # With no name, SQLite keeps the table in a temporary file of its own.
            with closing(sqlite3.connect("")) as index:
                self._index(index, self.verdicts, dimensions[0])
                yield lambda: self._joined(self._items(spelling, own.id), index)
        except sqlite3.OperationalError as error:
            raise Unfinished(
                f"{self.verdicts}: cannot be indexed: {error}. Make room for temporary files."
            ) from None

    def _verdict_headings(self, path: Path, dimension: Dimension) -> Headings:
        scored = bool(dimension.config.form.score)
        return verdict_headings(path, self.encoding, scored=scored, named=self.id)

    def verdict_rows(
        self, dimension: Dimension, ids: Collection[str], lead: bool
    ) -> list[dict[str, str]]:
        """The verdict file's rows for these ids. Those that name no dimension are the lead's."""
        form = dimension.config.form
        columns = ["id", "label", "dimension", "explanation", "fingerprint"]
        columns += [] if form.plain else ["score", "confidence", "deferred"]
        required = 1 if form.score else 2
        names = {dimension.name.casefold(), *([""] if lead else [])}
        headings = self._verdict_headings(path := Path(str(self.verdicts)), dimension)
        found = headings.rows(path, columns[:required], columns[required:], self.encoding)
        rows = {c[0]: c for _, c in found if c[0] in ids and c[2].casefold() in names}
        return [dict(zip(columns, rows[id_], strict=True)) for id_ in ids if id_ in rows]

    def _items(self, spelling: Mapping[str, str], id_name: str | None) -> Iterator[Item]:
        """A field that a config names, in any letter case, gets the config's spelling."""
        for item in stream_items(self.path, self.encoding, id_name):
            for name in list(item.fields):
                if (own := spelling.get(name.casefold(), name)) not in item.fields:
                    item.fields[own] = item.fields.pop(name)
            yield item

    def _with_field(self, items: Iterator[Item]) -> Judged:
        name = self.verdict_field
        for item in items:
            # Taken out, so that neither a rater nor the judge can come to see it.
            yield item, spell(item.fields.pop(name)) if name in item.fields and name else None

    def _joined(self, items: Iterator[Item], index: sqlite3.Connection) -> Judged:
        find = index.cursor().execute
        for item in items:
            found = find("SELECT label FROM verdict WHERE id = ?", (item.id,)).fetchone()
            yield item, found and found[0]

    def _index(self, index: sqlite3.Connection, path: Path, dimension: Dimension) -> None:
        names, match = ("", dimension.name.casefold()), dimension.scale.match
        scored = bool(dimension.config.form.score)
        columns = ["id", "label", "dimension", *["score"] * scored]
        required = 1 if scored else 2
        headings = self._verdict_headings(path, dimension)
        self.notes.extend(headings.notes)
        rows = headings.rows(path, columns[:required], columns[required:], self.encoding)
        index.execute("CREATE TABLE verdict (id TEXT, label TEXT, line INTEGER)")
        index.executemany(
            "INSERT INTO verdict VALUES (?, ?, ?)",
            (
                (id_, "".join(score)[:40] or match(raw) or raw[:40], line)
                for line, (id_, raw, named, *score) in rows
                if named.casefold() in names
            ),
        )
        if not scored and headings.label.casefold() not in ("label", "verdict"):
            _require_labels(index, path, headings.label, dimension)
        index.execute("CREATE INDEX by_id ON verdict (id, label)")
        clash = index.execute(
            "SELECT min(line), max(line) FROM verdict WHERE id = (SELECT id FROM verdict "
            "GROUP BY id HAVING min(label) <> max(label) LIMIT 1)"
        ).fetchone()
        if clash[0]:
            problem = f"line {clash[0]} has the same id, and their labels differ. Keep one."
            raise InputError.at(path, clash[1], problem)

    def no_verdict(self, item: Item) -> InputError:
        if self.verdicts:
            return item.error(
                f"{self.verdicts} has no verdict for this item. Add a row for each item of the "
                "pool, with an empty label if the judge gave none."
            )
        return item.error(
            f"the item has no field {self.verdict_field!r}. It has {listed(list(item.fields))}. "
            "Correct --verdict-field, or add the field, as null if the judge gave no verdict."
        )


def _require_labels(
    index: sqlite3.Connection, path: Path, column: str, dimension: Dimension
) -> None:
    """A column that was taken for its name may hold something else, such as the model's name."""
    labels = dimension.scale.labels
    query = f"SELECT avg(label IN ({', '.join('?' * len(labels))})) FROM verdict WHERE label <> ''"
    share = index.execute(query, labels).fetchone()[0]
    if share is not None and share < 0.5:
        problem = (
            f"most values of {column!r} are not on the scale {labels}. Name the column of "
            "verdicts `verdict`."
        )
        raise InputError.at(path, None, problem)
