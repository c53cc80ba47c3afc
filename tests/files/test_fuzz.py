"""Damaged files, from their bytes to a planned import. They are refused, or no label is lost."""

import contextlib
import io
import random
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from workbench import ROOT

from kappaloop import KappaloopError, Workspace
from kappaloop.exchange.formats.files import read_files
from kappaloop.exchange.formats.model import Options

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
ROUNDS = 100


def damaged(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice(PIECES) + data[at + rng.randrange(2) :]


def accounted_for(path, options):
    """The labels that were read, and those that the user is told were not."""
    found = read_files(Path(path), options=options)
    with contextlib.suppress(KappaloopError):
        Workspace("new").import_(path, dimension=options.dimension, dry_run=True)
    return len(found.ratings) + len(found.verdicts) + found.left_out.total()


@pytest.mark.parametrize("name", TABLES)
def test_a_table(name):
    rng, read = random.Random(name), 0
    for _ in range(ROUNDS):
        Path(name).write_bytes(data := damaged(TABLES[name].encode(), rng))
        with contextlib.suppress(KappaloopError):
            found = read_files(Path(name), judged=True)
            assert len({mark.id for mark in found.verdicts}) >= len(TABLE), data
            assert accounted_for(name, Options()) >= 2 * len(TABLE), data
            read += 1
    assert read > ROUNDS / 10


def test_a_workbooks_sheet():
    TABLE.to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    with zipfile.ZipFile(book) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rng, read, sheet = random.Random(1), 0, "xl/worksheets/sheet1.xml"
    for _ in range(ROUNDS):
        # Damage to the markup is the checksum's to find. This changes what a cell holds.
        cell = rng.choice(list(re.finditer(rb"<c r=.*?</c>", parts[sheet])))
        kind, value = rng.choice([b"n", b"b", b"e", b"s", b"str", b"d"]), rng.choice(PIECES)
        new = cell[0].partition(b'" ')[0] + b'" t="%b"><v>%b</v></c>' % (kind, value)
        with zipfile.ZipFile("a.xlsx", "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data.replace(cell[0], new) if name == sheet else data)
        with contextlib.suppress(KappaloopError):
            assert len(read_files(Path("a.xlsx"), judged=True).verdicts) == len(TABLE), new
            read += 1
    assert read > ROUNDS / 10


@pytest.mark.parametrize(
    "path", [p for p in EXPORTS if "spans" not in p.name], ids=lambda p: p.name
)
def test_an_export(path):
    flat = path.name in ("label-studio.csv", "label-studio-min.json")
    options, rng, read = Options(dimension=["correct"] * flat), random.Random(path.name), 0
    clean, whole = accounted_for(path, options), path.read_bytes()
    # A key that is spelt otherwise is one that the tool does not write, so keys are spared.
    keys = [m.span() for m in re.finditer(rb'\\?"[\w.]+\\?"\s*:|\A[^\n{[]+\n', whole)]
    for _ in range(ROUNDS // 2):
        Path(path.name).write_bytes(data := damaged(whole, rng))
        with contextlib.suppress(KappaloopError):
            total = accounted_for(path.name, options)
            at = next((i for i, (a, b) in enumerate(zip(data, whole)) if a != b), -1)  # noqa: B905
            assert total >= clean or any(a <= at < b for a, b in keys), data[at - 60 : at + 20]
            read += 1
    assert read > ROUNDS / 20
