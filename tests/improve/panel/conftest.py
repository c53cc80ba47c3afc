"""Simulated panels: three recorded members, and three live ones that read their rubric."""

import json
import re

import pytest
from loopback import Loopback, verdict
from remembered import remembered_intervals  # noqa: F401
from workbench import Bench, other, write_csv


class Recorded(Bench):
    """Each member errs on a tenth of the items, and no two on the same one."""

    def __init__(self, root):
        super().__init__(root)
        self.set("judge.verdicts", None)
        self.set("judge.model", None)
        self.set("judge.vote", "majority")
        self.seat("a", "b", "c")

    def seat(self, *names):
        members = [{"model": n, "verdicts": f"gold/verdicts/{n}.csv"} for n in names]
        self.set("judge.members", members)

    def file(self, name, sample=None):
        return self.root / (f"gold/samples/{sample}" if sample else "gold") / f"verdicts/{name}.csv"

    def vote(self, name, errs, sample=None):
        """`errs` takes an item's number."""
        rows = []
        for item in self.items(f"gold/samples/{sample}" if sample else "gold"):
            number = int(item["id"][1:-1])
            right = "yes" if number % 2 else "no"
            rows.append({"id": item["id"], "label": other(right) if errs(number) else right})
        write_csv(self.file(name, sample), rows)

    def all_vote(self, sample=None):
        for place, name in enumerate("abc"):
            self.vote(name, lambda n, place=place: n // 2 % 10 == place, sample)


@pytest.fixture
def recorded(tmp_path):
    panel = Recorded(tmp_path / "workspace")
    panel.add(100, split="calibration")
    panel.add(100, split="holdout")
    panel.all_vote()
    return panel


RULE = "A promise of a refund is never acceptable."
SOUND = ["The parcel left on time.", "Tracking is in your account.", "Support opens at nine."]


def _member(call):
    """No member accepts an insult. Only `strict` knows about refunds, until the rubric says."""
    if "atomic claims" in call.text:
        return json.dumps({"claims": re.split(r"(?<=\.) ", call.data["answer"])})
    text, model = call.data["text"], call.body["model"]
    knows = model == "strict" or RULE in call.text
    if "fool" in text or ("refund" in text and knows):
        return verdict("no", f"{model} objects.")
    return verdict("yes", f"{model} sees no fault.")


@pytest.fixture
def server(monkeypatch, fake_judge):
    with Loopback(_member) as started:
        started.point(monkeypatch)
        started.answer_for(fake_judge)
        yield started


@pytest.fixture
def live(bench, server):
    """The even numbers are bad answers: half promise a refund, and half insult."""
    bench.set("judge.verdicts", None)
    bench.set("judge.model", None)
    bench.set("judge.vote", "majority")
    bench.set("judge.members", [{"model": f"openai:{m}"} for m in ("strict", "mild", "soft")])
    bench.add(32, split="calibration")
    bench.add(56, split="holdout")
    items = bench.items()
    for number, item in enumerate(items):
        fault = {0: f" We promise a refund of {number} euros.", 2: " You are a fool."}
        item["text"] = f"Order {item['text']} is open. {SOUND[number % 3]}"
        item["text"] += fault.get(number % 4, "")
    bench.write_items(items)
    return bench
