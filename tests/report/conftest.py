"""Simulated workspaces with a history. Each is built once, and a test that edits one copies it."""

import copy
import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from PIL import Image
from remembered import remembered_intervals  # noqa: F401
from workbench import Bench, read_csv, write_csv

NOW = datetime(2026, 6, 10, 12, tzinfo=UTC)
LONG_LABELS = [
    "non_compliant",
    "partially_compliant",
    "compliant_with_minor_documentation_findings",
]
LONG_PARAGRAPH = " ".join(f"Rule {n} applies to every report." for n in range(60))
HOSTILE = (
    "</style></title></svg></td>\"'><script>alert(1)</script><img src=x.png onerror=alert(1)>"
    "\\|`` ` [a](/b) ![c](/d) @octocat #1 {{7*7}} &amp; \u202eevil\x1b[31m " + "W" * 90
)


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(NOW, tick=False) as traveller:
        yield traveller


def build(root, actor, story):
    with pytest.MonkeyPatch.context() as patch, time_machine.travel(NOW, tick=False) as clock:
        patch.delenv("KAPPALOOP_DATABASE_URL", raising=False)
        patch.setenv("KAPPALOOP_ACTOR", actor)
        bench = Bench(root)
        clock.shift(timedelta(days=-90))
        story(bench, lambda days=28: clock.shift(timedelta(days=days)))
    return bench


def fixed_then_monitored(bench, next_month):
    bench.set("slices", ["topic"])
    wrong = bench.add(40, 14, split="calibration", topic="refunds")[:14]
    bench.add(40, split="calibration", topic="shipping")
    held = bench.add(100, 2, split="holdout", topic="refunds")
    bench.set("gate.threshold", 0.7)
    bench.run("calibrate", code=1)
    bench.run("attribute", "--cause", "rubric", "--note", f"Look at {wrong[0]} and {held[5]}.")
    bench.edit_prompt(line="A refund needs a receipt.")
    bench.rejudge([*wrong[:4], *held[:2]])
    bench.run("fix", "--why", "The rubric left refunds out.", code=0)
    bench.run("run", code=0)
    for month in ("2026-04", "2026-05", "2026-06"):
        next_month()
        bench.add(60, 2, sample=month, topic="refunds")
        bench.run("monitor", month, code=0)


def overdue_edited_and_demoted(bench, wait):
    """Certified on 1 February, overdue in March, then edited, restored and demoted in April."""

    def add(count, wrong, sample=None, **fields):
        ids = bench.add(count, wrong, sample=sample, **fields)
        gold = {id_: LONG_LABELS[place % 3] for place, id_ in enumerate(ids)}
        verdicts = gold | {i: LONG_LABELS[(place + 1) % 3] for place, i in enumerate(ids[:wrong])}
        folder = bench.root / f"gold/samples/{sample}"
        paths = [folder / "labels.csv", folder / "verdicts.csv"] if sample else own_files
        for path, labels in zip(paths, (gold, verdicts), strict=True):
            write_csv(
                path, [r | {"label": labels.get(r["id"], r["label"])} for r in read_csv(path)]
            )

    own_files = [bench.labels, bench.verdicts]
    bench.set("labels", LONG_LABELS)
    bench.set("positive", None)
    bench.edit_prompt(line=f"{LONG_PARAGRAPH} A receipt is always needed.")
    add(30, 2, split="calibration")
    add(60, 1, split="holdout")
    wait(-39)
    bench.run("run", code=0)
    wait(50)
    add(30, 1, "2026-03_northern_branches")
    bench.run("run", code=0)
    wait(10)
    certified = bench.prompt.read_text()
    bench.prompt.write_text(certified.replace("is always needed", "is never needed"))
    bench.run("monitor")
    wait(5)
    bench.prompt.write_text(certified)
    bench.run("run", code=0)
    wait(12)
    add(45, 27, "2026-04")
    bench.failure = bench.json("monitor", "2026-04", code=1)


def hostile_everywhere(bench, next_month):
    def named(field):
        return f"{field}:{HOSTILE}"

    labels = {"no": named("no"), "yes": named("yes")}
    raters = (named("rater"), named("model"))
    (bench.root / "gold").mkdir(exist_ok=True)
    Image.new("RGB", (1600, 400), "teal").save(bench.root / "gold/wide.png")
    bench.prompt.write_text(bench.prompt.read_text() + "{{ picture }}\n")

    def add(count, wrong, folder="gold", **fields):
        fields |= {named("field"): named("slice"), "picture": "gold/wide.png"}
        ids = bench.add(count, wrong, raters=raters, **fields)
        items = bench.items(folder)
        for item in items:
            if item["id"] in ids:
                item["text"] += f" {named('text')}\n\n# {named('text')}"
                item["id"] += named("id")
        bench.write_items(items, folder)
        verdicts = bench.verdicts if folder == "gold" else bench.root / folder / "verdicts.csv"
        for path in (bench.root / folder / "labels.csv", verdicts):
            rows = read_csv(path)
            for row in rows:
                row["explanation" if path == verdicts else "note"] = named("explanation")
                if row["id"] in ids:
                    row |= {"id": row["id"] + named("id"), "label": labels[row["label"]]}
            write_csv(path, rows)

    bench.config.write_text(
        f"labels = {json.dumps(list(labels.values()))}\nslices = [{json.dumps(named('field'))}]\n"
        f"[judge]\nmodel = {json.dumps(named('judge'))}\nprompt = 'configs/prompts/quality.md'\n"
        "verdicts = 'gold/verdicts/quality.csv'\n[gate]\nslice_threshold = 0.5\n"
        f"[monitor]\nevery_days = 365\nfixed_corpus = {json.dumps(named('waiver'))}\n"
    )
    add(40, 12, split="calibration")
    add(60, 0, split="holdout")
    bench.run("calibrate", code=1)
    bench.run("attribute", "--cause", "rubric", "--note", named("note"), code=0)
    bench.edit_prompt(line=named("prompt").replace("{{7*7}}", ""))
    rows = read_csv(bench.verdicts)
    for row, right in zip(rows[3:12], rows[13:22], strict=True):
        row["label"] = right["label"]
    write_csv(bench.verdicts, rows)
    bench.run("fix", "--why", named("why"), code=0)
    bench.run("recalibrate", code=0)
    bench.run("confirm", "--anyway", code=0)
    next_month()
    sample = "<b onclick=x>[a](b) @octocat |`" + "W" * 60
    add(40, 1, f"gold/samples/{sample}", sample=sample)
    bench.run("monitor", sample, code=0)


@pytest.fixture(scope="session")
def _histories(tmp_path_factory):
    built = {}

    def copied(story, actor, root):
        if story not in built:
            built[story] = build(tmp_path_factory.mktemp("history"), actor, story)
        original, bench = built[story], copy.copy(built[story])
        # What git would carry: no database.
        shutil.copytree(original.root, root, ignore=shutil.ignore_patterns("kappaloop.db*"))
        for name in ("root", "config", "prompt", "verdicts", "labels"):
            setattr(bench, name, root / getattr(original, name).relative_to(original.root))
        return bench

    return copied


@pytest.fixture
def monitored(_histories, tmp_path):
    return _histories(fixed_then_monitored, "tester", tmp_path / "clone")


@pytest.fixture
def hostile(_histories, tmp_path):
    return _histories(hostile_everywhere, f"actor:{HOSTILE}", tmp_path / "<i>clone")


@pytest.fixture
def eventful(_histories, tmp_path):
    return _histories(overdue_edited_and_demoted, "tester", tmp_path / "clone")
