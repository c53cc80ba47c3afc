"""Each limit that docs/importing.md states, at its real size."""

import json
import re
from pathlib import Path

import pytest
import xlsxwriter
from workbench import ROOT, cli

MANUAL = (ROOT / "docs/importing.md").read_text("utf-8").partition("## Limits")[2]


def sparse(name, size, start=b""):
    with Path(name).open("wb") as file:
        file.write(start)
        file.truncate(size)
    return name


def text(name, content):
    Path(name).write_text(content)
    return name


def far_cell():
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.add_worksheet().write("CV500001", "stray")
    return "a.xlsx"


def nested(depth):
    inner = "[" * (depth - 1) + "]" * (depth - 1)
    return text("a.jsonl", f'{{"human": 1, "judge": 1, "x": {inner}}}')


def scale(size):
    return text("a.csv", "human,judge\n" + "".join(f"{n},{n}\n" for n in range(size)))


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: sparse("a.json", (1 << 30) + 1, b"[" + b" \n" * 200_000), "1,024 MB"),
        pytest.param(
            lambda: sparse("a.csv", 2 << 30, b"human,judge\n"),
            "67,108,864 characters",
            marks=pytest.mark.slow,
        ),
        (lambda: nested(101), "100"),
        (lambda: text("a.jsonl", json.dumps(dict.fromkeys(["id", *range(2000)], 1))), "2,000"),
        (far_cell, "50,000,000"),
        (lambda: scale(201), "200"),
    ],
    ids=["file", "line", "nesting", "keys", "cells", "labels"],
)
def test_past_a_limit_is_refused_by_name(make, limit):
    run = cli("agree", make())
    stated = re.compile(rf"\b{limit}\b")
    assert run.code == 2 and stated.search(run.err) and stated.search(MANUAL)


def test_a_line_past_the_limit_is_named():
    assert "line 3: the line" in cli("agree", sparse("a.csv", 1 << 27, b"human,judge\n1,1\n")).err


@pytest.mark.parametrize("make", [lambda: nested(100), lambda: scale(200)])
def test_at_a_limit_is_read(make):
    assert cli("agree", make()).code == 0


def test_an_image_past_its_limit(bench):
    bench.add(4)
    sparse(bench.root / "big.png", (20 << 20) + 1)
    bench.edit_item("i0001x", text="big.png")
    assert "line 2: the image is over 20 MB" in bench.run("calibrate", code=2).err
    assert "20 MB" in MANUAL
