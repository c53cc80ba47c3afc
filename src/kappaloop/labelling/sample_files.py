"""The files that a draw changes. All are made ready before it is recorded, then moved in."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path

from kappaloop.errors import InputError
from kappaloop.files.tables import read_text
from kappaloop.files.writing import append_rows, codec_without_mark
from kappaloop.labelling.sample_draw import Pick
from kappaloop.loop.model import fingerprint
from kappaloop.loop.visibility import visible
from kappaloop.session.dimension_view import DimensionView
from kappaloop.workspace.gold import GOLD, ITEMS
from kappaloop.workspace.items import read_items
from kappaloop.workspace.pool import Pool
from kappaloop.workspace.verdicts import AnswerReader

ANCHORS = "anchors.csv"
ANCHOR_ITEMS = 10


@dataclass
class Stage:
    root: Path
    folder: Path
    copies: dict[Path, Path] = field(default_factory=dict)

    def copy(self, file: str) -> Path:
        """Where to edit a file of the workspace."""
        target = Path(os.path.realpath(self.root / file))
        if target not in self.copies:
            self.copies[target] = self.folder / f"{len(self.copies)}{Path(file).suffix}"
            if target.exists():
                shutil.copy(target, self.copies[target])
        return self.copies[target]

    def add_rows(
        self, file: str, rows: Sequence[Mapping[str, str]], header: Sequence[str], encoding: str
    ) -> None:
        try:
            append_rows(self.copy(file), rows, header, encoding=encoding)
        except InputError as error:
            named = str(error).replace(str(self.copy(file)), str(self.root / file))
            raise InputError(named) from None

    def move_in(self) -> None:
        """In the order of first use. Items go last, so they never arrive without the rest."""
        for target, copy in self.copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(copy, target)


@contextmanager
def staging(root: Path) -> Iterator[Stage]:
    """The caller holds the workspace's mutex, so what is found here is a killed draw's."""
    folder = root / "state" / "sample.tmp"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield Stage(root, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def add_items(
    stage: Stage, folder: str, picks: Sequence[Pick], weights: Sequence[float], encoding: str
) -> None:
    """Add lines to the items file. Those that it has stay as they are."""
    path = stage.copy(f"{folder}/{ITEMS}")
    unicode = codec_without_mark(encoding) == "utf-8"
    old = read_text(path, encoding) if path.exists() else ""
    lines = [""] if old and not old.endswith("\n") else []
    for pick, weight in zip(picks, weights, strict=True):
        item = pick.item
        split = {"split": item.split} if item.split and folder == GOLD else {}
        record = {"id": item.id, **item.fields, **split, "weight": weight}
        lines.append(json.dumps(record, ensure_ascii=not unicode))
    with path.open("a", encoding=codec_without_mark(encoding), newline="") as file:
        file.writelines(f"{line}\n" for line in lines)
        file.flush()
        os.fsync(file.fileno())
    try:
        read_items(path, encoding)
    except InputError:
        problem = "items can be added only to JSONL. Save it with one item on each line."
        raise InputError.at(stage.root / folder / ITEMS, None, problem) from None


def carry_verdicts(
    stage: Stage, view: DimensionView, file: str, pool: Pool, picks: Sequence[Pick], *, lead: bool
) -> int:
    """Put a recorded judge's verdicts where the loop reads them. Returns how many are missing."""
    config, have = view.dimension.config, view.filed(file)
    if pool.verdicts:
        rows = pool.verdict_rows(view.dimension, dict.fromkeys(p.item.id for p in picks), lead)
    elif pool.verdict_field and lead:
        rows = [{"id": pick.item.id, "label": pick.verdict or ""} for pick in picks]
    else:
        rows = []
    reader = AnswerReader(view.dimension.scale, config.form)

    def differs(row: Mapping[str, str]) -> bool:
        given = reader.verdict(*map(row.get, ("label", "score", "confidence", "deferred")))
        return have[row["id"]].text(config.form) != given.text(config.form)

    if clashes := sum(row["id"] in have and differs(row) for row in rows):
        problem = (
            f"it differs from the pool's verdicts on {clashes:,} of the drawn items. "
            "Give the verdicts of the same judge."
        )
        raise InputError.at(stage.root / file, None, problem)
    named = view.name if len(view.workspace.names) > 1 else ""
    if new := [{**row, "dimension": named} for row in rows if row["id"] not in have]:
        stage.add_rows(
            file, new, ("id",) if config.form.score else ("id", "label"), config.encoding
        )
    return sum(pick.item.id not in have for pick in picks) - len(new)


def add_anchors(stage: Stage, views: Sequence[DimensionView], folder: str) -> int:
    """Name calibration items to label again, taking the labels in turn. Returns how many."""
    rows = []
    for view in views:
        by_label, erased = defaultdict(list), view.erased
        for row in visible(view.sides, view.workspace.gold(view.name).rows):
            if row.gold and row.id not in erased:
                by_label[row.gold].append(row.id)
        piles = (
            sorted(by_label[k], key=lambda i: fingerprint([folder, i])) for k in sorted(by_label)
        )
        ids = list(filter(None, chain.from_iterable(zip_longest(*piles))))[:ANCHOR_ITEMS]
        rows += [{"id": id_, "dimension": view.name} for id_ in sorted(ids)]
    if not rows or (stage.root / folder / ANCHORS).exists():
        return 0
    header = ("id", "dimension", "rater", "label")
    stage.add_rows(f"{folder}/{ANCHORS}", rows, header, views[0].dimension.config.encoding)
    return len({row["id"] for row in rows})
