"""Any mix of steps, edits, reverts, new items and samples keeps the two promises that matter.

The oracle is kept apart from the product: it remembers the files at each passed look.
"""

import re
import tempfile
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from workbench import Bench, read_csv

STEPS = ["calibrate", "attribute", "recalibrate", "confirm", "monitor", "split", "run"]
READS = [["status"], ["attribute", "--show", "--all"], ["audit", "log"], ["audit", "verify"]]
SEEN = {"states": set(), "gated": 0}


class Loop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.bench = Bench(Path(self.folder.name))
        self.passed = None
        self.saved, self.sampled, self.samples = [], [], 0

    def teardown(self):
        self.folder.cleanup()

    def artifacts(self):
        bench = self.bench
        facts = {item["id"]: [item] for item in bench.items()}
        for row in (*read_csv(bench.labels), *read_csv(bench.verdicts)):
            if row["id"] in facts:
                facts[row["id"]].append(row)
        return bench.prompt.read_text(), tomllib.loads(bench.config.read_text()), facts

    def take(self, *arguments):
        before = len(self.bench.trail())
        result = self.bench.run(*arguments)
        assert result.code in (0, 1, 2)
        assert arguments[:2] != ("audit", "verify") or result.code == 0, result.text
        for entry in self.bench.trail()[before:]:
            SEEN["states"].add(entry["standing"]["state"])
            if (entry["step"], entry["result"]) == ("confirm", "passed"):
                assert entry["measurement"]["interval"][0] >= 0.6
                self.passed = self.artifacts()
            elif entry["result"] == "failed" and entry["step"] in ("confirm", "top-up"):
                self.passed = None
        shown = {f"i{number}" for number in re.findall(r"\d{4}x", result.out + result.err)}
        assert shown.isdisjoint(self.bench.side("holdout"))

    @initialize(wrong=st.sampled_from([0, 6, 40]), run=st.booleans())
    def start(self, wrong, run):
        self.bench.add(140, wrong)
        if run:
            self.take("run")

    @rule(step=st.sampled_from(STEPS), flags=st.sampled_from([[], ["--json"]]))
    def any_step(self, step, flags):
        self.take(step, *flags)

    @rule()
    def follow_the_hint(self):
        words = self.bench.json("status")["next"].split()[1:]
        if words[0] == "fix":
            self.new_judge(0, False)
            words = ["fix", "--why", "x", "--several"]
        elif "--renew" in words:
            self.bench.add(60)
        self.take(*words)
        self.take("run", "--same-verdicts")

    @rule(command=st.sampled_from(READS))
    def read(self, command):
        self.take(*command, "--json")

    @rule(wrong=st.sampled_from([0, 10, 50]), on_holdout=st.booleans())
    def new_judge(self, wrong, on_holdout):
        self.save()
        self.bench.edit_prompt("Role", f"Take {len(self.saved)}.")
        ids = self.bench.side("holdout") if on_holdout else [i["id"] for i in self.bench.items()]
        self.bench.rejudge(ids[:wrong], also=self.sampled)

    @rule(
        kind=st.sampled_from(["label", "verdict", "text", "remove", "split", "model", "policy"]),
        place=st.integers(0, 120),
    )
    def edit(self, kind, place):
        self.save()
        bench = self.bench
        id_ = bench.items()[place]["id"]
        {
            "label": lambda: bench.flip(bench.labels, id_),
            "verdict": lambda: bench.flip(bench.verdicts, id_),
            "text": lambda: bench.edit_item(id_, text=f"secret-{id_[1:]} again"),
            "remove": lambda: bench.remove(id_),
            "split": lambda: bench.edit_item(id_, split=["holdout", "calibration"][place % 2]),
            "model": lambda: bench.set("judge.model", f"simulated-{place % 2}"),
            "policy": lambda: bench.set("gate.min_items", 40 + place % 5),
        }[kind]()

    def save(self):
        bench = self.bench
        files = [bench.prompt, bench.config, bench.labels, bench.verdicts]
        self.saved.append({p: p.read_text() for p in (*files, bench.root / "gold/items.jsonl")})

    @precondition(lambda self: self.saved)
    @rule()
    def revert(self):
        for path, text in self.saved.pop().items():
            path.write_text(text)

    @rule(count=st.sampled_from([4, 60]))
    def new_items(self, count):
        self.bench.add(count)

    @rule(wrong=st.sampled_from([0, 10, 20]), top_up=st.booleans())
    def new_sample(self, wrong, top_up):
        self.samples += not top_up
        self.sampled += self.bench.add(160 if top_up else 40, wrong, sample=f"{self.samples:02}")
        self.take("run")

    @rule()
    def lose_the_database(self):
        (self.bench.root / "state/kappaloop.db").unlink(missing_ok=True)

    @invariant()
    def it_gates_only_on_a_passed_look_at_these_artifacts(self):
        result = self.bench.run("check", "--json")
        found = result.json["dimensions"]["quality"]
        assert found["may_gate"] == (result.code == 0)
        if found["may_gate"]:
            SEEN["gated"] += 1
            prompt, config, facts = self.artifacts()
            assert self.passed is not None
            assert (prompt, config) == self.passed[:2]
            assert all(facts.get(id_) == then for id_, then in self.passed[2].items())
            assert self.bench.trail()[-1]["standing"]["state"] in ("frozen", "monitor")


@pytest.mark.slow
def test_no_walk_earns_a_false_certificate_or_shows_the_holdout():
    SEEN.update(states=set(), gated=0)
    Loop.TestCase.settings = settings(
        max_examples=25,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],  # Shrinking a walk takes minutes.
        suppress_health_check=list(HealthCheck),
    )
    Loop.TestCase().runTest()
    assert len(SEEN["states"]) >= 7 and SEEN["gated"] > 20, f"too shallow to tell: {SEEN}"
