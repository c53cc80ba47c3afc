"""Simulated workspaces, and the command line run in this process."""

import contextlib
import csv
import io
import json
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import tomlkit

ROOT = Path(__file__).parents[1]
main = entry_points(group="console_scripts")["kappaloop"].load()
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")

PROMPT = """# Role
You review answers.

# Rubric
Say yes when the answer is right.

# Examples

# Task
Is this right? {{ text }}
"""


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def text(self):
        """All that was printed, with line wrapping undone."""
        return " ".join(f"{self.out} {self.err}".split())

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main([str(argument) for argument in arguments])
    assert "Traceback" not in err.getvalue(), err.getvalue()
    return Run(stop.value.code or 0, out.getvalue(), err.getvalue())


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows, header=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, header or list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def add_csv(path, rows):
    write_csv(path, [*(read_csv(path) if path.exists() else []), *rows])


def other(label):
    return "no" if label == "yes" else "yes"


class Bench:
    """A workspace with a yes/no dimension, two raters and a recorded judge.

    Item `i0007x` has the text `secret-0007x`, so a search of any output finds a leak of either.
    Odd numbers are labelled yes.
    """

    def __init__(self, root, name="quality"):
        self.root, self.name, self.made = Path(root), name, 0
        self.config = self.root / f"configs/{name}.toml"
        self.prompt = self.root / f"configs/prompts/{name}.md"
        self.verdicts = self.root / f"gold/verdicts/{name}.csv"
        self.labels = self.root / "gold/labels.csv"
        self.prompt.parent.mkdir(parents=True, exist_ok=True)
        self.verdicts.parent.mkdir(parents=True, exist_ok=True)
        self.prompt.write_text(PROMPT)
        self.config.write_text(
            f'labels = ["no", "yes"]\npositive = "yes"\n\n[judge]\nmodel = "simulated-1"\n'
            f'prompt = "configs/prompts/{name}.md"\nverdicts = "gold/verdicts/{name}.csv"\n'
        )

    def add(self, count, wrong=0, *, sample=None, raters=("a", "b"), **fields):
        """New labelled items, on the first `wrong` of which the judge errs. Returns their ids."""
        folder = self.root / (f"gold/samples/{sample}" if sample else "gold")
        folder.mkdir(parents=True, exist_ok=True)
        numbers = range(self.made, self.made + count)
        self.made += count
        gold = {f"i{n:04}x": "yes" if n % 2 else "no" for n in numbers}
        with (folder / "items.jsonl").open("a") as file:
            for id_ in gold:
                print(json.dumps({"id": id_, "text": f"secret-{id_[1:]}", **fields}), file=file)
        add_csv(
            folder / "labels.csv",
            [
                {"id": id_, "dimension": self.name, "rater": rater, "label": label}
                for id_, label in gold.items()
                for rater in raters
            ],
        )
        add_csv(
            folder / "verdicts.csv" if sample else self.verdicts,
            [
                {"id": id_, "label": other(label) if i < wrong else label}
                for i, (id_, label) in enumerate(gold.items())
            ],
        )
        return list(gold)

    def set(self, key, value):
        """Set a dotted key of the config. None deletes it."""
        config = tomlkit.parse(self.config.read_text())
        *tables, last = key.split(".")
        table = config
        for name in tables:
            table = table.setdefault(name, {})
        if value is None:
            del table[last]
        else:
            table[last] = value
        self.config.write_text(tomlkit.dumps(config))

    def edit_prompt(self, section="Rubric", line="Mind the details."):
        text = self.prompt.read_text()
        self.prompt.write_text(text.replace(f"# {section}\n", f"# {section}\n{line}\n"))

    def items(self, folder="gold"):
        lines = (self.root / folder / "items.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def write_items(self, items, folder="gold"):
        text = "".join(json.dumps(item) + "\n" for item in items)
        (self.root / folder / "items.jsonl").write_text(text)

    def edit_item(self, id_, **fields):
        self.write_items([{**i, **fields} if i["id"] == id_ else i for i in self.items()])

    def remove(self, *ids):
        self.write_items([item for item in self.items() if item["id"] not in ids])
        write_csv(self.labels, [row for row in read_csv(self.labels) if row["id"] not in ids])

    def flip(self, path, *ids, rater=None):
        """Turn over these ids' labels, in a file of labels or verdicts."""
        rows = read_csv(path)
        for row in rows:
            own = row.get("dimension", self.name) == self.name
            if own and row["id"] in ids and rater in (None, row.get("rater")):
                row["label"] = other(row["label"])
        write_csv(path, rows)

    def rejudge(self, wrong=(), also=()):
        """Record new verdicts on gold and on the ids `also`: right on all but `wrong`."""
        ids = [*(item["id"] for item in self.items()), *also]
        right = {id_: "yes" if int(id_[1:-1]) % 2 else "no" for id_ in ids}
        rows = [{"id": i, "label": other(v) if i in wrong else v} for i, v in right.items()]
        write_csv(self.verdicts, rows)

    def side(self, side):
        """The ids that the record has on a side, read from its files as an auditor would."""
        found = {}
        for trail in sorted(self.root.glob("state/*.trail.jsonl")):
            digest = json.loads(trail.read_text().splitlines()[-1])["standing"].get("sides")
            stored = (self.root / f"state/objects/{digest}.json").read_text() if digest else "{}"
            for id_, own, _ in json.loads(stored).get("data", []):
                found[id_] = "calibration" if found.get(id_) == "calibration" else own
        return sorted(id_ for id_, own in found.items() if own == side)

    @property
    def trail_path(self):
        return self.root / f"state/{self.name}.trail.jsonl"

    @property
    def lock_path(self):
        return self.root / f"state/{self.name}.lock.json"

    def trail(self):
        path = self.trail_path
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def run(self, *arguments, code=None):
        result = cli("-C", self.root, *arguments)
        assert code in (None, result.code), f"exit {result.code}\n{result.out}{result.err}"
        return result

    def json(self, *arguments, code=None):
        """This dimension's part of a command's JSON."""
        return self.run(*arguments, "--json", code=code).json["dimensions"][self.name]

    @property
    def state(self):
        return self.json("status")["state"]

    def freeze(self):
        """Take a judge with a few errors from new gold to frozen."""
        self.add(60, 2, split="calibration")
        self.add(100, 2, split="holdout")
        self.run("run", code=0)
        return self
