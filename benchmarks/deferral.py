"""Scores and deferral, through the rules that `calibrate` and `confirm` call.

    python deferral.py arena PATH [SPLITS]   random splits of arena, with and without deferral
    python deferral.py null [RUNS]           judges whose κ is the threshold at every coverage
    python deferral.py noise [RUNS]          judges whose confidence is pure noise

`arena` runs the commands themselves, in a temporary workspace for each split. The simulations skip
the files, and take every look that calibration allows, as `--anyway` would.
"""

import csv
import random
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

import kappaloop
from kappaloop.judges.kinds import judge_for
from kappaloop.loop.answers import Answer
from kappaloop.loop.gate import measure
from kappaloop.loop.rows import CALIBRATION, HOLDOUT, Row, on
from kappaloop.loop.standing import Standing
from kappaloop.workspace.config import Config
from kappaloop.workspace.dimension import Dimension, Setup

JUDGES = ("gpt-4-turbo", "gpt-3.5-turbo", "mistral-7b-instruct")


def one_split(source: Path, judge: str, seed: int, *, defer: bool):
    """The certificate's measurement, or None."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("configs", "gold"):
            shutil.copytree(source / name, root / name, copy_function=shutil.copyfile)
            (root / name).chmod(0o700)
        config = root / "configs/better.toml"
        text = config.read_text().replace("gpt-4-turbo", judge)
        config.write_text(text if defer else text.replace("min_coverage = 0.4", ""))
        with (root / "gold/labels.csv").open() as file:
            ids = [row["id"] for row in csv.DictReader(file)]
        random.Random(seed).shuffle(ids)
        sides = [CALIBRATION, HOLDOUT]
        lines = (f'{{"id": "{id_}", "split": "{sides[n % 2]}"}}\n' for n, id_ in enumerate(ids))
        (root / "gold/items.jsonl").write_text("".join(lines))
        workspace = kappaloop.Workspace(root)
        try:
            workspace.calibrate()
            status = workspace.confirm().dimensions["better"]
        except kappaloop.KappaloopError:  # The look is not due, or is refused as all but lost.
            return None
        return status.certificate.holdout if status.may_gate else None


def arena(source: str, splits: str = "100") -> None:
    for defer in (True, False):
        for judge in JUDGES:
            found = [one_split(Path(source), judge, s, defer=defer) for s in range(int(splits))]
            passed = [own for own in found if own]
            line = f"{judge:20} {'deferring' if defer else 'all items':10} {len(passed)}/{splits}"
            if passed:
                line += f"  coverage {mean(own.coverage or 1 for own in passed):.1%}"
                line += f"  κ {mean(own.kappa for own in passed):.2f}"
            print(line, flush=True)


def simulated(rng, n, kappa, share=0.5, *, scores=False, floor=0.4, mix=False):
    """Whether a judge is certified whose sureness says nothing of its errors, and its coverage."""
    gold = rng.random(2 * n) < share
    # It copies gold with chance κ, and otherwise guesses at gold's own mix.
    said = np.where(rng.random(2 * n) < kappa, gold, rng.random(2 * n) < share)
    sure = rng.random(2 * n).round(4)
    judge = {"model": "simulated", "prompt_id": "none", "verdicts": "none.csv"}
    config = Config.model_validate(
        {
            "labels": ["no", "yes"],
            "judge": judge | ({"score": [0, 1]} if scores else {}),
            "gate": {"min_coverage": floor, "min_agreement": 0}
            | ({"mix": {"no": 1 - share, "yes": share}} if mix else {}),
        }
    )
    own, rows = judge_for(Dimension(Path(), "simulated", Setup(config=config))), []
    for i in range(2 * n):
        label, score = config.labels[int(said[i])], float(0.5 + (said[i] - 0.5) * sure[i])
        answer = Answer("", score) if scores else Answer(label, None, float(sure[i]))
        row = Row(f"i{i}", {"a": config.labels[int(gold[i])]}, side=(CALIBRATION, HOLDOUT)[i % 2])
        rows.append(own.with_answers(row, [config.form.write(answer)]))
    fit = own.fit(rows)
    if not measure(config, fit.rows, CALIBRATION).passed:
        return False, None
    standing = Standing(fitted=fit.fitting and fit.fitting.fitted)
    found = measure(config, own.decide(on(HOLDOUT, rows), standing), HOLDOUT)
    return found.passed, found.coverage


def null(runs: str = "300") -> None:
    settings = {
        "150 a side, confidence": {"n": 150},
        "250 a side, scores": {"n": 250, "scores": True},
        "500 a side, 20% yes": {"n": 500, "share": 0.2},
        "300 a side, declared mix": {"n": 300, "share": 0.3, "mix": True},
    }
    worst = 0.0
    for seed, (name, setting) in enumerate(settings.items()):
        rng = np.random.default_rng(seed)
        rate = mean(simulated(rng, kappa=0.6, **setting)[0] for _ in range(int(runs)))
        worst = max(worst, rate)
        print(f"{name:28} certified {rate:.1%} of {runs}", flush=True)
    sys.exit(worst > 0.03)


def noise(runs: str = "100") -> None:
    for kappa in (0.55, 0.68, 0.75):
        line = f"true κ {kappa}:"
        for floor in (0.4, None):
            found = [
                simulated(np.random.default_rng(seed), 250, kappa, floor=floor)
                for seed in range(int(runs))
            ]
            line += f"  {'deferring' if floor else 'all items'} {mean(p for p, _ in found):.1%}"
            if kept := [share for passed, share in found if passed and share]:
                line += f" (coverage {mean(kept):.0%})"
        print(line, flush=True)


if __name__ == "__main__":
    {"arena": arena, "null": null, "noise": noise}[sys.argv[1]](*sys.argv[2:])
