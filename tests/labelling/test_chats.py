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


@pytest.mark.parametrize(
    "shape", ["openai", *(pytest.param(own, marks=pytest.mark.slow) for own in [*SHAPES][1:])]
)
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


def shown(nodes):
    """The text and the tags of a field's markup."""
    text, tags = "", set()
    for node in nodes:
        inner, own = (node, ()) if isinstance(node, str) else shown(node[1:])
        text, tags = text + inner, tags | {*own} | ({node[0]} if own != () else set())
    return text, tags


def test_markdown_and_chats_hide_nothing_from_a_rater(bench, unlabelled, visit):
    said = {"role": "user", "content": "hello"}
    hiding = [
        "<!-- needle -->",
        '<span style="display:none">needle</span>',
        "[a link](https://needle.example)",
        '![an image](a.png "needle")',
        "[needle]: https://unused.example",
        "| a |\n|---|\n| b | needle |",
        "```sh needle\nls\n```",
        "2*3*needle and &#110;eedle",
        "*a **b " * 600 + "needle" + " b** a*" * 600,
        [{**said, "content": [{"type": "needle", "function": {}}]}],
        [{**said, "extra": "needle"}],
        [{**said, "content": [{"type": "image_url", "image_url": {"url": "needle"}}]}],
        {"messages": [said], "tools": [{"name": "needle"}]},
        '[{"role": "user", "content": "needle", "content": "hello"}]',
        [{"role": "assistant", "tool_calls": [{"function": {"arguments": "{needle"}}]}],
    ]
    unlabelled(len(hiding) + 1)
    texts = [*hiding, chats.anthropic("needle")]
    bench.write_items([{**i, "text": text} for i, text in zip(bench.items(), texts, strict=True)])
    (ann,) = visit("ann")
    seen = set()
    while ann.card:
        text, tags = shown(ann.card["fields"][0]["markup"])
        assert "needle" in text, ann.card["fields"][0]["text"]
        seen |= tags
        ann.act("answer", "yes")
    assert ann.screen["done"] == len(texts)
    assert {"table", "pre", "strong", "turn", "part-call", "part-result"} <= seen
    assert seen.isdisjoint({"a", "img", "span"})
