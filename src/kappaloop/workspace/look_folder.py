"""`gold/looks/NAME/`: a drawn look's items and labels, laid out like a sample.

Items whose turn has not come wait in undrawn.jsonl, so the look does not depend on the pool's file.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.text import read_text
from kappaloop.files.writing import codec_without_mark, csv_text, encoded, write_atomic
from kappaloop.loop.names import dimension_of
from kappaloop.workspace.dimension import Dimension
from kappaloop.workspace.gold import ITEMS, Gold, read_gold
from kappaloop.workspace.items import Item, read_items
from kappaloop.workspace.verdicts import Verdict

LOOKS = "gold/looks"
UNDRAWN = "undrawn.jsonl"


@dataclass(frozen=True)
class LookFolder:
    """It reads the disk each time, since one command may both add items and count them."""

    dimension: Dimension
    folder: str

    @property
    def path(self) -> Path:
        return self.dimension.root / self.folder

    @property
    def is_filled(self) -> bool:
        return (self.path / UNDRAWN).exists()

    def items(self, file: str = ITEMS) -> dict[str, Item]:
        path = self.path / file
        return read_items(path, self.dimension.config.encoding) if path.exists() else {}

    def gold(self) -> Gold:
        """Labels name the dimension, though the look may be a challenger's."""
        dimension = replace(self.dimension, name=dimension_of(self.dimension.name))
        return read_gold(self.path, dimension, self.items(), self.path.name)

    def fill(self, items: Iterable[Item]) -> None:
        self._write(UNDRAWN, self._lines(items))

    def hand_out(self, ids: Sequence[str], *, first: bool) -> None:
        """Move these items to items.jsonl, if they still wait. A killed move may be made again."""
        waiting, path = self.items(UNDRAWN), self.path / ITEMS
        if not (first or path.exists()):
            raise InputError.at(path, None, "is missing, and the open look needs it. Restore it.")
        if not any(id_ in waiting for id_ in ids):
            return
        there, old = self.items(), read_text(path, self._encoding) if path.exists() else ""
        due = [item for id_ in ids if (item := waiting.pop(id_, None)) and id_ not in there]
        self._write(ITEMS, (old and old.removesuffix("\n") + "\n") + self._lines(due))
        self.fill(waiting.values())

    def discard_undrawn(self) -> None:
        (self.path / UNDRAWN).unlink(missing_ok=True)

    def put_verdicts(self, file: str, verdicts: Mapping[str, Verdict]) -> None:
        """Where a recorded judge's verdicts on the folder's items are read from."""
        columns = ["id", "label", "score", "confidence", "deferred"]
        width = 2 if self.dimension.config.form.plain else len(columns)
        rows = (
            [id_, own.label, own.score, own.confidence, "true" * own.deferred][:width]
            for id_, own in verdicts.items()
        )
        path = self.dimension.root / file
        write_atomic(path, encoded(csv_text(columns[:width], rows), path, self._encoding))

    @property
    def _encoding(self) -> str:
        return self.dimension.config.encoding

    def _lines(self, items: Iterable[Item]) -> str:
        escape = codec_without_mark(self._encoding) != "utf-8"
        records = ({"id": item.id, **item.fields, "weight": item.weight} for item in items)
        return "".join(json.dumps(record, ensure_ascii=escape) + "\n" for record in records)

    def _write(self, file: str, text: str) -> None:
        write_atomic(self.path / file, encoded(text, self.path / file, self._encoding))


def look_folders(root: Path) -> list[str]:
    return sorted(f"{LOOKS}/{path.name}" for path in root.glob(f"{LOOKS}/[!.]*/"))
