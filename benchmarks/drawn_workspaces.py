"""Drawn looks through the commands themselves: on public data, and on a pool of 1,000,000 items.

    uv run python benchmarks/drawn_workspaces.py [cebab] [memory]

`cebab` needs ../shared/data/cebab. Each drawn item is given its gold label, and no other item is.
Exits 1 if gpt-4o takes over 100 drawn items, or opening the large pool takes 300 MB.
"""

import csv
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from statistics import median

import tomlkit

from kappaloop import KappaloopError, Workspace

CEBAB = Path(__file__).parents[2] / "shared/data/cebab"
JUDGES = {"gpt-4o": 20, **dict.fromkeys(["gpt-4o-mini", "gemini_pro", "llama-31"], 5)}
JUDGES |= dict.fromkeys(["mistral-v03", "gemini_flash"], 5)
"""How many looks each gets, every one in a new workspace and with another seed."""
ITEMS, BOUND_MB = 1_000_000, 300
CONFIG = """labels = ["no", "yes"]
inputs = ["text"]
[judge]
model = "simulated"
prompt_id = "simulated"
verdicts = "gold/verdicts.csv"
[gate]
holdout_share = 0
"""


def hand_over(root, folder):
    """Returns how many items have been drawn."""
    ids = {json.loads(line)["id"] for line in (folder / "items.jsonl").read_text().splitlines()}
    for name in ("labels.csv", "adjudicated.csv"):
        with (root / "pool" / name).open(newline="") as file:
            header, *rows = csv.reader(file)
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *(r for r in rows if r[header.index("id")] in ids)])
    return len(ids)


def one_look(root, judge):
    """Whether it passed, the labels counted and the items drawn."""
    workspace = Workspace(root)
    found = workspace.confirm(pool="pool/items.jsonl", verdicts=f"pool/verdicts/{judge}.csv")
    while (look := found.dimensions["stars"].look).status == "open":
        drawn, found = hand_over(root, root / look.folder), workspace.confirm()
    return look.status == "passed", look.labelled, drawn


def cebab(folder):
    seeds, held = count(), True
    secrets.token_hex = lambda size: f"{next(seeds):032x}"  # No command can choose the seed.
    for judge, looks in JUDGES.items():
        start = shutil.copytree(CEBAB, folder / judge, copy_function=shutil.copyfile)
        config = tomlkit.parse((start / "configs/stars.toml").read_text())
        config["judge"].update(model=judge, verdicts=f"gold/verdicts/{judge}.csv")
        (start / "configs/stars.toml").write_text(tomlkit.dumps(config))
        Workspace(start).calibrate()
        try:
            copies = (shutil.copytree(start, folder / f"{judge}-{n}") for n in range(looks))
            passed, counted, drawn = zip(*(one_look(root, judge) for root in copies), strict=True)
        except KappaloopError as refusal:
            print(f"{judge}: {refusal}")
            held &= judge != "gpt-4o"
            continue
        print(
            f"{judge}: {sum(passed)} of {looks} passed; counted: median {median(counted):g}, "
            f"most {max(counted)}; items drawn: median {median(drawn):g}, most {max(drawn)}"
        )
        held &= judge != "gpt-4o" or (all(passed) and max(drawn) <= 100)
    return held


def memory(folder):
    for name in ("configs", "gold"):
        (folder / name).mkdir()
    (folder / "configs/quality.toml").write_text(CONFIG)
    text = "a sentence of some length " * 12

    def write(items, verdicts, prefix, size, rare):
        with (folder / items).open("w") as file, (folder / verdicts).open("w") as said:
            said.write("id,label\n")
            for n in range(size):
                file.write(f'{{"id": "{prefix}{n}", "text": "{prefix}{n} {text}"}}\n')
                said.write(f"{prefix}{n},{'yes' if n % rare else 'no'}\n")

    write("gold/items.jsonl", "gold/verdicts.csv", "g", 60, 2)
    write("pool.jsonl", "said.csv", "p", ITEMS, 5)
    labels = (f"g{n},quality,{r},{'yes' if n % 2 else 'no'}\n" for n in range(60) for r in "ab")
    (folder / "gold/labels.csv").write_text("id,dimension,rater,label\n" + "".join(labels))
    Workspace(folder).calibrate()
    words = ["confirm", "--pool", "pool.jsonl", "--verdicts", "said.csv"]
    command = [sys.executable, "-m", "kappaloop", *words]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    usage = os.wait4(child.pid, 0)[2]
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    opened = Workspace(folder).status().dimensions["quality"].look is not None
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{ITEMS:,} items: {peak:.0f} MB (bound {BOUND_MB}), {seconds:.0f} s, opened: {opened}")
    return opened and peak < BOUND_MB


if __name__ == "__main__":
    parts, held = {"cebab": cebab, "memory": memory}, []
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            held.append(parts[name](Path(scratch)))
    sys.exit(not all(held))
