"""`judge --batch` on 120,000 simulated items, against a loopback server, with each provider.

    nice uv run python benchmarks/batches.py [ITEMS]

One request in 25 expires or errors the first time, and one item in 1,000 is always blocked. The
command is killed as the provider takes its second batch, and again while it collects. Exits 1
unless every verdict is the one that the server gives to ordinary calls, no request is paid for
twice, nothing is left at the provider, and the command stays under 1 GB.
"""

import csv
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from batch_server import Batches
from loopback import Http, Loopback, verdict
from processes import GIGABYTE, KAPPALOOP, timed

ITEMS = int(sys.argv[1]) if sys.argv[1:] else 120_000
COMPARED = 1000
MODELS = ("openai:gpt-4o-mini", "anthropic:claude-haiku-4-5")


def number(call):
    return int(call.data["output"].split()[0])


def label(number):
    return "" if number % 1000 == 7 else "pass" if number % 3 else "fail"


def answer(call):
    if not label(number(call)):
        return Http(400, {"error": {"code": "content_filter"}})
    return verdict(label(number(call)), f"Item {number(call)}. " + "A reason. " * 20)


def serve(pipe):
    """Kills the process that it is told of, at the second request of the kind that it is told."""
    with Loopback(answer) as server:
        batches, seen, plan = Batches(server), set(), {}

        def outcome(call):
            first = number(call) not in seen
            seen.add(number(call))
            return {1: "expired", 2: Http(500, {})}.get(number(call) % 50) if first else None

        def after(method, path):
            if plan and method == plan["method"] and path.endswith(plan["ends"]):
                plan["left"] -= 1
                if not plan["left"]:
                    kill = threading.Timer(plan["delay"], os.kill, [plan["pid"], signal.SIGKILL])
                    kill.start()
                    kill.join(0 if plan["delay"] else None)

        batches.outcome, batches.after = outcome, after
        pipe.send(server.env)
        while order := pipe.recv():
            plan.update(order, left=2)
        paid = [id_.partition("-")[2] for id_ in batches.paid]
        left = len(batches.files) + sum("results" in b.extra for b in batches.batches.values())
        pipe.send((batches.sizes, len(paid) - len(set(paid)), len(server.calls), left))
        pipe.recv()


def workspace(root, model, items):
    (root / "configs").mkdir(parents=True)
    (root / "prompt.md").write_text("Is this answer right? {{ output }}")
    (root / "configs/quality.toml").write_text(
        f'labels = ["fail", "pass"]\n[judge]\nmodel = "{model}"\nprompt = "prompt.md"\n'
    )
    with (root / "pool.jsonl").open("w") as file:
        for i in range(items):
            file.write(json.dumps({"id": str(i), "output": f"{i} " + "word " * 100}) + "\n")
    return [*KAPPALOOP, "-C", root, "judge", root / "pool.jsonl", "--output", root / "out.csv"]


def rows(root):
    with (root / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def measure(folder, model):
    pipe, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    env = [f"{name}={value}" for name, value in pipe.recv().items()]
    command = ["env", *env, *workspace(folder / "batch", model, ITEMS), "--batch", "--wait"]
    kills = 0
    for method, ends, delay in [("POST", "batches", 0), ("GET", ("content", "results"), 0.5)]:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        pipe.send({"pid": process.pid, "method": method, "ends": ends, "delay": delay})
        kills += process.wait() == -signal.SIGKILL
    last = timed(*command)
    pipe.send(None)
    sizes, twice, calls, left = pipe.recv()
    timed("env", *env, *workspace(folder / "ordinary", model, COMPARED))
    pipe.send(None)
    found = rows(folder / "batch")
    right = [row["label"] for row in found] == [label(i) for i in range(ITEMS)]
    same = found[:COMPARED] == rows(folder / "ordinary")
    print(
        f"{model}: {len(found):,} verdicts after {kills} kills, from batches of {sizes} and "
        f"{calls} ordinary calls. Every label right: {right}. The first {COMPARED:,} rows equal "
        f"those of ordinary calls: {same}. Paid twice: {twice}. Left at the provider: {left}. "
        f"The last command took {last}.",
        flush=True,
    )
    return right and same and (kills, twice, left) == (2, 0, 0) and last.peak < GIGABYTE


def main():
    held = []
    for model in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            held.append(measure(Path(folder), model))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
