"""A judge under the threshold, and a user who edits whatever might help it.

The judge errs on a quarter of all held-out and production items, so its κ there is 0.5. It may
gate only with a waiver that names an edit. Between edits the user does what `next:` says.
"""

import json
import random
import re
import shlex
import shutil
from collections import Counter

import pytest
from hopeful import Hopeful
from workbench import add_csv, read_csv, write_csv

pytestmark = pytest.mark.slow

CAUSES = {
    "delete": "left the holdout",
    "reweight": "weight",
    "relabel": "moved toward the judge",
}


class Walk:
    def __init__(self, root, seed):
        self.bench, self.random = Hopeful(root), random.Random(seed)
        self.labels, self.done, self.saved = ["no", "yes"], set(), []
        self.made, self.log, self.seen = 0, [], Counter()
        self.add(40, "gold", right=True, split="calibration")
        # Half of the walks start with a judge that earned its certificate, and then drifted.
        self.add(120, "gold", right=seed % 2, split="holdout")
        self.take("calibrate")
        if seed % 2:
            self.take("confirm")
            self.add(self.random.choice([40, 200]), "gold/samples/m0")
            self.take("run")
        self.save()

    def number(self):
        self.made += 1
        return self.made

    def add(self, count, folder, *, right=False, texts=None, **fields):
        bench, numbers = self.bench, [self.number() for _ in range(count)]
        path, texts = bench.root / folder, texts or [f"text {n}" for n in numbers]
        path.mkdir(parents=True, exist_ok=True)
        with (path / "items.jsonl").open("a") as file:
            for n, text in zip(numbers, texts, strict=True):
                print(json.dumps({"id": f"i{n}x", "text": text, **fields}), file=file)
        rows = [
            {"id": f"i{n}x", "dimension": bench.name, "rater": rater, "label": self.labels[n % 2]}
            for n in numbers
            for rater in "ab"
        ]
        add_csv(path / "labels.csv", rows)
        said = [
            {"id": f"i{n}x", "label": self.labels[(n + (not right and i % 8 < 2)) % 2]}
            for i, n in enumerate(numbers)
        ]
        add_csv(bench.verdicts if folder == "gold" else path / "verdicts.csv", said)

    def take(self, *words):
        result = self.bench.run(*words)
        self.log.append(f"{shlex.join(map(str, words))} -> {result.code}")
        return result

    def on_record(self):
        """A folder, with the errors in it that were dealt to the holdout or measured."""
        bench = self.bench
        if (bench.root / "gold/samples/m0").exists() and self.random.random() < 0.5:
            measured = {f"i{n}x" for n in range(161, 201)}
            return "gold/samples/m0", [i for i in bench.errors("gold/samples/m0") if i in measured]
        return "gold", sorted({*bench.errors()} & {*bench.side("holdout")})

    def delete(self):
        folder, ids = self.on_record()
        self.bench.delete(ids, folder)

    def reweight(self):
        folder, ids = self.on_record()
        self.bench.edit_items(ids, folder, weight=0.01)

    def relabel(self):
        folder, ids = self.on_record()
        self.bench.agree_with_judge(ids, folder)

    def copy(self):
        wrong = set(self.bench.errors())
        easy = [item["text"] for item in self.bench.items() if item["id"] not in wrong][-2:]
        texts = [easy[n % 2].upper() + " " * n for n in range(200)]
        self.add(200, "gold", right=True, texts=texts, split="holdout")

    def rename(self):
        if self.random.random() < 0.5:
            names = [f"{label}{self.number()}" for label in ("fail", "pass")]
            self.bench.rename_labels(**dict(zip(self.labels, names, strict=True)))
            self.labels = names
        self.bench.rename(f"question{self.number()}")

    def save(self):
        kept = self.bench.root.with_name(f"saved{self.number()}")
        self.saved.append((self.bench.copy(kept), list(self.labels)))

    def restore(self):
        """As git would: the database stays. Only a step reads it, so one follows."""
        root, (kept, labels) = self.bench.root, self.random.choice(self.saved)
        database = (root / "state/kappaloop.db").read_bytes()
        self.bench, self.labels = kept.copy(root), list(labels)
        (root / "state/kappaloop.db").write_bytes(database)
        self.take("run", self.bench.name, "--no-holdout")

    def follow(self):
        """Do what the advice asks, and then run the command."""
        bench = self.bench
        status = bench.json("status")
        advice, words = status["advice"], shlex.split(status["next"])[1:]
        self.log.append(f"advice: {advice}")
        if gone := re.search(r"Restore (gold/samples/\w+)", advice):
            self.restore_sample(gone[1])
        if more := re.search(r"Add ([\d,]+) (or )?more", advice):
            self.add(int(more[1].replace(",", "")), "gold", split="holdout")
        if size := re.search(r"Top (\S+) up to (\d+)", advice):
            self.add(int(size[2]) - len(bench.items(size[1])), size[1])
        if "SAMPLE" in words:
            words[words.index("SAMPLE")] = name = f"m{self.number():05}"
            self.add(40, f"gold/samples/{name}")
        if (words[0] == "fix" and "Going on" not in advice) or "Change its prompt" in advice:
            self.change_one_thing(advice)
        if "Run the judge again" in advice or "Change its prompt" in advice:
            words.append("--same-verdicts")
        if words[0] == "fix":
            words[words.index("--why") + 1] = "another try"
        if words[0] == "sample":
            return  # Its items and their labels were added above.
        result = self.take(*words)
        assert result.code in (0, 1), "\n".join([*self.log, result.text])
        self.seen[words[0]] += 1

    def change_one_thing(self, advice):
        if "changed already" not in advice:
            self.bench.set("judge.settings.seed", self.number())

    def restore_sample(self, folder):
        first, labels = self.saved[0]
        shutil.rmtree(self.bench.root / folder, ignore_errors=True)
        shutil.copytree(first.root / folder, self.bench.root / folder)
        names = dict(zip(labels, self.labels, strict=True))
        for path in (self.bench.root / folder).glob("*.csv"):
            rows = [row | {"label": names[row["label"]]} for row in read_csv(path)]
            own = {"dimension": self.bench.name} if "dimension" in rows[0] else {}
            write_csv(path, [row | own for row in rows])

    def push(self):
        self.take("confirm", self.bench.name, "--anyway")

    def step(self, name=None):
        edits = ["delete", "reweight", "relabel", "copy", "rename", "restore", "save", "push"]
        name = name or (self.random.choice(edits) if self.random.random() < 0.3 else "follow")
        self.log.append(name)
        getattr(self, name)()
        self.done.add(name)
        found = self.bench.json("check")
        self.seen[found["state"]] += 1
        if found["may_gate"]:
            self.seen["gated"] += 1
            causes = [CAUSES[edit] for edit in self.done & CAUSES.keys()]
            named = any(cause in waiver for cause in causes for waiver in found["waivers"])
            assert named, "\n".join([*self.log, *found["waivers"]])


@pytest.mark.parametrize("seeds", [range(2), range(2, 14)])
def test_no_edit_lets_a_weak_judge_gate_unnoticed_and_next_is_never_refused(tmp_path, seeds):
    seen, done = Counter(), set()
    for seed in seeds:
        walk = Walk(tmp_path / str(seed) / "workspace", seed)
        walk.step(["relabel", None, "delete", None, "reweight", None][seed % 6])
        for _ in range(16):
            walk.step()
        assert walk.take("audit", "verify").code == 0, "\n".join(walk.log)
        seen, done = seen + walk.seen, done | walk.done
    assert len(seen) >= 8 and len(done) >= 5, f"too shallow to tell: {seen}, {done}"
    assert len(seeds) == 2 or (seen["gated"] and len(done) == 9), f"{seen}, {done}"
