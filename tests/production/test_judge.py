import _thread
import json
import signal
import sys

import pytest
from filelock import FileLock
from loopback import Http, verdict
from workbench import Bench, read_csv

from kappaloop import Workspace

PROGRAM = """
import json, sys
for line in sys.stdin:
    item = json.loads(line)
    number = int(item["text"][7:-1])
    label = None if number % 10 == 0 else "yes" if number % 2 or number % 10 == 2 else "no"
    print(json.dumps({"id": item["id"], "label": label}))
"""


@pytest.fixture
def program(bench):
    """A judge that passes one bad item in five, and gives no answer on another."""
    (bench.root / "judge.py").write_text(PROGRAM)
    bench.set("judge.verdicts", None)
    bench.set("judge.command", [sys.executable, "-S", "judge.py"])
    bench.set("gate.threshold", 0.3)
    bench.set("gate.min_agreement", 0.7)
    return bench


def test_writes_verdicts_that_gate_and_asks_nothing_twice(live, server, quick, traffic):
    live.freeze()
    trail, path = live.trail(), traffic(range(1000, 1020))
    server.calls.clear()
    found = live.json("judge", path, "--output", "v.csv", code=0)
    rows = read_csv(live.root / "v.csv")
    assert [(r["id"], r["label"]) for r in rows[:2]] == [("p1000", "no"), ("p1001", "yes")]
    fingerprint = live.json("status")["certificate"]["fingerprints"]["judge"]
    assert {(r["fingerprint"], r["served"], r["served_fingerprint"]) for r in rows} == {
        (fingerprint, "gpt-4o-2024-08-06", "fp_loopback")
    }
    assert (found["pass_rate"], found["corrected"]["rate"]) == (0.5, 0.5)
    live.run("judge", path, "--output", "v.jsonl", code=0)
    printed = live.run("judge", path, code=0)
    assert printed.out == (live.root / "v.jsonl").read_text() and "pass rate" in printed.err
    assert len(server.calls) == 20 and live.trail() == trail
    for file in ("v.csv", "v.jsonl"):
        live.run("gate", file, "--min-pass-rate", 0.5, "--require-certified", code=0)
        live.run("gate", file, "--min-pass-rate", 0.51, code=1)

    # Without its fingerprint, the same file proves nothing.
    (live.root / "bare.csv").write_text("id,label\np1000,no\n")
    assert "no fingerprint" in live.json("gate", "bare.csv", "--min-pass-rate", 1, code=0)["reason"]

    # A sample of judged traffic costs no call, apart from the check for a swapped model.
    live.add(40, sample="2026-01")
    sample, labels = (
        "gold/samples/2026-01/items.jsonl",
        live.root / "gold/samples/2026-01/labels.csv",
    )
    assert "has yet to measure" in live.run("judge", sample, code=2).text
    labels.rename(live.root / "later.csv")
    live.run("judge", sample, code=0)
    (live.root / "later.csv").rename(labels)
    server.calls.clear()
    assert live.json("run", code=0)["state"] == "monitor"
    assert len(server.calls) == 60

    # Another served model is named, never blocks, and does not stay in the cache.
    server.served, path = "gpt-4o-mini", traffic(range(2000, 2004))
    found = live.json("judge", path, "--output", "v.csv", code=0)
    assert "gpt-4o-mini" in found["notes"][0] and found["corrected"] is None
    assert live.json("gate", "v.csv", "--min-pass-rate", 1, code=0)["advisory"]
    live.run("gate", "v.csv", "--min-pass-rate", 0, "--require-certified", code=1)
    server.served = None
    live.run("judge", path, "--output", "v.csv", code=0)
    live.run("gate", "v.csv", "--min-pass-rate", 1, code=1)


@pytest.mark.parametrize(("field", "flags"), [("trace_id", []), ("key", ["--id", "key"])])
def test_ids_are_found_as_import_finds_them(program, field, flags):
    program.add(4)
    (program.root / "pool.csv").write_text(f"{field},text\nt1,secret-1001x\n")
    program.run("judge", "pool.csv", "--output", "v.csv", *flags, code=0)
    assert [(r["id"], r["label"]) for r in read_csv(program.root / "v.csv")] == [("t1", "yes")]


def test_the_cache_is_that_of_the_judge_in_the_files(live, server, quick, traffic):
    path, prompt = traffic(range(1000, 1005)), live.prompt.read_text()
    first = live.json("judge", path, code=0)
    live.edit_prompt()
    assert live.json("judge", path, code=0)["fingerprint"] != first["fingerprint"]
    live.prompt.write_text(prompt)
    live.run("judge", path, code=0)
    assert len(server.calls) == 10
    assert (first["may_gate"], first["pass_rate"], first["corrected"]) == (False, 0.4, None)


def test_the_holdout_is_left_out_by_id_and_by_content(program, tmp_path):
    program.freeze()
    holdout, copy = program.side("holdout"), tmp_path / "copy.jsonl"
    items = [
        *program.items(),
        {"id": "renamed", "text": f"secret-{holdout[0][1:]}"},
        {"id": "planned", "text": "secret-5000x", "split": "holdout"},
    ]
    items[-3] = {**items[-3], "text": "secret-5001x"}
    copy.write_text("".join(json.dumps(item) + "\n" for item in items))
    result = program.run("judge", copy, code=0)
    assert [json.loads(x)["id"] for x in result.out.splitlines()] == program.side("calibration")
    assert "Left out: 102 items in the holdout" in result.text
    assert not any(id_[1:] in result.text for id_ in holdout)


def test_gold_with_no_side_yet_is_left_out(live, server, traffic):
    live.add(30)
    refused = live.run("judge", "gold/items.jsonl", code=2)
    assert "30 items in gold with no side yet" in refused.text and not server.calls
    found = live.json("judge", traffic(["0003", 1000]), code=0)
    assert (found["n"], found["left_out"]) == (1, {"unsplit": 1})


def test_the_corrected_rate_recovers_the_raters_rate(program, traffic):
    program.freeze()
    bad, good = range(1000, 1600, 2), range(2001, 2201, 2)
    found = program.json("judge", traffic([*bad, *good]), code=0)
    assert (found["unanswered"], found["pass_rate"]) == (60, 0.4)
    # Were no answer a false pass on the holdout, as it is for κ, this would be 0.
    assert found["corrected"]["rate"] == pytest.approx(0.25)
    lower, upper = found["corrected"]["interval"]
    assert lower < 0.25 < upper < 0.4

    # A weight moves both rates, here and in `gate`, and narrows nothing.
    path = traffic(bad)
    path.write_text(path.read_text() + traffic(good, "good.jsonl", weight=9).read_text())
    weighted = program.json("judge", path, "--output", "v.csv", code=0)
    assert (weighted["pass_rate"], weighted["corrected"]["rate"]) == pytest.approx((0.8, 0.75))
    gated = program.json("gate", "v.csv", "--min-pass-rate", 0.8, code=0)
    assert (gated["pass_rate"], gated["corrected"]) == (0.8, weighted["corrected"])
    heavy = program.json("judge", traffic([*bad, *good], weight=1000), code=0)
    assert heavy["corrected"]["interval"] == pytest.approx([lower, upper], abs=0.002)


def test_a_fixed_corpus_covers_only_its_own_items(program, traffic):
    program.set("monitor.fixed_corpus", "a regression set")
    program.freeze()
    program.run("judge", "gold/items.jsonl", "--output", "v.csv", code=0)
    program.run("gate", "v.csv", "--min-pass-rate", 1, code=1)
    path = traffic([1000])
    path.write_text(path.read_text().replace("p1000", program.side("calibration")[0]))
    assert "fixed corpus" in program.json("judge", path, "--output", "v.csv", code=0)["notes"][0]
    assert program.json("gate", "v.csv", "--min-pass-rate", 1, code=0)["advisory"]


def test_ctrl_c_loses_nothing_and_the_mutex_stays_free(live, server, traffic, request):
    # A shell's background job starts with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    live.set("judge.concurrency", 1)
    path, answer, free = traffic(range(1000, 1030)), server.answer, []

    def interrupting(call):
        if len(server.calls) == 10:
            with FileLock(live.root / "state/kappaloop.db.mutex", timeout=0):
                free.append(True)
            _thread.interrupt_main()
        return answer(call)

    server.answer, server.latency = interrupting, 0.01
    with pytest.raises(KeyboardInterrupt):
        Workspace(live.root).judge(path, output="v.csv")
    assert free and len(server.calls) < 30 and not (live.root / "v.csv").exists()
    live.run("judge", path, "--output", "v.csv", code=0)
    assert len(server.calls) == len(read_csv(live.root / "v.csv")) == 30


def test_a_dry_run_and_a_cost_limit(live, server, traffic):
    path = traffic(range(1000, 1050))
    estimate = live.json("judge", path, "--dry-run", "--output", "v.csv", code=0)["estimate"]
    assert estimate["calls"] == 50 and estimate["cost"] > 0 and not server.calls
    stopped = live.run("judge", path, "--max-cost", estimate["cost"] / 10, "--output", "v.csv")
    assert stopped.code in (2, 3) and "--max-cost" in stopped.err and len(server.calls) < 50
    assert not (live.root / "v.csv").exists()


def test_a_failure_leaves_the_old_file(live, server, traffic):
    (live.root / "v.csv").write_text("old")
    server.answer = lambda call: Http(401, {"error": {"message": "no"}})
    live.run("judge", traffic([1000]), "--output", "v.csv", code=3)
    assert (live.root / "v.csv").read_text() == "old"


def test_explanations_are_safe_in_a_spreadsheet(live, server, traffic):
    server.answer = lambda call: verdict("yes", '=HYPERLINK("x"),\n1')
    live.run("judge", traffic([1000]), "--output", "v.csv", code=0)
    assert read_csv(live.root / "v.csv")[0]["explanation"] == '\'=HYPERLINK("x"),\n1'


def test_bad_input_is_refused_before_any_call(live, server, traffic):
    path, tone = traffic([1000]), Bench(live.root, "tone")
    assert "recorded verdicts" in live.run("judge", path, "tone", code=2).err
    tone.set("judge.verdicts", None)
    tone.set("judge.model", "openai:gpt-4o-2024-08-06")
    tone.set("inputs", ["text", "reply"])
    assert "line 1: the item has no field 'reply'" in live.run("judge", path, code=2).err
    for output in (path, "gold/labels.csv", "v.xlsx"):
        assert "--output" in live.run("judge", path, "quality", "--output", output, code=2).err
    assert "holds no item" in live.run("judge", traffic([]), "quality", code=2).err
    assert not server.calls
