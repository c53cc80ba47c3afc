import shutil

import pytest
from fake_judge import fake_judge  # noqa: F401
from records import Checkout
from remembered import frozen, remembered_intervals  # noqa: F401
from workbench import other, read_csv, write_csv


class Challenger:
    """A recorded challenger of a bench's dimension."""

    def __init__(self, bench, name):
        self.bench, self.name = bench, f"{bench.name}@{name}"
        self.config = bench.root / f"configs/{self.name}.toml"
        self.file = f"{self.name}.csv"

    def start(self, wrong=()):
        self.bench.run("init", self.name, "--model", f"model-{self.name[8:]}", code=0)
        return self.answer(wrong)

    def answer(self, wrong=(), sample=None):
        """Its verdicts on gold or on a sample: right on all but `wrong`."""
        folder = f"gold/samples/{sample}" if sample else "gold"
        right = {r["id"]: r["label"] for r in read_csv(self.bench.root / folder / "labels.csv")}
        rows = [{"id": i, "label": other(v) if i in wrong else v} for i, v in right.items()]
        write_csv(self.bench.root / folder / "verdicts" / self.file, rows)
        return self

    def run(self, command, *arguments, code=None):
        return self.bench.run(command, self.name, *arguments, code=code)

    def json(self, command, *arguments, code=None):
        return self.run(command, *arguments, "--json", code=code).json["dimensions"][self.name]

    def promote(self, code=0):
        return self.run("promote", "--why", "It is cheaper.", code=code)


@pytest.fixture
def bench(tmp_path):
    return Checkout(tmp_path / "workspace")


@pytest.fixture
def challenger(frozen):  # noqa: F811
    return lambda name: Challenger(frozen, name)


_certified = {}


@pytest.fixture
def spare(frozen, challenger, tmp_path_factory):  # noqa: F811
    """A certified challenger beside a certified judge."""
    own = challenger("spare")
    if kept := _certified.get(frozen.trail_path.read_text()):
        shutil.copytree(kept, frozen.root, dirs_exist_ok=True)
    else:
        own.start(["i0005x", "i0070x"]).run("run", code=0)
        kept = shutil.copytree(frozen.root, tmp_path_factory.mktemp("spare") / "copy")
        _certified[frozen.trail_path.read_text()] = kept
    return own
