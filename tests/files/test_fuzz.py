"""Damaged files, from their bytes to a planned import. They are refused, or no label is lost."""

import contextlib
import io
import random
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from imported import accounted_for, agree
from workbench import ROOT

from kappaloop import KappaloopError, Workspace

EXPORTS = sorted(p for p in (ROOT / "tests/fixtures/exports").iterdir() if p.suffix != ".md")
PIECES = [b"", *(bytes([c]) for c in b"\",;\t\n\r\0[]{}:\\ .-'0\xff"), b"null", "\u2028".encode()]
TABLE = pd.DataFrame(
    {
        "id": [f"item-{letter * 3}" for letter in "abcdef"],
        "input": [f'Say "{n}", then\nstop.' for n in range(6)],
        "human": ["no", "yes"] * 3,
        "judge": ["no", "yes", "yes"] * 2,
    }
)
TABLES = {
    "a.csv": TABLE.to_csv(index=False),
    "a.tsv": TABLE.drop(columns="input").to_csv(index=False, sep="\t"),
    "a.json": TABLE.to_json(orient="records", indent=1),
    "a.jsonl": TABLE.to_json(orient="records", lines=True),
    "columns.json": TABLE.to_json(),
    "split.json": TABLE.to_json(orient="split"),
}
in_rounds = pytest.mark.parametrize("rounds", [10, pytest.param(100, marks=pytest.mark.slow)])


def damaged(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice(PIECES) + data[at + rng.randrange(2) :]


def verdicts(name):
    agree(name)  # It refuses a file with no column of verdicts, which `import` takes.
    return Workspace("new").import_(name, dry_run=True).added["quality"]["verdicts"]


@in_rounds
@pytest.mark.parametrize("name", TABLES)
def test_a_table(name, rounds):
    rng, read = random.Random(name), 0
    for _ in range(rounds):
        Path(name).write_bytes(data := damaged(TABLES[name].encode(), rng))
        with contextlib.suppress(KappaloopError):
            assert verdicts(name) >= len(TABLE), data
            assert accounted_for(name) >= 2 * len(TABLE), data
            read += 1
    assert read > rounds / 10


@in_rounds
def test_a_workbooks_sheet(rounds):
    TABLE.to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    with zipfile.ZipFile(book) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rng, read, sheet = random.Random(1), 0, "xl/worksheets/sheet1.xml"
    for _ in range(rounds):
        # Damage to the markup is the checksum's to find. This changes what a cell holds.
        cell = rng.choice(list(re.finditer(rb"<c r=.*?</c>", parts[sheet])))
        kind, value = rng.choice([b"n", b"b", b"e", b"s", b"str", b"d"]), rng.choice(PIECES)
        new = cell[0].partition(b'" ')[0] + b'" t="%b"><v>%b</v></c>' % (kind, value)
        with zipfile.ZipFile("a.xlsx", "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data.replace(cell[0], new) if name == sheet else data)
        with contextlib.suppress(KappaloopError):
            assert verdicts("a.xlsx") == len(TABLE), new
            read += 1
    assert read > rounds / 10


@in_rounds
@pytest.mark.parametrize(
    "path", [p for p in EXPORTS if "spans" not in p.name], ids=lambda p: p.name
)
def test_an_export(path, rounds):
    flat = path.name in ("label-studio.csv", "label-studio-min.json")
    options, rng, read = (
        {"dimension": ["correct"] * flat, "needs_gold": "promptfoo" in path.name},
        random.Random(path.name),
        0,
    )
    clean, whole = accounted_for(path, **options), path.read_bytes()
    # A key that is spelt otherwise is one that the tool does not write, so keys are spared.
    keys = [m.span() for m in re.finditer(rb'\\?"[\w.]+\\?"\s*:|\A[^\n{[]+\n', whole)]
    for _ in range(rounds // 2):
        Path(path.name).write_bytes(data := damaged(whole, rng))
        with contextlib.suppress(KappaloopError):
            total = accounted_for(path.name, **options)
            at = next((i for i, (a, b) in enumerate(zip(data, whole)) if a != b), -1)  # noqa: B905
            assert total >= clean or any(a <= at < b for a, b in keys), data[at - 60 : at + 20]
            read += 1
    assert read > rounds / 20
