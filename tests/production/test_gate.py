import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from workbench import Bench, write_csv


def verdicts(bench, *labels, **columns):
    rows = [{"id": f"p{n}", "label": label, **columns} for n, label in enumerate(labels)]
    write_csv(bench.root / "v.csv", rows)


def gate(bench, rate, *arguments, code):
    return bench.json("gate", "v.csv", "--min-pass-rate", rate, *arguments, code=code)


def assert_advisory(bench, reason):
    found = gate(bench, 1, code=0)
    assert (found["advisory"], found["passed"], found["corrected"]) == (True, False, None)
    assert reason in found["reason"]
    assert "advisory" in bench.run("gate", "v.csv", "--min-pass-rate", 1, code=0).out
    assert gate(bench, 0, "--require-certified", code=1)["blocks"]


def test_a_certified_judge_blocks_under_the_rate(frozen):
    verdicts(frozen, *["yes"] * 9, "no")
    found = gate(frozen, 0.9, "--require-certified", code=0)
    # Recall is 49/50 and the false pass rate 1/50.
    assert found["corrected"]["rate"] == pytest.approx((0.9 - 0.02) / 0.96, abs=1e-6)
    assert "taken on trust" in found["notes"][0]
    result = frozen.run("gate", "v.csv", "--min-pass-rate", 0.9001, code=1)
    assert "failed; the pass rate, 90.00%, is under 90.01%" in result.text


def test_unanswered_never_passes(frozen):
    verdicts(frozen, "yes", "YES", "", "unsure")
    found = gate(frozen, 0.6, code=1)
    assert (found["pass_rate"], found["unanswered"]) == (0.5, 2)
    verdicts(frozen, "", "")
    assert gate(frozen, 0.1, code=1)["pass_rate"] == 0


def test_any_other_judge_is_advisory(bench):
    verdicts(bench, "yes", "no")
    assert_advisory(bench, "has not been measured")
    bench.freeze()
    with time_machine.travel(datetime.now(UTC) + timedelta(days=33)):
        assert_advisory(bench, "overdue")
    prompt = bench.prompt.read_text()
    bench.edit_prompt()
    assert_advisory(bench, "changed since its freeze")
    bench.prompt.write_text(prompt)
    gate(bench, 1, code=1)
    bench.add(40, 20, sample="2026-01")
    bench.run("run", code=1)
    assert_advisory(bench, "demoted")
    trail = bench.root / "state/quality.trail.jsonl"
    trail.write_text("".join(trail.read_text().splitlines(keepends=True)[:-1]))
    assert_advisory(bench, "record is broken")


def test_one_verdict_from_another_fingerprint_makes_the_file_advisory(frozen):
    own = frozen.json("status")["certificate"]["fingerprints"]["judge"]
    verdicts(frozen, "yes", "no", fingerprint=own)
    assert gate(frozen, 1, code=1)["notes"] == []
    with (frozen.root / "v.csv").open("a") as file:
        file.write("p1,no,another\n")
    assert_advisory(frozen, "1 of 3 verdicts came from another fingerprint")


def test_a_fixed_corpus_covers_only_its_own_ids(bench):
    bench.set("monitor.fixed_corpus", "a regression set")
    bench.freeze()
    result = bench.run("gate", bench.verdicts, "--min-pass-rate", 0.9, code=1)
    assert not any(id_ in result.text for id_ in bench.side("holdout"))
    verdicts(bench, "yes", "no")
    assert_advisory(bench, "fixed corpus")


def test_the_file_chooses_the_dimensions(frozen):
    tone = Bench(frozen.root, "tone")
    verdicts(frozen, "no")
    assert "which dimension" in frozen.run("gate", "v.csv", "--min-pass-rate", 1, code=2).err
    gate(frozen, 1, "quality", code=1)
    (frozen.root / "v.csv").write_text("id,dimension,label\na,Quality,yes\na,tone,no\n")
    assert gate(frozen, 1, code=0)["passed"] and gate(tone, 1, code=0)["advisory"]
    tone.set("positive", None)
    assert "Not gated: tone" in frozen.run("gate", "v.csv", "--min-pass-rate", 1, code=0).out
    assert "positive" in frozen.run("gate", "v.csv", "tone", "--min-pass-rate", 1, code=2).err


@pytest.mark.parametrize(
    ("text", "rate", "cause"),
    [
        ("", 0.5, "holds no verdict"),
        ("id,label\n", 0.5, "holds no verdict"),
        ("id,label,dimension\na,yes,qualty\n", 0.5, "The nearest is 'quality'"),
        ("id,label\na,yes\na,no\n", 0.5, "line 3"),
        ("id,label\na,good\n", 0.5, "not on the scale"),
        ("id,label,weight\na,yes,-1\n", 0.5, "line 2: weight"),
        ("id,label\na,yes\n", 90, "such as 0.9"),
        ("id,label\na,yes\n", "nan", "such as 0.9"),
    ],
)
def test_bad_input_is_an_error_for_any_judge(bench, text, rate, cause):
    (bench.root / "v.csv").write_text(text)
    assert cause in bench.run("gate", "v.csv", "--min-pass-rate", rate, code=2).err


def test_gate_needs_no_database_and_the_plugin_imports_nothing(frozen):
    script = (
        "import sys, kappaloop.pytest_plugin\n"
        "assert not {'pydantic', 'numpy', 'kappaloop.api'} & set(sys.modules)\n"
        "gated = kappaloop.Workspace().gate('gold/verdicts/quality.csv', min_pass_rate=0.9)\n"
        "assert gated.exit_code == 1 and not {'sqlmodel', 'openai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=frozen.root, check=True)
