"""Simulated files for the walks in docs/walks/, written to the current folder.

Every item shows a number to its raters. Each maker returns the true labels, by that number.
"""

import json
import random
from pathlib import Path

from PIL import Image
from workbench import write_csv

GRADER = """
import random

def grade(messages, model):
    centre = (4.5 if messages[2]["content"] == "error" else 8) - (model == "grader-2")
    score = random.Random(messages[0]["content"] + model).gauss(centre, 1.15)
    return round(min(10, max(0, score)), 1)
"""


def cases():
    """The first prompt passes replies that promise a refund. The second errs only by chance."""
    rng, truth = random.Random(1), []

    def case(wrong):
        n, bad = len(truth), rng.random() < 0.35
        truth.append("fail" if bad else "pass")
        reply = "You will get a refund." if bad and n % 2 else "It left us on Monday."
        item = {"id": f"case-{n}", "question": f"Where is order {n}?", "reply": reply}
        return item, {"id": item["id"], "verdict": "pass" if bad == wrong else "fail"}

    gold = [case(n % 16 == 5) for n in range(66)]
    rows = [
        item
        | {"rater1": label, "rater2": label}
        | {"judge": "pass" if "refund" in item["reply"] else said["verdict"]}
        for (item, said), label in zip(gold, truth, strict=True)
    ]
    write_csv(Path("cases.csv"), rows)
    write_csv(Path("rerun.csv"), [said for _, said in gold])
    items, verdicts = zip(*(case(rng.random() < 0.06) for _ in range(800)), strict=True)
    write_csv(Path("pool.csv"), items)
    write_csv(Path("pool-verdicts.csv"), verdicts)
    return truth


def photos():
    """A picture's red is what the simulated model sees, and its green and blue are its number."""
    rng, truth = random.Random(2), []
    Path("photos").mkdir()
    months = ("december", 300, 0.02), ("january", 80, 0.02), ("february", 80, 0.3)
    for month, size, errs in months:
        numbers = range(len(truth), len(truth) + size)
        for n in numbers:
            damaged = rng.random() < 0.4
            truth.append("damaged" if damaged else "intact")
            seen = damaged != (rng.random() < errs)
            Image.new("RGB", (8, 8), (255 * seen, *divmod(n, 256))).save(f"photos/p{n}.png")
        rows = [{"id": f"p{n}", "photo": f"photos/p{n}.png"} for n in numbers]
        write_csv(Path(f"{month}.csv"), rows)
    return truth


def transcripts():
    """An agent that claims a refund whether or not its tool worked."""
    rng, truth = random.Random(3), []

    def run():
        n, done = len(truth), rng.random() < 0.6
        truth.append("solved" if done else "unsolved")
        function = {"name": "refund", "arguments": json.dumps({"order": n})}
        call = {"id": "1", "type": "function", "function": function}
        messages = [
            {"role": "user", "content": f"Refund order {n}."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "ok" if done else "error"},
            {"role": "assistant", "content": "Your refund is on its way."},
        ]
        return json.dumps({"id": f"run-{n}", "messages": messages}) + "\n"

    Path("runs.jsonl").write_text("".join(run() for _ in range(100)))
    rows = [{"id": f"run-{n}", "rater1": own, "rater2": own} for n, own in enumerate(truth)]
    write_csv(Path("labels.csv"), rows)
    Path("pool.jsonl").write_text("".join(run() for _ in range(1000)))
    Path("grader.py").write_text(GRADER)
    return truth
