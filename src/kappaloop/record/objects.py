"""`state/objects/`: JSON files named by their SHA-256. They hold no item text or explanations."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from kappaloop.errors import BrokenRecord
from kappaloop.files.writing import write_atomic
from kappaloop.loop.model import Stored, canonical, sha256
from kappaloop.loop.rows import FIRST_COLUMNS, Row, later_values
from kappaloop.loop.sides import Sides, merge
from kappaloop.loop.standing import Standing
from kappaloop.loop.states import State
from kappaloop.record.formats import FORMAT, read_stored, require_known

M = TypeVar("M", bound=Stored)
DIGEST = re.compile("[0-9a-f]{64}")


def rows_text(rows: Sequence[Row]) -> str:
    """A later column is written only where a row uses it, so equal rows keep their digest."""
    later = sorted({name for row in rows for name in later_values(row)})
    columns = [*FIRST_COLUMNS, *later]
    return _listed("rows", {"columns": columns}, map(attrgetter(*columns), rows))


def parse_rows(stored: dict[str, Any]) -> list[Row]:
    named = (dict(zip(stored["columns"], values, strict=True)) for values in stored["data"])
    rows = []
    for fields in named:
        fields.update(slices=tuple(fields["slices"]), votes=tuple(fields.get("votes", ())))
        rows.append(Row(**fields))
    return rows


def _listed(kind: str, header: dict[str, object], lines: Iterable[object]) -> str:
    """One line an entry, so that the file can be read in a pull request."""
    opening = canonical({"format": FORMAT, "kind": kind, **header})[:-1]
    return opening + ',"data":[\n' + ",\n".join(map(canonical, lines)) + "\n]}\n"


class Objects:
    """What is put stays in memory until `write`, so a refused step leaves nothing behind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._staged: dict[str, str] = {}
        self._rows: dict[str, list[Row]] = {}
        self._models: dict[str, Stored] = {}

    def path(self, digest: str) -> Path:
        return self.folder / f"{digest}.json"

    def text(self, digest: str) -> str:
        if digest in self._staged:
            return self._staged[digest]
        path = self.path(digest)
        if not digest.isalnum() or not path.is_file():
            raise BrokenRecord(f"{path} is missing. Restore it from git.")
        text = read_stored(path).decode(errors="replace")
        if sha256(text) != digest:
            raise BrokenRecord(f"{path} was edited. Restore it from git.")
        return text

    def load(self, digest: str) -> dict[str, Any]:
        with self._reading(digest):
            stored: dict[str, Any] = json.loads(self.text(digest))
            require_known(stored["format"], self.path(digest))
        return stored

    def put(self, model: Stored) -> str:
        stored = {"format": FORMAT, "kind": model.KIND, "data": model.model_dump(mode="json")}
        return self.put_text(json.dumps(stored, sort_keys=True, indent=1) + "\n")

    def get(self, kind: type[M], digest: str) -> M:
        if not isinstance(model := self._models.get(digest), kind):
            with self._reading(digest):
                model = self._models[digest] = kind.model_validate(self.load(digest)["data"])
        return model

    @contextmanager
    def _reading(self, digest: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, RecursionError, TypeError, ValueError):
            raise BrokenRecord(
                f"{self.path(digest)} is not what the trail names it as. Restore state/ from git."
            ) from None

    def put_rows(self, rows: Sequence[Row]) -> str:
        return self.put_text(rows_text(sorted(rows, key=lambda row: row.id)))

    def rows(self, digest: str) -> list[Row]:
        if digest not in self._rows:
            # A step goes back to the same few; an audit passes through them all.
            if len(self._rows) >= 4:
                del self._rows[next(iter(self._rows))]
            with self._reading(digest):
                self._rows[digest] = parse_rows(self.load(digest))
        return self._rows[digest]

    def put_keys(self, keys: set[str]) -> str:
        return self.put_text(_listed("keys", {}, sorted(keys)))

    def keys(self, digest: str | None) -> set[str]:
        if not digest:
            return set()
        with self._reading(digest):
            return set(self.load(digest)["data"])

    def put_sides(self, sides: Sides) -> str:
        lines = ([id_, side, sides.keys[id_]] for id_, side in sorted(sides.side.items()))
        return self.put_text(_listed("sides", {"epoch": sides.epoch, "share": sides.share}, lines))

    def sides(self, digest: str) -> Sides:
        with self._reading(digest):
            stored = self.load(digest)
            side = {id_: side for id_, side, _ in stored["data"]}
            keys = {id_: keys for id_, _, keys in stored["data"]}
            return Sides(stored["epoch"], stored["share"], side, keys)

    def sides_of(self, standings: Sequence[Standing]) -> Sides:
        """The sides that several dimensions or branches recorded, as one."""
        recorded = {d: self.sides(d) for d in sorted({s.sides for s in standings if s.sides})}
        epoch = max((sides.epoch for sides in recorded.values()), default=0)
        for standing in standings:
            # One branch may draw the split again, unaware that another has measured on it.
            if standing.sides and standing.state != State.CALIBRATE:
                recorded[standing.sides].epoch = epoch
        found = list(recorded.values())
        return found[0] if len(found) == 1 else merge(found)

    def put_text(self, text: str) -> str:
        digest = sha256(text)
        self._staged[digest] = text
        return digest

    def write(self, mentioned_in: str) -> None:
        """Store the staged objects that new trail lines name."""
        for digest in sorted(self._staged.keys() & DIGEST.findall(mentioned_in)):
            data = self._staged[digest].encode()
            if not self.path(digest).is_file() or read_stored(self.path(digest)) != data:
                write_atomic(self.path(digest), data)
            del self._staged[digest]
