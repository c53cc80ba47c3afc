"""The runner's rate against a loopback server, as a share of the ideal: concurrency / latency.

    uv run python benchmarks/runner.py

The server runs in its own process. Imports are timed apart, since they are paid once a command.
The cache is an SQLite file that commits each batch. Exits 1 below the bound, or if a repeated run
or a reverted prompt makes a call.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from loopback import Loopback

from kappaloop.judges.budget import Budget
from kappaloop.session.dimension_view import DimensionView
from kappaloop.session.workspace_files import WorkspaceFiles
from kappaloop.workspace.items import Item

ITEMS, CONCURRENCY, LATENCY, BOUND = 2000, 32, 0.2, 0.9
MODELS = ("openai:gpt-4o-mini", "anthropic:claude-haiku-4-5")
PROMPT = "Is this answer right? {{ output }}"


def serve(pipe):
    with Loopback(latency=LATENCY) as server:
        pipe.send(server.env)
        while pipe.recv():
            pipe.send(len(server.calls))


def measure(root, model, count_calls):
    (root / "configs").mkdir()
    (root / "configs/quality.toml").write_text(
        f'labels = ["fail", "pass"]\n[judge]\nmodel = "{model}"\n'
        f'prompt = "prompt.md"\nconcurrency = {CONCURRENCY}\n'
    )
    items = [Item(str(i), {"output": f"Answer {i}. " + "word " * 400}) for i in range(ITEMS)]

    def run(prompt, batch):
        (root / "prompt.md").write_text(prompt)
        view, before = DimensionView(WorkspaceFiles(root), "quality"), count_calls()
        view.workspace.record.database  # noqa: B018  Opening it is no part of the calls.
        started = time.perf_counter()
        view.judge_run().verdicts(batch, Budget())
        return time.perf_counter() - started, count_calls() - before

    startup = run("Warm up. {{ output }}", items[:1])[0] - LATENCY
    seconds, calls = run(PROMPT, items)
    repeated = run(PROMPT, items)[1]
    edited = run(PROMPT + " Be strict.", items[:10])[1]
    reverted = run(PROMPT, items)[1]
    share = ITEMS * LATENCY / CONCURRENCY / seconds
    print(
        f"{model}: {calls:,} calls in {seconds:.2f} s, {share:.1%} of the ideal rate "
        f"(bound {BOUND:.0%}), after {startup:.2f} s of imports. "
        f"Calls when repeated: {repeated}; when reverted: {reverted}."
    )
    return share >= BOUND and (calls, repeated, edited, reverted) == (ITEMS, 0, 10, 0)


def main():
    pipe, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    server.start()
    os.environ.update(pipe.recv())

    def count_calls():
        pipe.send(True)
        return pipe.recv()

    held = []
    for model in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            held.append(measure(Path(folder), model, count_calls))
    pipe.send(False)
    server.join()
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
