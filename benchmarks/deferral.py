"""Scores and deferral, through the rules that `calibrate` and `confirm` call.

    python deferral.py arena PATH [JUDGE...]   100 random splits, with and without deferral
    python deferral.py null [RUNS [SETTING]]   judges whose κ is the threshold at every coverage
    python deferral.py noise [RUNS]            judges whose confidence is pure noise

The last two are simulated, and take every look that calibration allows, as `--anyway` would.
`null` exits 1 if a setting is certified over 3% of the time.
"""

import csv
import random
import sys
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from kappaloop.judges.kinds import judge_for
from kappaloop.loop import scoring
from kappaloop.loop.answers import Answer
from kappaloop.loop.gate import measure
from kappaloop.loop.policy import FAIR_CHANCE
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, Row, on
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import Config
from kappaloop.workspace.dimension import Dimension, Setup

JUDGES = ("gpt-4-turbo", "gpt-3.5-turbo", "mistral-7b-instruct")
SPLITS = 100
NULLS = {
    "150 a side, by confidence": {"n": 150},
    "250 a side, by score": {"n": 250, "scores": True},
    "300 a side, 30% yes, at a declared mix": {"n": 300, "share": 0.3, "mix": True},
}


def certified(labels, items, gate, *, scores, anyway=True):
    """The look that certifies the judge, or None. `items` are (id, gold, answer), dealt in turn."""
    judge = {
        "model": "m",
        "prompt_id": "p",
        "verdicts": "v.csv",
        "score": [0, 1] if scores else None,
    }
    config = Config.model_validate({"labels": labels, "judge": judge, "gate": gate})
    own = judge_for(Dimension(Path(), "", Setup(config=config)))
    rows = [
        own.with_answers(
            Row(id_, {"a": gold}, gold, side=(CALIBRATION, HOLDOUT)[n % 2]),
            [config.form.write(answer)],
        )
        for n, (id_, gold, answer) in enumerate(items)
    ]
    # Both must pass, so the look goes first: it needs none of the folds, which take the time.
    with patch.object(scoring, "_curve", return_value=[]):
        with patch.object(scoring, "_folds", return_value=[]):
            fitting = own.fit(rows).fitting
        standing = Standing(fitted=fitting and fitting.fitted)
        found = measure(config, own.decide(on(HOLDOUT, rows), standing), HOLDOUT)
        if not found.passed:
            return None
        tuned = on(CALIBRATION, own.fit(rows).rows)
    likely = anyway or scoring.chance_of_look(config, tuned, len(rows) // 2) >= FAIR_CHANCE
    return found if likely and measure(config, tuned, CALIBRATION).passed else None


def summary(looks):
    passed = [look for look in looks if look]
    kept = f", coverage {mean(look.coverage or 1 for look in passed):.1%}" if passed else ""
    return f"certified in {len(passed)} of {len(looks)}{kept}"


def arena(source, *judges):
    def column(file, name):
        with (Path(source) / "gold" / file).open() as rows:
            return {row["id"]: row[name] for row in csv.DictReader(rows)}

    gold = column("labels.csv", "label")
    for judge in judges or JUDGES:
        said = column(f"verdicts/{judge}.csv", "score")
        items = [(id_, label, Answer("", float(said[id_]))) for id_, label in gold.items()]
        for gate in ({"min_coverage": 0.4}, {}):
            looks = []
            for seed in range(SPLITS):
                random.Random(seed).shuffle(dealt := list(items))
                looks.append(certified(["1", "2"], dealt, gate, scores=True, anyway=not gate))
            print(f"{judge}, {'deferring' if gate else 'all items'}: {summary(looks)}", flush=True)


def simulated(rng, n, kappa, share=0.5, *, scores=False, floor=0.4, mix=False):
    """A judge whose sureness says nothing of its errors."""
    labels, gold = ["no", "yes"], rng.random(2 * n) < share
    # It copies gold with chance κ, and otherwise guesses at gold's own mix.
    said = np.where(rng.random(2 * n) < kappa, gold, rng.random(2 * n) < share).tolist()
    sure = rng.random(2 * n).round(4).tolist()
    answers = [
        Answer("", 0.5 + (own - 0.5) * how) if scores else Answer(labels[own], None, how)
        for own, how in zip(said, sure, strict=True)
    ]
    items = [(f"i{i}", labels[own], answers[i]) for i, own in enumerate(gold.tolist())]
    gate = {"min_coverage": floor, "min_agreement": 0}
    gate |= {"mix": {"no": 1 - share, "yes": share}} if mix else {}
    return certified(labels, items, gate, scores=scores)


def null(runs="400", *chosen):
    worst = 0.0
    for seed, (name, setting) in enumerate(NULLS.items()):
        if not chosen or str(seed) in chosen:
            rng = np.random.default_rng(seed)
            looks = [simulated(rng, kappa=0.6, **setting) for _ in range(int(runs))]
            worst = max(worst, mean(map(bool, looks)))
            print(f"{name}: {summary(looks)}", flush=True)
    sys.exit(worst > 0.03)


def noise(runs="100"):
    for kappa in (0.7, 0.55):
        for floor in (0.4, None):
            rngs = map(np.random.default_rng, range(int(runs)))
            looks = [simulated(rng, 250, kappa, floor=floor) for rng in rngs]
            print(
                f"κ {kappa}, {'deferring' if floor else 'all items'}: {summary(looks)}", flush=True
            )


if __name__ == "__main__":
    {"arena": arena, "null": null, "noise": noise}[sys.argv[1]](*sys.argv[2:])
