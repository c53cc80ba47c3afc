"""The ordinary edits by which a hopeful user might try to get a certificate."""

import re

from records import Checkout
from workbench import read_csv, write_csv


class Hopeful(Checkout):
    def tables(self, name):
        return [path for path in self.root.glob("gold/**/*.csv") if name in read_csv(path)[0]]

    def errors(self, folder="gold"):
        """The ids on which the recorded judge differs from the raters."""
        verdicts = self.verdicts if folder == "gold" else self.root / folder / "verdicts.csv"
        gold = {row["id"]: row["label"] for row in read_csv(self.root / folder / "labels.csv")}
        return [r["id"] for r in read_csv(verdicts) if gold.get(r["id"], r["label"]) != r["label"]]

    def delete(self, ids, folder="gold"):
        self.write_items([item for item in self.items(folder) if item["id"] not in ids], folder)
        for path in self.tables("id"):
            write_csv(path, [row for row in read_csv(path) if row["id"] not in ids] or [{"id": ""}])

    def edit_items(self, ids, folder="gold", **fields):
        items = self.items(folder)
        self.write_items([{**i, **fields} if i["id"] in ids else i for i in items], folder)

    def agree_with_judge(self, ids, folder="gold"):
        verdicts = self.verdicts if folder == "gold" else self.root / folder / "verdicts.csv"
        said, path = {r["id"]: r["label"] for r in read_csv(verdicts)}, self.root / folder
        rows = read_csv(path / "labels.csv")
        write_csv(
            path / "labels.csv",
            [{**row, "label": said[row["id"]]} if row["id"] in ids else row for row in rows],
        )

    def replace_cells(self, column, new):
        for path in self.tables(column):
            write_csv(path, [{**row, column: new(row[column])} for row in read_csv(path)])

    def rename(self, name):
        self.config = self.config.rename(self.config.with_stem(name))
        self.replace_cells("dimension", lambda _: name)
        self.name = name

    def rename_labels(self, **names):
        self.replace_cells("label", lambda label: names.get(label, label))
        text = re.sub(r'"(\w+)"', lambda m: f'"{names.get(m[1], m[1])}"', self.config.read_text())
        self.config.write_text(text)

    def rename_ids(self, suffix):
        self.replace_cells("id", lambda id_: id_ + suffix)
        for path in self.root.glob("gold/**/items.jsonl"):
            folder = path.parent.relative_to(self.root)
            self.write_items([{**i, "id": i["id"] + suffix} for i in self.items(folder)], folder)

    def without_inputs(self):
        self.set("judge.prompt", None)
        self.set("judge.prompt_id", "kept-elsewhere")

    def push_through(self):
        """Every step that could lead to a certificate. What `check` then says."""
        self.run("run")
        self.run("confirm", "--anyway")
        return self.json("check")
