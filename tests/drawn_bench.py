"""A calibrated workspace with no holdout, simulated pools, and raters who know the truth."""

import json
import random

from workbench import Bench, add_csv, other, read_csv, write_csv


class DrawnBench(Bench):
    def calibrated(self, wrong=3, **settings):
        self.truth, self.said = {}, {}
        self.add(60, wrong, split="calibration", **settings.pop("fields", {}))
        for key, value in settings.items():
            self.set(key.replace("__", "."), value)
        self.run("calibrate", code=0)
        return self

    def pool(self, size=600, rare=0.5, wrong=0.0, name="pool", fields=None, errs=None):
        """Write a pool and its verdicts. Returns the arguments that open a look on them."""
        rng, items, verdicts = random.Random(name), [], []
        for n in range(size):
            id_, said = f"{name}{n:04}x", "no" if n < size * rare else "yes"
            mistaken = errs(n) if errs else rng.random() < wrong
            self.said[id_], self.truth[id_] = said, other(said) if mistaken else said
            items.append({"id": id_, "text": f"secret-{id_}", **(fields(n) if fields else {})})
            verdicts.append({"id": id_, "label": said})
        (self.root / f"{name}.jsonl").write_text("".join(json.dumps(i) + "\n" for i in items))
        write_csv(self.root / f"{name}.csv", verdicts)
        return "confirm", "--pool", f"{name}.jsonl", "--verdicts", f"{name}.csv"

    def open(self, **pool):
        return self.json(*self.pool(**pool), code=1)["look"]

    @property
    def look(self):
        return self.json("status")["look"]

    @property
    def folder(self):
        return self.trail()[-1]["standing"]["look"]["folder"]

    @property
    def look_labels(self):
        return self.root / self.folder / "labels.csv"

    def drawn(self):
        return [item["id"] for item in self.items(self.folder)]

    def label(self, ids=None, rater="a", wrong=()):
        """One label for each of these items, or of those that have none."""
        path = self.look_labels
        done = {row["id"] for row in read_csv(path)} if path.exists() else set()
        ids = [id_ for id_ in self.drawn() if id_ not in done] if ids is None else ids
        labels = {id_: other(self.truth[id_]) if id_ in wrong else self.truth[id_] for id_ in ids}
        rows = [{"id": i, "dimension": self.name, "rater": rater, "label": labels[i]} for i in ids]
        add_csv(path, rows)

    def finish(self):
        """Label and count until the look ends. Returns the last status."""
        while True:
            self.label()
            found = self.json("confirm")
            if found["look"]["status"] != "open":
                return found

    def stored(self, digest):
        return json.loads((self.root / f"state/objects/{digest}.json").read_text())["data"]

    @property
    def draw(self):
        return self.stored(self.trail()[-1]["standing"]["look"]["draw"])

    def verified(self):
        self.run("audit", "verify", code=0)
        return True
