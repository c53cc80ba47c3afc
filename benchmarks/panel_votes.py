"""A panel of the five `metrics_reference` models on LLMBar, by majority and by weight.

Give it a workspace that holds LLMBar: `python benchmarks/panel_votes.py FOLDER`.
"""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

import tomlkit
from sklearn.metrics import cohen_kappa_score

from kappaloop import Workspace
from kappaloop.session.workspace_files import WorkspaceFiles

MODELS = ("chatgpt", "falcon", "gpt-4", "llama2", "palm2")


def labels(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {row["id"]: row["label"] for row in csv.DictReader(file)}


def measure(source, order, vote):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(source, Path(folder) / "w", copy_function=shutil.copyfile))
        files = {model: f"gold/verdicts/{model}-metrics_reference{order}.csv" for model in MODELS}
        (path,) = root.glob("configs/*.toml")
        config = tomlkit.parse(path.read_text())
        members = [{"model": model, "verdicts": file} for model, file in files.items()]
        config["judge"] = {"prompt_id": "metrics_reference", "vote": vote, "members": members}
        path.write_text(tomlkit.dumps(config))
        workspace = Workspace(root)
        (tuned,) = workspace.calibrate().dimensions.values()
        (listed,) = workspace.panel().dimensions.values()
        line = (
            f"{vote:8} {order or '-original':9}  calibration κ {tuned.measurement.kappa:.2f}; most "
            f"disputed fifth holds {listed.errors_in_most_disputed:.0%} of {listed.errors} errors; "
            f"{len(listed.blind_spots)} blind spots"
        )
        if not tuned.measurement.passed:
            print(line)
            return vote == "majority"
        (looked,) = workspace.confirm(anyway=True).dimensions.values()
        held = [
            i for i, side in WorkspaceFiles(root).record.sides().side.items() if side == "holdout"
        ]
        gold, wrong = labels(root / "gold/labels.csv"), {"1": "2", "2": "1"}
        best = max(
            cohen_kappa_score([gold[i] for i in held], [own[i] or wrong[gold[i]] for i in held])
            for own in (labels(root / file) for file in files.values())
        )
        print(f"{line}; holdout κ {looked.measurement.kappa:.3f}, best member {best:.3f}")
        return looked.measurement.kappa >= best - 0.03


if __name__ == "__main__":
    runs = [(order, vote) for order in ("", "-swapped") for vote in ("majority", "weighted")]
    met = [measure(sys.argv[1], order, vote) for order, vote in runs]
    sys.exit(not all(met))
