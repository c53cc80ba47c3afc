"""A pool of production items and its verdicts, in memory that does not grow with either."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kappaloop.errors import InputError, Unfinished
from kappaloop.files.cells import spell
from kappaloop.files.tables import listed, read_rows
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.items import Item, stream_items

Judged = Iterator[tuple[Item, str | None]]
"""Each item with its verdict as it is spelt: empty if unanswered, None if there is none."""


@dataclass(frozen=True)
class Pool:
    path: Path
    encoding: str
    verdicts: Path | None = None
    verdict_field: str | None = None
    id: str | None = None
    """The field of ids, where it has none of the usual names."""

    @property
    def judged(self) -> bool:
        return bool(self.verdicts or self.verdict_field)

    @contextmanager
    def opened(self, dimensions: Sequence[Dimension]) -> Iterator[Callable[[], Judged]]:
        """A way to read the pool from its start, with the first dimension's verdicts."""
        named = [n for d in dimensions for n in (*d.inputs, *d.config.slices, d.config.group)]
        spelling = {name.casefold(): name for name in (self.verdict_field, *named) if name}
        if self.verdicts is None:
            yield lambda: self._with_field(self._items(spelling))
            return
        try:
            # With no name, SQLite keeps the table in a temporary file of its own.
            with closing(sqlite3.connect("")) as index:
                self._index(index, self.verdicts, dimensions[0])
                yield lambda: self._joined(self._items(spelling), index)
        except sqlite3.OperationalError as error:
            raise Unfinished(
                f"{self.verdicts}: cannot be indexed: {error}. Make room for temporary files."
            ) from None

    def verdict_rows(
        self, dimension: Dimension, ids: Collection[str], lead: bool
    ) -> list[dict[str, str]]:
        """The verdict file's rows for these ids. Those that name no dimension are the lead's."""
        form = dimension.config.form
        columns = ["id", "label", "dimension", "explanation", "fingerprint"]
        columns += [] if form.plain else ["score", "confidence", "deferred"]
        required = 1 if form.score else 2
        names = {dimension.name.casefold(), *([""] if lead else [])}
        found = read_rows(
            Path(str(self.verdicts)),
            columns[:required],
            columns[required:],
            encoding=self.encoding,
            id_name=self.id,
        )
        rows = {c[0]: c for _, c in found if c[0] in ids and c[2].casefold() in names}
        return [dict(zip(columns, rows[id_], strict=True)) for id_ in ids if id_ in rows]

    def _items(self, spelling: Mapping[str, str]) -> Iterator[Item]:
        """A field that a config names, in any letter case, gets the config's spelling."""
        for item in stream_items(self.path, self.encoding, self.id):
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
        rows = read_rows(
            path, columns[:required], columns[required:], encoding=self.encoding, id_name=self.id
        )
        index.execute("CREATE TABLE verdict (id TEXT, label TEXT, line INTEGER)")
        index.executemany(
            "INSERT INTO verdict VALUES (?, ?, ?)",
            (
                (id_, "".join(score)[:40] or match(raw) or raw[:40], line)
                for line, (id_, raw, named, *score) in rows
                if named.casefold() in names
            ),
        )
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
