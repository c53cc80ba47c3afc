"""Make the simulated workspace that a release leaves for every later one to open."""

import json
import os
import random
from contextlib import chdir
from pathlib import Path
from unittest import mock

from loopback import Loopback, verdict
from workbench import PROMPT, add_csv, cli, other, read_csv, write_csv

JUDGES = {
    "recorded": 'model = "simulated"\nverdicts = "gold/verdicts.csv"',
    "drifted": 'model = "simulated-2"\nverdicts = "gold/verdicts.csv"',
    "live": 'model = "openai:simulated"',
    "panel": 'vote = "weighted"\n'
    + "".join(
        f'\n[[judge.members]]\nmodel = "{member}"\nverdicts = "gold/verdicts/{member}.csv"\n'
        for member in "abc"
    ),
    "scored": 'model = "first"\nverdicts = "gold/verdicts/scored.csv"\nscore = [0, 10]',
}
SAMPLE, SAMPLED = "2026-12", ("recorded", "drifted", "live", "panel")
GOLD, FRESH, POOL = range(200), range(200, 280), range(1000, 1700)
TYPICAL_SCORES = {"first": {"no": 4, "yes": 8}, "second": {"no": 2, "yes": 6}}


def make(root):
    """Take five judges through the real commands, and save what `status --json` then prints."""
    ours = ("KAPPALOOP_", "OPENAI_", "ANTHROPIC_", "OPENROUTER_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env["KAPPALOOP_ACTOR"] = "model:maintainer"
    with (
        Loopback(lambda call: verdict(truth(call.data["text"].split()[-1]))) as server,
        mock.patch.dict(os.environ, env | server.env, clear=True),
        chdir(root),
    ):
        write_configs()
        write_labelled(Path("gold"), GOLD, JUDGES)
        run("run", *SAMPLED)
        write_items(Path("pool.jsonl"), POOL)
        certify_scores("scored", "first")
        run("init", "scored@second", "--model", "second")
        certify_scores("scored@second", "second")
        run("promote", "scored@second", "--why", "The first model is being retired.")
        write_labelled(Path("gold/samples", SAMPLE), FRESH, SAMPLED)
        run("monitor", SAMPLE, *SAMPLED, code=1)
        Path("status.json").write_text(run("status", "--json").out, "utf-8")
        Path("state/kappaloop.db.mutex").unlink()


def run(*words, code=0):
    done = cli(*words)
    assert code in (None, done.code), f"{words}\n{done.out}{done.err}"
    return done


def truth(id_):
    return "yes" if int(id_[1:]) % 2 else "no"


def ids_of(numbers):
    return [f"i{n}" for n in numbers]


def write_configs():
    Path("configs/prompts").mkdir(parents=True)
    for name, judge in JUDGES.items():
        Path(f"configs/prompts/{name}.md").write_text(PROMPT)
        Path(f"configs/{name}.toml").write_text(
            'labels = ["no", "yes"]\npositive = "yes"\n\n'
            f'[judge]\nprompt = "configs/prompts/{name}.md"\n{judge}\n'
        )


def write_items(path, numbers):
    path.parent.mkdir(parents=True, exist_ok=True)
    items = ({"id": id_, "text": f"Simulated item {id_}"} for id_ in ids_of(numbers))
    path.write_text("".join(json.dumps(item) + "\n" for item in items))


def write_labels(folder, ids, names):
    rows = [
        {"id": id_, "dimension": name, "rater": rater, "label": truth(id_)}
        for name in names
        for id_ in ids
        for rater in ("simulated-1", "simulated-2")
    ]
    add_csv(folder / "labels.csv", rows)


def write_labelled(folder, numbers, names):
    """Items, labels and verdicts. On the sample, `drifted` is wrong on a third."""

    def verdicts(judge, errs):
        rng = random.Random(f"{judge} {folder.name}")
        return [
            {"id": id_, "label": other(truth(id_)) if rng.random() < errs else truth(id_)}
            for id_ in ids_of(numbers)
        ]

    write_items(folder / "items.jsonl", numbers)
    write_labels(folder, ids_of(numbers), names)
    for name, errs in {"recorded": 0.03, "drifted": 0.03 if numbers is GOLD else 0.35}.items():
        add_csv(
            folder / "verdicts.csv", [row | {"dimension": name} for row in verdicts(name, errs)]
        )
    for member in "abc":
        add_csv(folder / f"verdicts/{member}.csv", verdicts(member, 0.06))


def certify_scores(name, model):
    """Fit the cut on calibration, and label a drawn look until it passes."""
    rng, pool_scores = random.Random(model), Path(f"pool-{model}.csv")
    for path, numbers in {Path(f"gold/verdicts/{name}.csv"): GOLD, pool_scores: POOL}.items():
        scores = {id_: TYPICAL_SCORES[model][truth(id_)] for id_ in ids_of(numbers)}
        rows = [{"id": i, "score": round(s + rng.triangular(-2, 2), 1)} for i, s in scores.items()]
        write_csv(path, rows)
    run("calibrate", name)
    words = ["--pool", "pool.jsonl", "--verdicts", pool_scores]
    while True:
        look = run("confirm", name, *words, "--json", code=None).json["dimensions"][name]["look"]
        if look["status"] != "open":
            assert look["status"] == "passed"
            return
        folder, words = Path(look["folder"]), []
        labels = folder / "labels.csv"
        done = {row["id"] for row in read_csv(labels)} if labels.exists() else set()
        drawn = [
            json.loads(line)["id"] for line in (folder / "items.jsonl").read_text().splitlines()
        ]
        write_labels(folder, [id_ for id_ in drawn if id_ not in done], ["scored"])
