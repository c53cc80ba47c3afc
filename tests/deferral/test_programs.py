"""Programs and models give scores and confidences, and a program is told its dimension."""

import sys

import tomlkit
from workbench import cli

PROGRAM = """
import json, os, sys
told = os.environ["KAPPALOOP_DIMENSION"]
print(told, file=open("runs.txt", "a"))
for line in sys.stdin:
    for name in {names}:
        said = {{"tone": {{"label": "no"}}, "facts": {{"label": "yes"}}, "depth": {{"score": 9}}}}
        print(json.dumps({{"id": json.loads(line)["id"], {named} **said[name]}}))
"""


def judged(root, dimensions, program):
    (root / "configs").mkdir()
    (root / "judge.py").write_text(program)
    (root / "items.jsonl").write_text('{"id": "a", "text": "one"}\n{"id": "b", "text": "two"}\n')
    for name in dimensions:
        judge = {"model": "own", "command": [sys.executable, "-S", "judge.py"]}
        judge |= {"score": [0, 10]} if name == "depth" else {}
        config = {"labels": ["no", "yes"], "inputs": ["text"], "judge": judge}
        (root / f"configs/{name}.toml").write_text(tomlkit.dumps(config))
    rows = cli("-C", root, "judge", root / "items.jsonl", "--json").json["verdicts"]
    return {(r["dimension"], r["label"]) for r in rows}, (root / "runs.txt").read_text().split()


def test_two_dimensions_with_one_program_do_not_share_its_verdicts(tmp_path):
    found, runs = judged(tmp_path, ["facts", "tone"], PROGRAM.format(names="[told]", named=""))
    assert (found, runs) == ({("facts", "yes"), ("tone", "no")}, ["facts", "tone"])


def test_a_program_that_names_its_dimensions_is_run_once(tmp_path):
    names = ["depth", "facts", "tone"]
    found, runs = judged(tmp_path, names, PROGRAM.format(names=names, named='"dimension": name,'))
    assert (found, runs) == ({("depth", "yes"), ("facts", "yes"), ("tone", "no")}, ["depth"])
