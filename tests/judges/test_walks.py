"""The whole loop through the command line, with each provider's SDK and a server on loopback."""

import _thread
import io
import json
import logging
import shutil
import socket

import pytest
from loopback import FAULTS, KEYS, flaky, verdict
from PIL import Image
from workbench import SHARED, Bench, needs_shared, read_csv

pytestmark = pytest.mark.slow

LLMBAR = SHARED / "data/llmbar"
INPUTS = ("input", "output_1", "output_2")


def assert_no_key(root, *printed):
    files = [path.read_bytes() for path in root.rglob("*") if path.is_file()]
    assert (root / "state/kappaloop.db").exists()
    for key in KEYS.values():
        assert not any(key.encode() in data for data in files) and key not in "".join(printed)


def record(bench):
    files = bench.root.glob("state/**/*.json*")
    return {path: path.read_bytes() for path in files}


def replay(root):
    """Answers as GPT-4 did, under the prompt that a request's first line names."""
    labels = {}
    for prompt in ("vanilla_norules", "metrics_reference"):
        sources = {"gold": f"gold/verdicts/gpt-4-{prompt}-swapped.csv"}
        sources |= {f"later/{n}": f"later/{n}/verdicts.csv" for n in ("negation", "constraint")}
        for folder, file in sources.items():
            given = {row["id"]: row["label"] for row in read_csv(root / file)}
            for item in map(json.loads, (root / folder / "items.jsonl").read_bytes().splitlines()):
                labels[prompt, *(item[name] for name in INPUTS)] = given[item["id"]]

    def answer(call):
        label = labels[call.text.partition("\n")[0], *(call.data[name] for name in INPUTS)]
        # A careless server: what it quotes must not reach the record.
        quoted = call.headers.get("x-api-key") or call.headers["authorization"]
        return verdict(label, quoted) if label else f"I cannot tell, {quoted}."

    return answer


@needs_shared
def test_the_llmbar_walk(tmp_path, server, model, caplog):
    """OpenRouter's walk meets a fault on 30% of its calls."""
    caplog.set_level(logging.INFO)
    root = shutil.copytree(LLMBAR, tmp_path / "llmbar", copy_function=shutil.copyfile)
    for folder in (root, *filter(lambda path: path.is_dir(), root.rglob("*"))):
        folder.chmod(0o755)
    config, expected = (root / "configs/better.toml").read_text(), (root / "expected.json")
    bench, expected, printed = Bench(root, "better"), json.loads(expected.read_text()), []
    bench.config.write_text(config)
    judge = {"model": model, "prompt": "configs/prompts/better.md", "concurrency": 16}
    server.answer = replay(root)
    if faulty := model.startswith("openrouter"):
        server.fault, judge["timeout"] = flaky(0.3), 1.5
    bench.set("judge", judge)
    for file in [*root.glob("later/*/verdicts.csv"), *root.glob("gold/verdicts/*")]:
        file.unlink()

    def step(command, code, state):
        run = bench.run(*command.split(), "--json", code=code)
        printed.extend([run.out, run.err])
        status = run.json["dimensions"]["better"]
        assert status["state"] == state
        if figures := expected.pop(command, None):
            found = status["measurement"]
            assert (found["n"], found["confusion"]) == (figures["n"], figures["confusion"])
            assert found["kappa"] == pytest.approx(figures["kappa"], abs=0.001)
            assert found["interval"] == pytest.approx(figures["interval"], abs=0.02)

    bench.prompt.write_text("vanilla_norules\nWhich output follows the instruction?")
    step("calibrate", 1, "attribute")
    step("attribute", 0, "fix")
    bench.prompt.write_text("metrics_reference\nWhich output follows the instruction?")
    step("fix --why Metrics", 0, "recalibrate")
    step("recalibrate", 0, "holdout-confirm")
    step("confirm", 0, "frozen")
    step("monitor later/negation", 0, "monitor")
    step("monitor later/constraint", 1, "degraded")
    assert not expected
    if faulty:
        faults = [call.fault for call in server.calls if call.fault]
        assert set(faults) == set(FAULTS) and 0.27 < len(faults) / len(server.calls) < 0.33
    assert "[key]" in "".join(printed)
    assert_no_key(root, *printed, caplog.text)


def test_a_short_walk_through_faults_stores_no_key(live, server, model):
    def careless(call):
        quoted = call.headers.get("x-api-key") or call.headers["authorization"]
        return verdict("yes" if int(call.data["text"][-5:-1]) % 2 else "no", quoted)

    live.set("judge.model", model)
    live.flip(live.labels, "i0000x")
    server.answer, server.fault = careless, flaky(0.3, [429, 500, 529, "drop", "error-in-200"])
    assert live.json("calibrate", code=0)["measurement"]["confusion"] == [[9, 0], [1, 10]]
    shown = live.run("attribute", "--show", "--all", "--json", code=0)
    assert "[key]" in shown.out and any(call.fault for call in server.calls)
    assert_no_key(live.root, shown.text)


def test_a_walk_with_images(bench, server):
    """Each picture is light or dark, and only its pixels say which."""

    def paint(folder):
        items = bench.items(folder)
        for item in items:
            number, item["text"] = int(item["id"][1:-1]), f"gold/{item['id']}.png"
            Image.new("L", (4, 4), 150 * (number % 2) + number).save(bench.root / item["text"])
        bench.write_items(items, folder)

    def look(call):
        [picture] = call.images
        assert ".png" not in call.text
        return verdict("yes" if Image.open(io.BytesIO(picture)).getpixel((0, 0)) > 127 else "no")

    server.answer = look
    bench.set("judge.verdicts", None)
    bench.set("judge.model", "anthropic:claude-haiku-4-5-20251001")
    bench.set("gate.min_items", 20)
    bench.add(20, split="calibration")
    held = bench.add(20, split="holdout")
    bench.add(30, sample="2026-01")
    paint("gold")
    paint("gold/samples/2026-01")
    status = bench.json("run", code=0)
    assert (status["state"], status["measurement"]["confusion"]) == ("monitor", [[15, 0], [0, 15]])
    Image.new("L", (4, 4), 255).save(bench.root / f"gold/{held[0]}.png")
    assert bench.json("check", code=1)["changed"] == ["items"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("dead", "could not be reached"), (401, "OPENAI_API_KEY"), (402, "no credit")],
)
def test_a_provider_that_fails_changes_no_state(live, certified, server, monkeypatch, fault, cause):
    certified.add(30, sample="2026-01")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        if fault == "dead":
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        server.fault = lambda call: fault
        for bench, command in ((live, "calibrate"), (certified, "monitor"), (certified, "run")):
            before, state = record(bench), bench.state
            run = bench.run(command, code=3)
            assert cause in run.err and "secret-" not in run.text
            assert (record(bench), bench.state) == (before, state)
            assert_no_key(bench.root, run.text)
    certified.run("check", code=0)


def test_ctrl_c_loses_no_paid_verdict(live, server):
    live.set("judge.concurrency", 4)
    server.latency = 0.2
    server.fault = lambda call: _thread.interrupt_main() if len(server.calls) == 6 else None
    live.run("calibrate", code=130)
    assert 6 <= len(server.calls) < 20 and live.state == "calibrate"
    server.latency = 0
    assert live.json("calibrate", code=0)["measurement"]["n"] == len(server.calls) == 20


def test_a_repeated_run_and_a_reverted_prompt_make_no_calls(certified, server):
    original = certified.prompt.read_text()
    certified.edit_prompt()
    for _ in range(2):
        assert certified.json("run", "--no-holdout", code=0)["version"] == "v2"
        assert len(server.calls) == 20
    certified.prompt.write_text(original)
    # The record has the verdicts too, so not even the cache is needed.
    for file in certified.root.glob("state/kappaloop.db*"):
        file.unlink()
    status = certified.json("run", code=0)
    assert (status["state"], status["version"], len(server.calls)) == ("frozen", "v1", 20)
