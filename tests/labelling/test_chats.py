"""Chats are shown as turns wherever people read an item."""

import json
import re

import chats
import openpyxl
import pytest

SHAPES = {
    "openai": chats.openai,
    "anthropic": chats.anthropic,
    "in a string": lambda asked: json.dumps(chats.openai(asked)),
}
TURNS = (
    r"system:? You help.*user:? secret-.*assistant:?.*\[calls find_payments \(call_0\)\].*1042.*"
    r"tool:? \[result of find_payments \(call_0\)\].*hold.*assistant:? You were"
)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_terminal_the_report_and_sheets_show_turns(bench, tmp_path, shape):
    bench.add(24, 12, split="calibration")
    bench.write_items([{**item, "text": SHAPES[shape](item["text"])} for item in bench.items()])
    bench.run("calibrate", code=1)
    bench.run("audit", "report", "--output", tmp_path / "report.html", code=0)
    bench.run("label", "--rater", "c", "--overlap", "all", "--export", tmp_path, code=0)
    for text in (
        bench.run("attribute", "--show", code=0).text,
        re.sub("<[^>]+>", " ", (tmp_path / "report.html").read_text()),
        openpyxl.load_workbook(tmp_path / "gold-c.xlsx").active["B2"].value,
    ):
        assert re.search(TURNS, " ".join(text.split()))
        assert "tool_call" not in text and "tool_use" not in text
