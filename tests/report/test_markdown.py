"""The summary, as a parser of CommonMark with GitHub's tables reads it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kappaloop.report.markdown import code, prose

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# What GitHub acts on after parsing, in any text but code.
LIVE = re.compile(r"@\w|#\d|www\.|://|:\w+:|\$|GH-\d|\b[0-9a-f]{7,}\b", re.IGNORECASE)


def inline(text):
    return [child for token in PARSER.parse(text) for child in token.children or ()]


def summary(bench):
    return bench.run("audit", "report", "--format", "markdown", code=0).out


def test_the_summary_is_short_and_starts_with_the_answer(monitored):
    lines = summary(monitored).splitlines()
    assert lines[0] == "## kappaloop: the judge may gate"
    assert lines[4].startswith("| `quality` | **yes**, with 1 waiver | monitor | it is certified")
    for cell in ("| since 2026-03-12 | v2 |", "κ 0.96, 95% interval", "| Verdicts came from"):
        assert cell in lines[4]
    assert (
        "| 2026-03-12 | v1 | calibration | 80 | 0.65 | 0.45 to 0.80 | unweighted | **failed** |"
        in lines
    )
    assert monitored.trail()[-1]["hash"] in "".join(lines)
    assert len(lines) < 40


def test_hostile_text_stays_in_code_spans_and_in_its_cell(hostile):
    text = summary(hostile)
    tokens = inline(text)
    assert {t.type for t in tokens} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not LIVE.search(" ".join(t.content for t in tokens if t.type == "text"))
    spans = " ".join(t.content for t in tokens if t.type == "code_inline")
    for field in ("judge:</style>", "rater:</style>", "waiver:</style>", "<b onclick=x>"):
        assert field in spans
    rows = re.findall("<tr>(.*?)</tr>", PARSER.render(text), re.DOTALL)
    assert "onclick" in rows[-1]
    assert rows[-1].endswith("<td>passed</td>\n")
    assert not re.search("[\x1b\u202e]", text)


@pytest.mark.parametrize(
    "text", ["@octocat", "see www.example.com", "a :tada: b", "see GH-12", "in 1a2b3c4", "$x$"]
)
def test_what_github_would_act_on_is_never_left_as_prose(text):
    assert prose(text) == f"`{text}`"


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text("`\\|*_~[]()<>!&#@:. \na1-", min_size=1, max_size=12).filter(str.strip))
def test_any_text_is_read_back_as_it_was(text):
    flat = " ".join(text.split())
    assert [(t.type, t.content) for t in inline(code(text))] == [("code_inline", flat)]
    assert [t.content for t in inline(prose(text))] in ([flat], [text.strip()])
