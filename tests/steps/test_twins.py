"""Two workspaces that differ only in verdicts that are not yet measured cannot be told apart.

Every command of the CLI is run on both. One that needs arguments must be listed in `ARGUMENTS`.
"""

import json
import re
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pools import make_pool
from records import Checkout
from release.surface import commands
from workbench import add_csv, cli, other, read_csv, write_csv

pytestmark = pytest.mark.slow

SAMPLE = "gold/samples/m1"
RECORDED = "gold/verdicts/quality.csv"
ARGUMENTS = {
    "agree": [
        ["gold/labels.csv", RECORDED],
        [f"{SAMPLE}/labels.csv", f"{SAMPLE}/verdicts.csv"],
    ],
    "audit diff": [["quality", "v1", "v1"]],
    "audit report": [["--output", "out/report.html"], ["--output", "out/report.md"]],
    "audit show": [["quality", "1"]],
    "attribute": [[], ["--show", "--all"]],
    "confirm": [[], ["--anyway"]],
    "erase": [["i0041x", "--why", "asked"]],
    "export": [
        [what, *more]
        for what in ("verdicts", "disagreements")
        for more in ([], ["--verdicts", RECORDED], ["--verdicts", f"{SAMPLE}/verdicts.csv"])
    ],
    "fix": [["--why", "a label"]],
    "gate": [["production.csv", "--min-pass-rate", "0.4"]],
    "import": [["gold/labels.csv", "everywhere-yes.csv", *force] for force in ([], ["--force"])],
    "init": [["second"]],
    "judge": [["gold/items.jsonl"], [f"{SAMPLE}/items.jsonl"], ["pool.jsonl"]],
    "label": [["--rater", "c", "--export", "out/sheet.csv"]],
    "monitor": [[], ["m1"]],
    "probe": [[], ["--repeat", "everywhere-yes.csv"]],
    "promote": [["quality@other", "--why", "cheaper"]],
    "run": [[], ["--no-holdout"]],
    "sample": [["pool.jsonl", "--size", "30", "--name", "m2", "--verdict-field", "said"]],
}
NO_WORKSPACE = {"", "audit", "demo"}
"""Groups of commands, and the one that makes a workspace of its own."""
SCRIPT = """import json, sys
said = json.load(open("answers.json"))
for item in map(json.loads, sys.stdin):
    print(json.dumps({"id": item["id"], "label": said.get(item["id"], "yes")}))
"""
LIVE = "openai:simulated-2026-01-01"
_FINGERPRINT_OR_TIME = re.compile(r'\b[0-9a-f]{8,64}\b|"seconds": [\d.e-]+')


def be(bench, kind):
    if kind != "recorded":
        bench.set("judge.verdicts", None)
    if kind == "command":
        (bench.root / "judge.py").write_text(SCRIPT)
        bench.set("judge.command", [sys.executable, "-S", "judge.py"])
    elif kind == "model":
        bench.set("judge.model", LIVE)
    elif kind == "panel":
        filed = {"model": "outside", "prompt_id": "theirs", "verdicts": RECORDED}
        bench.set("inputs", ["text"])
        bench.set("judge.vote", "majority")
        bench.set("judge.members", [{"model": LIVE}, {"model": f"{LIVE}-b"}, filed])


def answer(bench, wrong=()):
    """Make every kind of judge err on these ids, and leave a tenth of them unanswered."""
    said = {}
    for path in filter(
        lambda path: path.exists(), [bench.verdicts, bench.root / SAMPLE / "verdicts.csv"]
    ):
        rows = read_csv(path)
        for row in (row for row in rows if row["id"] in wrong):
            row["label"] = "unsure" if row["id"][-2] == "0" else other(row["label"])
        write_csv(path, rows)
        said |= {row["id"]: row["label"] for row in rows}
        if path != bench.verdicts:
            write_csv(path.parent / "verdicts/quality.csv", rows)
    (bench.root / "answers.json").write_text(json.dumps(said))


def twin(place, monkeypatch, kind, stage, *, errs):
    """One that `errs` is wrong on two in three of the items that no step has measured."""
    bench = Checkout(place)
    monkeypatch.chdir(bench.root)
    be(bench, kind)
    if stage == "untuned":
        bench.set("gate.holdout_share", 1)
    else:
        bench.add(40, 1, split="calibration")

    def among(ids):
        return {id_ for id_ in ids if errs and int(id_[1:-1]) % 3}

    holdout = bench.add(60, split="holdout")
    answer(bench, among(holdout * (stage != "sample")))
    bench.run("run" if stage == "sample" else "calibrate", code=0)
    answer(bench, among(bench.add(40, sample="m1")))
    make_pool(bench.root / "pool.jsonl", {("yes", "yes"): 38, ("no", "no"): 2})
    for name, ids in {"production": range(40), "everywhere-yes": read_csv(bench.verdicts)}.items():
        ids = [own["id"] if isinstance(own, dict) else f"p{own}" for own in ids]
        add_csv(bench.root / f"{name}.csv", [{"id": id_, "label": "yes"} for id_ in ids])
    (bench.root / "out").mkdir()
    if stage == "relabelled":
        bench.flip(bench.labels, "i0041x", "i0043x")
    if stage == "redeclared":
        model = ["--model", f"{LIVE}-c"] * (kind != "panel")
        bench.run("init", "quality@other", *model, code=0)
        shutil.copy(bench.verdicts, bench.verdicts.with_stem("quality@other"))
        bench.write_items([item | {"split": "calibration"} for item in bench.items()])
    bench.copy(place.with_suffix(".kept"))
    return bench


def every_call():
    for name, parameters in commands().items():
        name = name.removeprefix("kappaloop").strip()
        required = any(facts["required"] for facts in parameters.values())
        assert name in ARGUMENTS or not required, f"list the arguments of `{name}`"
        for arguments in [] if name in NO_WORKSPACE else ARGUMENTS.get(name, [[]]):
            for dry in [[], ["--dry-run"]] if "--dry-run" in parameters else [[]]:
                yield [*name.split(), *arguments, *dry]


def files(bench):
    return {path: path.stat().st_mtime_ns for path in bench.root.rglob("*") if path.is_file()}


def outcome(twin, place, monkeypatch, call, reading):
    """All that a user is shown, or None where a step of `reading` put the verdicts on record."""
    own = twin.at(twin.root.rename(place))
    monkeypatch.chdir(own.root)
    before, known = files(own), len(own.trail())
    done = cli(*call)
    monkeypatch.chdir(place.parent)
    new, written = own.trail()[known:], [p.read_text() for p in sorted(own.root.glob("out/*"))]
    if files(own) == before:
        own.root.rename(twin.root)
    else:
        shutil.rmtree(own.root)
        shutil.copytree(twin.root.with_suffix(".kept"), twin.root)
    if any(entry["step"] in reading for entry in new):
        assert "--dry-run" not in call
        return None
    return done.code, _FINGERPRINT_OR_TIME.sub("#", "\n".join([done.out, done.err, *written]))


def cases():
    yield "recorded", "untuned", [[]]
    yield "recorded", "relabelled", [["--json"]]
    for kind in ("model", "panel"):
        yield kind, "redeclared", [["--json"]]
    for kind in ("recorded", "command", "model", "panel"):
        for stage in ("holdout", "sample"):
            yield kind, stage, [[], ["--json"]]


@pytest.mark.parametrize(("kind", "stage", "forms"), list(cases()))
def test_no_command_tells_how_unmeasured_verdicts_agree_with_gold(
    kind, stage, forms, tmp_path, monkeypatch, fake_judge, time_machine
):
    def said(question):
        with Path("answers.json").open() as file:
            label = json.load(file).get(question.id, "yes")
        return label if label in ("yes", "no") else None

    fake_judge.answer = said
    time_machine.move_to(datetime.now(UTC), tick=False)
    good = twin(tmp_path / "good", monkeypatch, kind, stage, errs=False)
    bad = twin(tmp_path / "bad", monkeypatch, kind, stage, errs=True)
    told, recorded = [], []
    reading = {"confirm", "monitor", *["recalibrate"] * (stage == "redeclared")}
    for call in every_call():
        for form in forms:
            here = tmp_path / "here"
            found = [outcome(t, here, monkeypatch, call + form, reading) for t in (good, bad)]
            if found == [None, None]:
                recorded.append(call[0])
                break
            if found[0] != found[1]:
                told.append((call + form, *found))
    assert not told, f"{[own[0] for own in told]}\n{told[0][1][1]}\n{told[0][2][1]}"
    # The twins do differ: the steps that record a measurement pass one, and fail the other.
    step = {"sample": "monitor", "redeclared": "recalibrate"}.get(stage, "confirm")
    assert set(recorded) == {"run", step} or stage == "relabelled"
    if stage == "redeclared":  # No holdout is left to pass.
        return
    for own, code in ((good, 0), (bad, 1)):
        monkeypatch.chdir(own.root)
        own.run("run", code=code)
