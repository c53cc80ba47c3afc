"""The demo's second workspace: a few labels and a pool, with a simulated judge and raters."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

from kappaloop.files.tables import read_rows
from kappaloop.files.writing import csv_text
from kappaloop.workspace.gold import GOLD, ITEMS, LABELS

FOLDER, DIMENSION = "drawn-look", "totals"
POOL, POOL_VERDICTS = "pool.jsonl", "pool-verdicts.csv"
LABELLED, UNLABELLED = 66, 1000

_JUDGE_ERRS = 0.04
_RATERS = ("simulated-1", "simulated-2")
_CONFIG = """\
# Does the stated total match the deposits? The cases, the raters and the judge are simulated.

labels = ["no", "yes"]
positive = "yes"
inputs = ["deposits", "total"]

[judge]
model = "simulated"
prompt_id = "v1"
verdicts = "gold/verdicts/totals-v1.csv"

[gate]
holdout_share = 0
"""


class PoolExample:
    def __init__(self, parent: Path) -> None:
        self.root = parent / FOLDER
        self._truth: dict[str, str] = {}
        self._random = random.Random(0)
        self._write(f"configs/{DIMENSION}.toml", _CONFIG)
        self._add_cases(LABELLED, f"{GOLD}/{ITEMS}", f"{GOLD}/verdicts/{DIMENSION}-v1.csv")
        self._add_cases(UNLABELLED, POOL, POOL_VERDICTS)
        self.label(GOLD)

    def label(self, folder: str) -> None:
        """The raters give every item of this folder its true label."""
        ids = [id_ for _, (id_,) in read_rows(self.root / folder / ITEMS, ["id"])]
        rows = [(id_, DIMENSION, rater, self._truth[id_]) for id_ in ids for rater in _RATERS]
        self._write(f"{folder}/{LABELS}", csv_text(["id", "dimension", "rater", "label"], rows))

    def _add_cases(self, number: int, items: str, verdicts: str) -> None:
        lines, said = zip(*(self._case() for _ in range(number)), strict=True)
        self._write(items, "".join(lines))
        self._write(verdicts, csv_text(["id", "label"], said))

    def _case(self) -> tuple[str, Iterable[str]]:
        """An item's line, and the judge's row for it."""
        id_, chance = f"case-{len(self._truth) + 1:04}", self._random
        deposits = [chance.randrange(500, 9900, 10) for _ in range(3)]
        right = chance.random() < 0.6
        total = sum(deposits) + (0 if right else chance.choice([-1000, -90, 90, 1000]))
        self._truth[id_] = "yes" if right else "no"
        verdict = "yes" if right != (chance.random() < _JUDGE_ERRS) else "no"
        return json.dumps({"id": id_, "deposits": deposits, "total": total}) + "\n", (id_, verdict)

    def _write(self, file: str, text: str) -> None:
        (self.root / file).parent.mkdir(parents=True, exist_ok=True)
        (self.root / file).write_text(text, "utf-8")
