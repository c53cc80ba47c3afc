"""Imported fields, merged into a folder's items.jsonl."""

import json
from collections.abc import Collection
from typing import Any

from kappaloop.errors import InputError
from kappaloop.exchange.formats.names import is_input
from kappaloop.exchange.importing.edits import Edits
from kappaloop.files.cells import mend, number, spell
from kappaloop.files.tables import listed, read_text
from kappaloop.files.writing import codec_without_mark
from kappaloop.loop.rows import CALIBRATION, HOLDOUT
from kappaloop.loop.wording import count
from kappaloop.workspace.dimension import inside
from kappaloop.workspace.gold import ITEMS
from kappaloop.workspace.items import stream_items
from kappaloop.workspace.tombstones import TOMBSTONE

Fields = dict[str, Any]


class Items:
    """A folder's items as they would be after the import."""

    def __init__(self, edits: Edits, folder: str, encoding: str) -> None:
        self.edits, self.folder, self.encoding = edits, folder, encoding
        self.file = f"{folder}/{ITEMS}"
        self.path = edits.root / self.file
        self.old: dict[str, Fields] = {}
        for item in stream_items(self.path, encoding) if self.path.exists() else ():
            own = {"split": item.split, "weight": None if item.weight == 1 else item.weight}
            self.old[item.id] = item.fields | {k: v for k, v in own.items() if v}
        self.now = dict(self.old)

    def merge(self, incoming: dict[str, Fields]) -> None:
        replaced, names = 0, set[str]()
        for id_, fields in _in_our_terms(incoming, self.edits, self.file).items():
            old = self.old.get(id_)
            if old is None:
                self.now[id_] = fields
                continue
            if TOMBSTONE in old:
                self.edits.notes.append("An item that was erased here stays erased.")
                continue
            # An empty cell says nothing, and 7 in CSV is the 7 in JSON.
            new = {k: v for k, v in fields.items() if _text(v) not in ("", _text(old.get(k)))}
            self.now[id_] = old | new
            if clashes := [name for name in new if _text(old.get(name))]:
                replaced += 1
                names.update(clashes)
        if replaced:
            what = f"{count(replaced, 'item')} in {self.file} (fields {listed(sorted(names))})"
            self.edits.altered.append(what)

    def cover(self, ids: Collection[str]) -> None:
        """Where there is an items file, every labelled id must be in it."""
        if self.old or any(self.now.values()):
            self.now |= {id_: {} for id_ in ids if id_ not in self.now}

    def inputs(self, ids: Collection[str]) -> list[str]:
        """The fields that a judge would have seen: those named so, prose and images."""
        records = [self.now.get(id_, {}) for id_ in ids]
        names = dict.fromkeys(name for record in records for name in record)
        chosen = [n for n in names if is_input(n, [r.get(n) for r in records], self._exists)]
        for id_, record in zip(ids, records, strict=True):
            if id_ not in self.old and any(name in record for name in chosen):
                self.now[id_] = record | {name: "" for name in chosen if name not in record}
        return [name for name in chosen if all(name in self.now.get(id_, ()) for id_ in ids)]

    def _exists(self, image: str) -> bool:
        return bool((path := inside(self.edits.root, image)) and path.is_file())

    def finish(self) -> None:
        if not (self.old or any(self.now.values())):
            return
        new = [id_ for id_ in self.now if id_ not in self.old]
        changed = [id_ for id_, fields in self.old.items() if self.now[id_] != fields]
        if not (new or changed):
            return
        self.edits.touched[self.folder, ""].update(new, changed)
        self.edits.counts[""].update({"new_items": len(new), "changed_items": len(changed)})
        kept = read_text(self.path, self.encoding).rstrip() if self.old and not changed else ""
        # A file that is one JSON array cannot be added to.
        ids = new if kept.startswith("{") else self.now
        lines = [kept] if ids is new else []
        plain = not self.encoding.lower().replace("-", "").startswith("utf")
        lines += (
            json.dumps({"id": i, **self.now[i]}, ensure_ascii=plain, default=str) for i in ids
        )
        text = "\n".join(lines) + "\n"
        codec = codec_without_mark(self.encoding)
        self.edits.files[self.file] = (text if text.isascii() else mend(text)).encode(codec)


def _text(value: object) -> str:
    return spell(value).replace("\r\n", "\n")


def _in_our_terms(items: dict[str, Fields], edits: Edits, file: str) -> dict[str, Fields]:
    """`id`, `split` and `weight` mean something to a workspace."""
    renamed = {}
    for name in dict.fromkeys(name for fields in items.values() for name in fields):
        if (own := name.lower()) not in ("id", "split", "weight"):
            continue
        values = {spell(fields.get(name)).lower() for fields in items.values()}
        if own == "id" or (own == "split" and not values <= {"", CALIBRATION, HOLDOUT}):
            edits.notes.append(
                f"The field {name!r} is kept as 'source_{own}'."
                + (" Only calibration and holdout name a side." if own == "split" else "")
            )
            own = f"source_{own}"
        renamed[name] = own
    if not renamed:
        return items
    found = {}
    for id_, fields in items.items():
        record = {renamed.get(name, name): value for name, value in fields.items()}
        if split := spell(record.pop("split", None)).lower():
            record["split"] = split
        if (text := spell(record.pop("weight", None))) and (weight := _weight(text)) != 1:
            record["weight"] = weight
        found[id_] = record
    if weighted := sum("weight" in record for record in found.values()):
        column = next(name for name, own in renamed.items() if own == "weight")
        edits.notes.append(
            f"The column {column!r} is taken as item weights, on {count(weighted, 'item')}: an "
            "item of weight 3 counts three times in κ and in pass rates. If it means something "
            "else, such as a parcel's weight, give the column another name. Once it has been "
            f"imported, also delete `weight` from the items in {file}."
        )
    return found


def _weight(text: str) -> float:
    if not 1e-9 <= (weight := float(number(text) or 0)) <= 1e9:
        raise InputError(
            f"an item's weight is {text[:40]!r}. Write a number above 0, such as 2.5, or rename "
            "the column if it is no sampling weight."
        )
    return weight
